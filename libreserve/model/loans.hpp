#pragma once

#include "model/booking_edits.hpp"

/// A loan is a reservation of the borrower's that fills a gap in the lender's.
namespace reserve::inline model {

/// The request's team is the borrower. Whoever holds the nodes lends them, and must have them for
/// longer than that, so that there is something to return them to. Throws bad_input or a conflict,
/// and the state is then as it was.
void lend_out(State& state, const BookingRequest& request, Time now);

/// Throws bad_input unless `lender` holds the node during all of `window`, and at some time after.
void check_can_lend(const State& state, const std::string& lender, const std::string& node,
                    const Window& window);

/// The loans, and the moves with --from.
Reservations taken_from_others(const State& state);

/// After an edit, with those from before it: gives back whatever time a loan has given up, and the
/// time by which a move was put off. Returns a warning for time that goes back to nobody.
Names return_loans(const Reservations& before, State& state, Time now);

/// The loans whose lender does not get all of their nodes back.
std::set<ReservationId> loans_without_lender(const State& state);

}  // namespace reserve::inline model
