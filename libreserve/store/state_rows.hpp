#pragma once

#include "model/change_set.hpp"
#include "store/sqlite.hpp"

/// A State as rows, in the live tables and in their history twins. Callers hold the transaction.
namespace reserve {

State read_state_rows(const Connection& connection);

/// These two leave the reservations out.
State read_rows_for_deciding(const Connection& connection);
State read_rows_for_deciding(const Connection& connection, const NodeSet& nodes,
                             const Names& teams);
ChangeSet read_change_rows(const Connection& connection, ChangeId id);

/// Fills the tables that format 2 adds, for a state that was read from format 1.
void write_inferred_reservations(const Connection& connection, const State& state);

/// Deletes the rows of `stored` that State::drop_expired would drop.
void delete_expired_rows(const Connection& connection, const State& stored, Time now);

/// Alters the live tables, and keeps both halves of the change under its id.
void write_change_rows(const Connection& connection, ChangeId id, const ChangeSet& change);

}  // namespace reserve
