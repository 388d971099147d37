#pragma once

#include "config/policy_follower.hpp"
#include "http.hpp"
#include "poller.hpp"
#include "site/known_state.hpp"

namespace reserve::web {

/// The database as it is, and Slurm as it was last seen.
struct View {
    Policy policy;
    std::string policy_trouble;  ///< why this is the last good policy and not the file's
    Time time = 0;
    ChangeId last_change = 0;
    KnownState known;
    Poller::Status slurm;

    /// Null unless Slurm is answering.
    const Poll* present() const { return slurm.trouble.empty() ? slurm.last.get() : nullptr; }

    struct TeamNodes {
        NodeSet nodes;
        int gpus = 0;
    };

    /// What each team with settings or bookings holds now.
    std::map<std::string, TeamNodes> team_nodes() const;
    /// As they were last seen, and as far as the site's viewer may see them.
    access::SiteReservations site_reservations(const Site& site) const;
};

/// One view for all readers, made again only when something has changed. Safe in threads, and it
/// never waits for slurmctld for longer than the caller's patience.
class Views {
public:
    enum class Document { nodes, reservations, teams, overview };

    /// Throws if the policy file is broken now; later, the last good one serves.
    Views(ClusterCache& cache, std::chrono::seconds refresh);

    Policy policy();

    /// These three throw if the database cannot be read.
    std::shared_ptr<const View> view(Poller::Clock::duration patience);
    /// For its part from the database. It causes no look at Slurm.
    std::shared_ptr<const View> stored();

    /// Made once for each view and viewer. The nodes need Slurm, as `reservectl nodes` does.
    SharedText text(Document document, const Viewer& viewer);

    std::uint64_t looks() const { return poller_.looks(); }

private:
    void update(const Poller::Status& status);
    output::Json make(Document document, const Viewer& viewer) const;

    Poller poller_;
    const std::unique_ptr<Cluster> never_asked_;  ///< a Site needs one
    std::mutex mutex_;
    config::PolicyFollower policy_;
    FileStamp database_stamp_;
    std::int64_t log_size_ = 0;
    std::shared_ptr<const View> view_;
    std::map<std::pair<Document, std::string>, SharedText> texts_;  ///< and by what viewers may see
};

}  // namespace reserve::web
