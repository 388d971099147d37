#pragma once

#include <set>

#include "model/state.hpp"

namespace reserve::inline model {

/// The difference between two states. Something that was altered is in both halves.
struct ChangeSet {
    State removed, added;

    static ChangeSet between(const State& before, const State& after);

    ChangeSet inverse() const { return {added, removed}; }

    /// Takes `removed` out of the state, as far as it is there, and puts `added` in.
    void apply_to(State& state) const;

    /// Of both halves.
    NodeSet booked_nodes() const { return removed.booked_nodes() | added.booked_nodes(); }
    Names team_names() const { return followed_by(removed.team_names(), added.team_names()); }

    /// When its bookings of the node start and end, with `now` for any moment that has passed.
    std::set<Time> moments_of(const std::string& node, Time now) const;

    bool empty() const { return removed.empty() && added.empty(); }
    bool operator==(const ChangeSet&) const = default;
};

}  // namespace reserve::inline model
