#include "documents/team_colours.hpp"

#include <bitset>

namespace reserve::web {
namespace {

constexpr std::size_t hues = 10, shades = 3;

}  // namespace

std::size_t usual_colour(const std::string& team) {
    return std::hash<std::string>{}(team) % hues;
}

std::map<std::string, std::size_t> team_colours(const State& state) {
    std::map<std::string, std::size_t> colours;
    std::bitset<hues> taken;
    for (const auto& [id, each] : state.reservations) {
        if (colours.contains(each.team)) continue;
        if (taken.all()) taken.reset();
        // Steps of three reach every hue, and do not end on the one next to the usual.
        std::size_t hue = usual_colour(each.team);
        while (taken[hue]) hue = (hue + 3) % hues;
        taken[hue] = true;
        const std::size_t shade = colours.size() / hues % shades;
        colours[each.team] = shade * hues + hue;
    }
    return colours;
}

}  // namespace reserve::web
