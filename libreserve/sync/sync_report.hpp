#pragma once

#include "output/json_fwd.hpp"
#include "sync/queue_sync.hpp"

namespace reserve::sync {

/// What a sync did, or would do, and what is still wrong.
struct SyncReport {
    bool applied = true;  ///< false for a dry run and under `mode: audit`
    QueueReport queue;
    std::size_t unboosted = 0;  ///< jobs on which a starter had left its nice value
    Names reweighted, refeatured;
    NodeSet back_in_service;
    bool unexpired = false;                        ///< see restore_unexpired
    Names reservations_set, reservations_removed;  ///< native ones
    Names problems;
    Names leftovers;                 ///< see find_leftovers
    std::optional<Error> cut_short;  ///< what stopped it part of the way
    Time next_boundary = forever;    ///< when a reservation next starts, ends or begins to drain

    bool in_step() const { return problems.empty() && queue.stuck.empty() && !cut_short; }
    bool changed() const;
    /// What was done, or would be, a line each.
    Names actions() const;
    /// What is still wrong or in doubt, a line each, with the remedy.
    Names warnings() const;
    /// "jobs 812, 813" for each cause that keeps some from being steered.
    std::map<std::string, std::string> stuck_by_cause() const;
    output::Json json() const;
};

}  // namespace reserve::sync
