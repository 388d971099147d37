#pragma once

#include "output/json_fwd.hpp"
#include "site/site.hpp"

namespace reserve::history {

struct HistoryFilter {
    std::string team;  ///< in any letter case; empty for all
    NodeSet nodes;     ///< any of them; empty for all
    Window period;
    std::size_t limit = 0;  ///< only the latest so many; 0 for all
};

struct HistoryRecord {
    store::HistoryEntry entry;
    Names teams;    ///< whose settings or reservations it changed; both sides of a requeue
    NodeSet nodes;  ///< whose reservations or settings it changed, or that it emptied
    Names changes;  ///< for people; none for an entry that is not an edit
    ChangeId undoes = 0;

    output::Json json() const;
};

/// The changes that pass the whole filter, oldest first. Needs no slurmctld. What the viewer may
/// not know of one is "?".
std::vector<HistoryRecord> find_history(const store::Store& store, const HistoryFilter& filter,
                                        const Viewer& viewer);

}  // namespace reserve::history
