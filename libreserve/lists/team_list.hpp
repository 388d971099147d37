#pragma once

#include "visible/data.hpp"

namespace reserve::lists {

/// What `team list` shows.
class TeamList {
public:
    explicit TeamList(const visible::Data& data) : data_(data), teams_(data.teams()) {}

    output::Table table() const;
    output::Json json() const;
    /// The viewer's own part in the teams, in sentences; none for an administrator.
    Names footer() const;

private:
    const visible::Data& data_;
    std::map<std::string, visible::TeamData> teams_;
};

}  // namespace reserve::lists
