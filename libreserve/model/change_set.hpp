#pragma once

#include "model/state.hpp"

namespace reserve {

/// The difference between two states. Something that was altered is in both halves.
struct ChangeSet {
    State removed, added;

    static ChangeSet between(const State& before, const State& after);

    ChangeSet inverse() const { return {added, removed}; }

    /// Takes `removed` out of the state, as far as it is there, and puts `added` in.
    void apply_to(State& state) const;

    bool empty() const { return removed.empty() && added.empty(); }
    bool operator==(const ChangeSet&) const = default;
};

}  // namespace reserve
