#pragma once

#include "model/series.hpp"
#include "site/known_state.hpp"

namespace reserve::lists {

/// The nodes that are out of service, each with its state and reason. Nothing where that is
/// unknown.
using BrokenNodes = std::optional<ByNode<std::string>>;

BrokenNodes broken_among(const Nodes& nodes);
/// From the watcher's monitor state if one is kept, so that slurmctld need not be up. Else from
/// Slurm.
BrokenNodes read_broken_nodes(const Site& site, const KnownState& known);

/// What `list` shows.
class ReservationList {
public:
    struct Filter {
        std::string team;             ///< empty for all
        std::optional<Time> ends_by;  ///< a series counts by its last occurrence
    };

    ReservationList(const Site& site, const KnownState& known, BrokenNodes broken,
                    const Filter& filter);

    /// Scripts find new columns last. People find the id before the reason, which may be long.
    output::Table table(bool for_scripts) const;
    output::Json json() const;

    /// The policy, in sentences.
    Names footer() const;

private:
    NodeSet broken_in(const FoldedGroup& line) const;
    std::vector<BookingGroup> loans_out_of(const FoldedGroup& line) const;
    std::string notes_on(const FoldedGroup& line) const;

    const Policy& policy_;
    const Viewer& viewer_;
    const KnownState& known_;
    BrokenNodes broken_;
    Time now_;
    std::vector<FoldedGroup> lines_, loans_;
};

/// "gpu1 is down (bad fan), gpu[3-4] are drained", for those of the nodes that are broken.
std::string describe_broken(const ByNode<std::string>& broken, const NodeSet& nodes);

}  // namespace reserve::lists
