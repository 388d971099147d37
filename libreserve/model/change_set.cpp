#include "model/change_set.hpp"

#include <algorithm>

namespace reserve::inline model {
namespace {

template <class Map>
Map entries_missing_from(const Map& all, const Map& other) {
    Map missing;
    for (const auto& entry : all) {
        const auto found = other.find(entry.first);
        if (found == other.end() || found->second != entry.second) missing.insert(entry);
    }
    return missing;
}

bool has_booking(const std::vector<Booking>& by_start, const Booking& booking) {
    const auto found = std::ranges::lower_bound(
        by_start, booking.window.start, {}, [](const Booking& each) { return each.window.start; });
    return found != by_start.end() && *found == booking &&
           (found->reservation == booking.reservation || found->reservation == 0 ||
            booking.reservation == 0);
}

State rows_missing_from(const State& all, const State& other) {
    State missing{.teams = entries_missing_from(all.teams, other.teams),
                  .reservations = entries_missing_from(all.reservations, other.reservations),
                  .settings = entries_missing_from(all.settings, other.settings)};
    NodeCursor others(other.bookings);
    for (const auto& [node, list] : all.bookings) {
        const auto* found = others.find(node);
        for (const auto& booking : list) {
            if (found == nullptr || !has_booking(*found, booking))
                missing.add_booking(node, booking);
        }
    }
    return missing;
}

}  // namespace

ChangeSet ChangeSet::between(const State& before, const State& after) {
    return {rows_missing_from(before, after), rows_missing_from(after, before)};
}

std::set<Time> ChangeSet::moments_of(const std::string& node, Time now) const {
    std::set<Time> moments;
    for (const State* half : {&removed, &added}) {
        for (const Booking& each : half->bookings_of(node))
            moments.insert({std::max(each.window.start, now), std::max(each.window.end, now)});
    }
    return moments;
}

void ChangeSet::apply_to(State& state) const {
    for (const auto& entry : removed.teams) state.teams.erase(entry.first);
    for (const auto& entry : removed.reservations) state.reservations.erase(entry.first);
    for (const auto& entry : removed.settings) state.settings.erase(entry.first);
    for (const auto& [node, list] : removed.bookings) {
        for (const auto& booking : list) state.remove_booking(node, booking);
    }
    for (const auto& [name, team] : added.teams) state.teams[name] = team;
    for (const auto& [id, reservation] : added.reservations) state.reservations[id] = reservation;
    for (const auto& [node, setting] : added.settings) state.set_setting(node, setting);
    for (const auto& [node, list] : added.bookings) {
        for (const auto& booking : list) state.add_booking(node, booking);
    }
}

}  // namespace reserve::inline model
