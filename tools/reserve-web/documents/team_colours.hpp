#pragma once

#include "model/state.hpp"

/// The server chooses each team's colour, so that it is the same for everyone. A colour is a
/// number: the page takes its last digit for the hue, and the rest for the shade.
namespace reserve::web {

/// Follows from the name alone.
std::size_t usual_colour(const std::string& team);

/// Of the teams that have reservations. Each has its usual one, unless a team with an older
/// reservation has that. So a new team takes no colour away, and up to 30 all differ.
std::map<std::string, std::size_t> team_colours(const State& state);

}  // namespace reserve::web
