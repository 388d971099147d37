#pragma once

#include "access.hpp"
#include "budget.hpp"
#include "rate_limit.hpp"
#include "remote/munge.hpp"
#include "tickets.hpp"
#include "view.hpp"
#include "workers.hpp"
#include "writer.hpp"

namespace reserve::web {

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
    Views views;
    Budget::Limits budget;
    /// Apart, so that no read waits behind writes. An administrator's write needs no place, and has
    /// no budget: it may have to look at every job.
    Workers for_reads{16, 2}, for_users_writes{4, 1};
    Writer writer;
    RateLimit rate_limit;
    config::UserCache users;
    std::optional<ForCommands> commands;
};

/// What one read works with: the shared answers, and whom they are for.
class Reading {
public:
    /// It shows everything, until `limit_to` is called.
    explicit Reading(Service& service);

    /// For an actor who is no administrator.
    void limit_to(const write::Actor& actor) {
        site.answer(write::limited_viewer(site, actor, stored->known.state));
    }

    const std::shared_ptr<const View> stored;  ///< its part from Slurm may be of any age

private:
    const std::unique_ptr<Cluster>
        cluster_;  ///< for one job, which is found as soon as it is submitted

public:
    Site site;
};

}  // namespace reserve::web
