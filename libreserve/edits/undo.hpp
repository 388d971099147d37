#pragma once

#include "site/name_checks.hpp"
#include "store/store.hpp"

namespace reserve::edits {

/// Reverses one change in `state`, which is the store's latest. Does nothing if it is reversed
/// already, and brings back no reservation that has ended. Throws bad_input for an unknown change.
/// If later ones have built on it, throws a conflict that says which to undo first.
/// `renames` are those that the state has had, and the store not yet. Returns false if all that
/// the change was about has ended.
bool undo_change(State& state, const store::Store& store, ChangeId id, const NameChecks& checks,
                 Time now, const Renames& renames = {});

}  // namespace reserve::edits
