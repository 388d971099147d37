#pragma once

#include "edits/edit.hpp"
#include "site/site.hpp"

namespace reserve::write {

/// Each loan costs slurmctld some work, and a lead must not be able to pile those up.
constexpr std::size_t most_loans_by_a_lead = 100;

/// What someone who is no administrator may write: docs/roles.md. An edit is judged twice. The
/// request must be about a team that they lead, so that no error tells of another team. Then the
/// resulting state must give their teams no more, and no other team less, whichever command led to
/// it. The exceptions are calling off a loan that has not begun, and undoing their own change.
class LeadsRights {
public:
    /// For the site's viewer, by the leads that this state has. Throws if they lead no team.
    LeadsRights(Site& site, const State& before, Time now, bool dry_run);

    // These two throw not_permitted.
    void check_request(const edits::Edit& edit) const;
    void check_outcome(const edits::Edit& edit, const State& after) const;

    /// Whether it asks for nodes, which a lead may only try with --dry-run, to show the result to
    /// an administrator.
    static bool is_proposal(const edits::Edit& edit);

    /// In place of a conflict from carrying the edit out, which may quote another team's reason.
    Error conflict_for(const edits::Edit& edit, const Error& conflict) const;

    /// For the history: "lead of vision".
    std::string title_in(const State& after) const;

private:
    bool leads(const std::string& team) const { return contains(viewer_.leads, team); }
    Error refusal(const std::string& what) const;
    void check_team(const std::string& typed) const;
    void check_reservation(ReservationId id, bool lender_may) const;
    void check_lender(const BookingRequest& loan) const;
    void check_undo(ChangeId id) const;
    void check_proposal(const BookingRequest& request) const;
    bool undoes_own_change(const edits::Edit& edit) const;
    bool is_loan_to_come(ReservationId id) const;
    Error conflict_for(const BookingRequest& proposal) const;
    /// With `restores`, their teams may get back what the lead has given up.
    void check_node(const State& after, const std::string& node, Time moment, bool restores) const;
    void check_terms(const Booking& was, const Booking& is) const;
    void check_reservations(const State& after, const State& added, bool restores) const;

    Site& site_;
    Viewer viewer_;
    const State before_;
    Time now_;
    bool dry_run_;
};

}  // namespace reserve::write
