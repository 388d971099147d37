#pragma once

#include "config/policy_follower.hpp"
#include "documents/poller.hpp"
#include "http/message.hpp"
#include "site/known_state.hpp"

namespace reserve::web {

/// What all readers share: the database as it is, and Slurm as it was last polled. It has
/// everything, whoever asks, so nothing is rendered from it until it has been cut down.
struct SharedState {
    Policy policy;
    std::string policy_trouble;  ///< why this is the last good policy and not the file's
    Time time = 0;
    ChangeId last_change = 0;
    KnownState known;
    Poller::Status slurm;
};

/// The answers that many readers ask for again and again. Each is made once for all readers who
/// may see the same, and again only when something has changed. Safe in threads. Whatever gives a
/// state or a document throws if the database cannot be read.
class Documents {
public:
    enum class Kind { nodes, reservations, teams, overview };

    /// Throws if the policy file is broken now; later, the last good one serves.
    Documents(ClusterCache& cache, std::chrono::seconds refresh);

    Policy policy();
    /// This does not poll Slurm, so its part from there may be of any age.
    std::shared_ptr<const SharedState> shared_state();

    /// The nodes need Slurm, as `reservectl nodes` does. The others do without if it hangs.
    SharedText json(Kind kind, const Viewer& viewer);
    /// Throws 403 if PrivateData hides any of it from the viewer.
    std::string metrics(const Viewer& viewer);

private:
    void update(const Poller::Status& status);
    output::Json make(Kind kind, const Viewer& viewer) const;

    Poller poller_;
    const std::unique_ptr<Cluster> never_asked_;  ///< a Site needs one
    std::mutex mutex_;
    config::PolicyFollower policy_;
    FileStamp database_stamp_;
    std::int64_t wal_size_ = 0;
    std::shared_ptr<const SharedState> state_;
    std::map<std::pair<Kind, std::string>, SharedText> texts_;  ///< by kind and cache_key
};

}  // namespace reserve::web
