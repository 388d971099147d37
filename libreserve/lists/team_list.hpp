#pragma once

#include "site/known_state.hpp"

namespace reserve::lists {

/// What `team list` shows.
class TeamList {
public:
    TeamList(const Site& site, const KnownState& known);

    output::Table table() const;
    output::Json json() const;
    /// The viewer's own part in the teams, in sentences; none for an administrator.
    Names footer() const;

private:
    bool members_are_known(const std::string& team) const {
        return is_whole_ && viewer_.knows(team);
    }

    const Viewer& viewer_;
    const State& state_;
    bool is_whole_;
    std::map<std::string, NodeSet> held_;
};

}  // namespace reserve::lists
