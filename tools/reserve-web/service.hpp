#pragma once

#include "auth/access.hpp"
#include "auth/tickets.hpp"
#include "commands/session.hpp"
#include "documents/documents.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "limits/budget.hpp"
#include "limits/rate_limit.hpp"
#include "limits/workers.hpp"
#include "remote/munge.hpp"

namespace reserve::web {

/// Runs writes one at a time. Safe in threads.
class Writer {
public:
    /// Gives `work` a site once the writes before it are done. Throws 503 if those take too long.
    void run(bool is_administrators, bool dry_run, const std::function<void(Site&)>& work);
    /// Waits for the changes that are being saved, and lets no other begin.
    void close() { std::lock(saves_.mutex, users_.mutex); }

private:
    struct Queue {
        std::timed_mutex mutex;
        std::unique_ptr<Cluster> cluster = libslurm::connect_to_slurm();
    };

    /// Three queues, so that an administrator's save waits neither behind dry runs nor behind
    /// users.
    Queue saves_, dry_runs_, users_;
};

/// What the routes work with. Each part is safe in threads.
struct Service {
    /// What --munge adds.
    struct ForCommands {
        /// The site must have a slurm.conf.
        explicit ForCommands(Site& site)
            : munge(site.slurm_conf()),
              cluster(lower(site.slurm_conf()->value("ClusterName"))),
              slurm_user(site.slurm_user().uid) {}

        remote::Munge munge;
        std::string cluster;  ///< its name, in lower case
        uid_t slurm_user;
        Tickets tickets;
    };

    Access access;
    ClusterCache& slurm;
    Documents documents;
    Budget::Limits budget;
    /// Two pools, so that no read waits behind writes. An administrator's write takes a slot in
    /// neither and has no budget, since it may have to go through every job.
    Workers for_reads{16, 2}, for_users_writes{4, 1};
    Writer writer;
    RateLimit rate_limit;
    config::UserCache users;
    std::optional<ForCommands> commands;
};

/// What one read works with, made for one caller.
class Reading {
public:
    /// With a role below `reader`, the actor sees only what their own teams allow.
    Reading(Service& service, const write::Actor& actor, Role role);

    const visible::Data& data() const { return data_; }
    ChangeId last_change() const { return shared_->last_change; }
    /// For a served command, whose session makes its own visible::Data.
    cli::Session::Served for_session() { return {site_, &shared_->known}; }

private:
    const std::shared_ptr<const SharedState> shared_;
    /// For questions about one job. Those bypass the cache, so a job is found as soon as it is
    /// submitted.
    const std::unique_ptr<Cluster> cluster_ = libslurm::connect_to_slurm();
    Site site_;
    const visible::Data data_{site_, &shared_->known};
};

}  // namespace reserve::web
