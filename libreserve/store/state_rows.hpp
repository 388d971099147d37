#pragma once

#include "model/change_set.hpp"
#include "store/sqlite.hpp"

/// A State as rows, in the live tables and in their history twins. Callers hold the transaction.
namespace reserve::store {

State read_state_rows(const Connection& connection);

/// These two leave the reservations out.
State read_rows_for_deciding(const Connection& connection);
State read_rows_for_deciding(const Connection& connection, const NodeSet& nodes,
                             const Names& teams);
ChangeSet read_change_rows(const Connection& connection, ChangeId id);

/// Fills the tables that format 2 adds, for a state that was read from format 1.
void write_inferred_reservations(const Connection& connection, const State& state);

/// Takes what has ended out of the live tables, and keeps it under the change's id.
void move_expired_rows(const Connection& connection, ChangeId id, const State& expired);
State read_expired_rows(const Connection& connection, ChangeId id);
/// The changes that took a booking for ended which has not ended by `now`.
std::vector<ChangeId> changes_that_expired_too_much(const Connection& connection, Time now);
/// After this, the change is no longer one of those.
void note_expired_rows_restored(const Connection& connection, ChangeId id, Time now);

/// Like write_change_rows, for a change of node settings alone. Those are the same in every format.
void write_setting_change_rows(const Connection& connection, ChangeId id, const ChangeSet& change);

/// Alters the live tables, and keeps both halves of the change under its id.
void write_change_rows(const Connection& connection, ChangeId id, const ChangeSet& change);

}  // namespace reserve::store
