#pragma once

#include "visible/data.hpp"

namespace reserve::lists {

/// What `team list` shows.
class TeamList {
public:
    explicit TeamList(const visible::Data& data)
        : data_(data), teams_(data.teams()), coordinators_(data.coordinators()) {}

    output::Table table() const;
    output::Json json() const;
    /// The viewer's own part in the teams, in sentences; none for an administrator.
    Names footer() const;
    /// Says that coordinators are missing from the leads, if they may be.
    std::optional<std::string> caveat() const;

private:
    Names coordinators_of(const std::string& team) const;

    const visible::Data& data_;
    std::map<std::string, visible::TeamData> teams_;
    std::optional<std::map<std::string, Names>> coordinators_;
};

}  // namespace reserve::lists
