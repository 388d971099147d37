#pragma once

#include "site/site.hpp"

namespace reserve::impact {

/// Who gains or loses nodes by a change: teams, members who come or go, those who share the
/// unreserved nodes, and scavengers.
struct GainsAndLosses {
    Names lines, warnings;
    Time first_moment = 0;  ///< when the holders first differ; now, for any other change
    /// The next few at which nodes change hands in another way. A series has none.
    std::set<Time> later_moments;
};

/// Leaves out the warnings about partitions that are lost at `already_warned_at`, because the
/// caller gives its own. Pass 0 to get them all.
GainsAndLosses find_gains_and_losses(const Site& site, const Snapshot& before,
                                     const Snapshot& after, const ChangeSet& change,
                                     const Inventory& inventory, Time now, Time already_warned_at);

}  // namespace reserve::impact
