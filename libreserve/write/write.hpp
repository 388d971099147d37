#pragma once

#include "edits/edit.hpp"
#include "impact/impact.hpp"
#include "sync/sync.hpp"
#include "write/actor.hpp"

namespace reserve::write {

struct WriteResult {
    /// Nodes whose weight Slurm had, and has after the sync.
    struct Weights {
        NodeSet nodes;
        std::uint32_t was, is;
        std::string line() const;
    };

    bool dry_run = false;
    ChangeId id = 0;  ///< 0 if nothing was saved
    ChangeSet change;
    Renames renames;
    Names changes;  ///< both, for people
    impact::Impact impact;
    Names remarks, warnings;
    bool in_step = true;
    bool is_already_so = true;                    ///< see EditNotes
    std::optional<NodeSet> picked;                ///< for `reserve --count`
    std::optional<Window> picked_window;          ///< the first, if it has picked anew
    std::optional<std::vector<Weights>> weights;  ///< for `weight`

    bool changes_something() const { return !change.empty() || !renames.empty(); }
    /// The reservations that it makes, or brings back.
    std::vector<ReservationId> new_reservations() const;
    output::Json json() const;
};

struct WriteOptions {
    std::string command;  ///< for the history
    bool dry_run = false;
    sync::ShowProgress progress;
    /// Called once the database has the edit and before the sync, which may take long.
    std::function<void(const WriteResult&)> on_saved;
    /// Called after the preview, while nothing has changed yet. It may throw.
    std::function<void()> before_saving;
};

/// The one write path: authorise, preview, exclude early, commit with a history row, then sync. If
/// this throws, nothing has changed. For a lead, the site and the result then show only what they
/// may see.
WriteResult write(Site& site, const edits::Edit& edit, const Actor& actor,
                  const WriteOptions& options);

/// The last step alone, for a change that is saved already. Never throws an Error.
void sync_after_write(Site& site, WriteResult& result, const sync::ShowProgress& progress,
                      sync::QueueSync queue = {});

}  // namespace reserve::write
