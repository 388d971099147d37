#pragma once

#include "base/error.hpp"
#include "cluster/cluster.hpp"
#include "config/unix_users.hpp"
#include "model/state.hpp"

namespace reserve::inline site {

class Site;

/// The user whom a program with SlurmUser's rights answers, and what they may see: docs/roles.md.
/// The default one is in no team and has everything hidden from it.
struct Viewer {
    /// What PrivateData keeps from them.
    struct Hidden {
        bool jobs = false, reservations = false, nodes = false, accounts = false, usage = false;
        bool by_label = false;  ///< jobs even from their account's coordinator
    };

    bool is_limited = true;
    std::optional<uid_t> uid;  ///< absent for a name that the machine does not know
    Identity identity;         ///< with all of their accounts, and those above them
    Names coordinates;         ///< accounts, and those below them
    bool teams_are_accounts = false;
    Hidden hidden{true, true, true, true, true, true};
    std::optional<Error> accounts_error;  ///< why Slurm could not tell their accounts
    Names teams;                          ///< that they are in or lead; sorted
    Names leads;                          ///< sorted

    /// Sees all that this process can find out. That is right for an administrator, and for a
    /// process that runs with the rights of its own user.
    static Viewer unlimited() { return {.is_limited = false, .hidden = {}}; }
    /// Asks Slurm and the directory about a user who is no administrator.
    static Viewer of(const Site& site, const std::string& name,
                     const std::optional<config::UnixUser>& user, const State& state);
    /// Works `teams` and `leads` out again, and asks nobody.
    void find_teams(const State& state);

    /// Whether they are in the team or lead it, and so see its reasons, members, report, history
    /// and events.
    bool knows(const std::string& team) const { return !is_limited || contains(teams, team); }
    bool knows_all(const Names& some) const {
        return std::ranges::all_of(some, [&](const std::string& team) { return knows(team); });
    }
    /// Whether they see which nodes it holds, and when.
    bool sees_holder(const std::string& team) const { return !hidden.reservations || knows(team); }
    /// Whether this Booking or Reservation is one of their teams', or a loan by one of them.
    template <class Holding>
    bool is_party_to(const Holding& holding, const std::string& lender) const {
        return knows(holding.team) || (holding.kind == HoldingKind::loan && knows(lender));
    }
    /// Whether squeue would show it to them.
    bool slurm_shows(const Job& job) const;
    /// Without the associations that Slurm would not show them.
    Limits visible_part_of(Limits limits) const;
    /// Without the members, leads and manifest of a team that they are not in.
    Team visible_part_of(const std::string& name, const Team& team) const;
    /// Without other teams' members and reasons and, under PrivateData=reservations, without all
    /// that they are not party to.
    State visible_part_of(const State& state) const;
    /// For the history: only the rows that they are party to, and no other team's reasons.
    State own_part_of(const State& state) const;

    /// The teams that an answer may cover, if `typed` is empty or one of them; nothing for all.
    std::optional<Names> scope(const std::string& typed) const;

    /// Before an answer about all of their teams, which would seem to say that there is nothing.
    void require_teams() const;

    /// These two throw not_permitted. The first gives the name as it is stored.
    std::string own_team(const std::string& typed) const;
    void require_nodes() const;
};

}  // namespace reserve::inline site
