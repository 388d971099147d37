#pragma once

#include "cluster/cluster.hpp"
#include "model/state.hpp"

namespace reserve::access {

/// Who is in each account and group, for showing. Nothing is decided by this.
struct Rosters {
    using Users = std::map<std::string, Names>;

    Users accounts;  ///< with the users of child accounts; without root
    Users groups;    ///< those that the directory lists, less the system's and personal ones

    /// May be as slow as the directory service.
    static Rosters read(const Accounts& known);

    /// Sorted.
    Names users_of(const std::string& name, const Team& team, bool teams_are_accounts) const;
};

}  // namespace reserve::access
