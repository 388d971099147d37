#pragma once

#include "model/change_set.hpp"
#include "store/sqlite.hpp"

/// A State as rows, in the live tables and in their history twins. Only the history has rows for
/// bookings: the live ones are worked out from the reservations. Callers hold the transaction.
namespace reserve::store {

/// For deciding: with no bookings yet, and no last id.
State read_state_rows(const Connection& connection);
/// All of it.
State read_state(const Connection& connection);
ChangeSet read_change_rows(const Connection& connection, ChangeId id);

/// Alters the live tables, and keeps both halves of the change under its id.
void write_change_rows(const Connection& connection, ChangeId id, const ChangeSet& change);
/// The same for a change of only teams, of which the history gets no rows.
void replace_team_rows(const Connection& connection, const ChangeSet& change);

/// Takes what has ended by `now` out of the live tables, and keeps it under the change's id.
void move_expired_rows(const Connection& connection, ChangeId id, const State& expired, Time now);
State read_expired_rows(const Connection& connection, ChangeId id);
/// The changes that took a booking for ended which has not ended by `now`.
std::vector<ChangeId> changes_that_expired_too_much(const Connection& connection, Time now);
/// After this, the change is no longer one of those.
void note_expired_rows_restored(const Connection& connection, ChangeId id, Time now);

/// The columns gaps, zone, local_start, length, days, last_day, skipped and extra.
using TimesColumns = std::tuple<std::string, std::string, LocalTime, Time, std::int64_t, LocalTime,
                                std::string, std::string>;
TimesColumns times_columns(const Reservation& reservation);

/// The `marks` column has a bit for each flag, and for each kind of holding but a team's own.
HoldingKind holding_kind_in(std::int64_t marks);

/// A null end is "never".
inline std::optional<std::int64_t> end_column(Time end) {
    return end == forever ? std::nullopt : std::optional(end);
}

}  // namespace reserve::store
