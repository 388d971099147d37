#pragma once

#include "model/state.hpp"
#include "store/sqlite.hpp"

namespace reserve::store {

/// Reservations as rows. Callers hold the transaction.

/// Reads the rows of a query for reservation_columns.
void read_reservation_rows(Statement& rows, State& state);
/// Runs a statement with reservation_slots for each.
void insert_reservation_rows(Statement& insert, const State& state);

std::string reservation_columns(int format);
constexpr std::string_view reservation_slots = "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?";

/// The `marks` column, of bookings too.
std::int64_t marks_column(const ReservationFlags& flags, HoldingKind kind);
ReservationFlags flags_in(std::int64_t marks);
HoldingKind holding_kind_in(std::int64_t marks);

/// Format 1 has only bookings. This gives a state that was read from it a reservation for each line
/// that `list` showed after the last change. The ids depend on nothing but the file, so those that
/// a reader shows are those that the migration stores.
void infer_reservations(const Connection& connection, State& state);

/// A null end is "never".
inline std::optional<std::int64_t> end_column(Time end) {
    return end == forever ? std::nullopt : std::optional(end);
}

}  // namespace reserve::store
