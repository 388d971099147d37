#pragma once

#include "output/json_fwd.hpp"
#include "output/table.hpp"
#include "site/site.hpp"

namespace reserve::inline site {

/// Who holds what, as far as this process can find out. On a login node it cannot open the
/// database, but the features that sync puts on the nodes name the present holders. This is not cut
/// down to the viewer: visible::Data does that.
struct KnownState {
    enum class Source { database, features, nowhere };

    Source source = Source::database;
    State state;                   ///< without what has ended
    Inventory inventory;           ///< of the booked nodes at least
    std::optional<Error> trouble;  ///< why the database could not be read
    bool policy_is_known = true;

    /// What cannot be known from this source.
    std::optional<std::string> caveat() const;
};

KnownState read_known_state(const Site& site);

/// The error of opening the database, in words for whoever met it: a user cannot run setup.
Error out_of_reach(const Site& site, const Error& cause);

}  // namespace reserve::inline site
