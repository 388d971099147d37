#pragma once

#include "model/state.hpp"

namespace reserve::inline model {

/// A team gets another name, and stays the same team: so does all that was ever stored of it.
struct Rename {
    std::string from, to;
    /// What a team of each name has if it lists no members. The team keeps those that it has, so it
    /// must list them once its name no longer says who they are.
    Members of_old_name, of_new_name;

    /// "~ team vision is now called sight"
    std::string line() const { return "~ team " + from + " is now called " + to; }
};

using Renames = std::vector<Rename>;

/// Throws a conflict unless the state has a team of the old name, and no other of the new one.
void rename_team(State& state, const Rename& rename);
/// The same for a half of a change set, which may have any part of the team or none.
void rename_in_rows(State& rows, const Rename& rename);

}  // namespace reserve::inline model
