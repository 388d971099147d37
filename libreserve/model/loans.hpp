#pragma once

#include "model/booking_edits.hpp"

/// A loan is a reservation of the borrower's that lies on top of the lender's. So whatever time it
/// gives up is the lender's again, and no edit has to hand it back.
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

/// After an edit, with those from before it: gives back the time by which a move was put off.
/// Returns a warning for time that a move or a loan has given up, and that goes back to nobody.
Names return_freed_time(const Reservations& before, State& state, Time now);

/// Up to database format 4, a loan was cut out of the lender's reservation, and the history and the
/// manifests of that time still have it so. This fills such holes, on these nodes.
void make_lenders_whole(State& state, const NodeSet& nodes, Time now);

/// The loans whose lender does not get all of their nodes back.
std::set<ReservationId> loans_without_lender(const State& state);

}  // namespace reserve::inline model
