#pragma once

#include "starter/runnable_jobs.hpp"

namespace reserve::starter {

/// The rules and Slurm's settings, as the starter keeps them from one look to the next. It looks
/// several times a second, and working them out afresh would be most of the cost.
class KeptSite {
public:
    /// Takes the new site in place of its own, unless `may_keep` and its own is recent and has the
    /// same settings.
    void offer(std::unique_ptr<Site> site, bool may_keep);
    Site& site() { return *site_; }
    /// Whether view_of has been called since the site was taken. Only then is there a reviewer.
    bool has_view() const { return reviewer_.has_value(); }
    queue::QueueReviewer& reviewer() { return reviewer_.value(); }

    /// Follows any change of the rules, and files the index. The view lasts until either changes.
    /// As in the plugin, the last rules that could be read stay in force while the database cannot.
    QueueView view_of(QueueIndex& index, const StarterState& state);
    /// The state as it is in the database now, or as it last was. Throws if it has never been read.
    const State& read_state();

private:
    /// All that the filing of a job depends on, but for its user's accounts and groups.
    struct Filing {
        std::int64_t state_revision = 0;
        Time next_boundary = 0;
        Policy policy;
        NodeSet nodes;
        std::vector<std::pair<std::string, int>> tiers;

        bool operator==(const Filing&) const = default;
    };

    std::unique_ptr<Site> site_;
    Machine::Duration made_at_{};
    std::optional<State> state_;
    std::int64_t state_revision_ = 0, layout_revision_ = 0;
    std::optional<queue::QueueReviewer> reviewer_;
    std::optional<Preemption> preemption_;
    std::optional<Room> room_;
    Filing filing_;
};

}  // namespace reserve::starter
