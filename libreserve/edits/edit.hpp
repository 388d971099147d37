#pragma once

#include <variant>

#include "edits/apply.hpp"
#include "model/booking_edits.hpp"
#include "model/reservation_edits.hpp"

namespace reserve::edits {

/// Everything that can be asked of `write`, as plain values, so that every front end sends the same
/// thing. Names are as typed: they are checked when the edit is carried out.

struct Reserve {
    BookingRequest request;
};

/// `reserve --count` or `--gpus`. The request has no nodes.
struct PickNodes {
    BookingRequest request;
    Pick pick;
    bool more = false;  ///< pick again, though the team has what the same pick gave it
    Criteria criteria;
};

/// The request's team is the borrower.
struct Loan {
    BookingRequest request;
};

struct ReplaceNode {
    std::string node;
    std::string substitute;  ///< empty: its stand-in, or else the most alike that is unreserved
};

/// Only the watcher asks this, to bring in stand-ins for failed nodes and to send them back.
struct ReplaceDownNodes {
    struct StandIn {
        std::string node, stands_in_for;
        Time end = forever;
    };

    std::vector<ReservationId> going;
    std::vector<StandIn> coming;
};

/// Makes these the nodes that the team holds now; reservations that start later stay. A term that
/// is given applies to all the nodes. Where one is absent, a node that the team keeps has it as
/// before, and a new node takes it from the team's other nodes if they agree.
struct SetTeamNodes {
    std::string team;
    NodeSet nodes;
    std::optional<Time> end;
    std::optional<bool> lend;
    std::optional<std::string> reason;
};

struct Update {
    ReservationId id = 0;
    TermChanges changes;
};

struct ReleaseNodes {
    std::string team;
    std::optional<NodeSet> nodes;  ///< absent: all of the team's
};

struct ReleaseReservation {
    ReservationId id = 0;
    std::optional<Time> occurrence;  ///< only the one that is on then, or starts on that day
};

/// What is absent stays as it is. An inner nothing leaves the setting to the policy.
struct SetTeam {
    std::string team;
    std::optional<Names> accounts, groups, users;
    std::optional<std::optional<bool>> overflow;
    std::optional<std::optional<NodeAccess>> node_access;
    std::optional<Names> leads;
    std::optional<std::optional<std::string>> own_qos;
};

struct AddMembers {
    std::string team;
    Members members;
};

struct DropMembers {
    std::string team;
    Members members;
};

struct RemoveTeam {
    std::string team;
};

struct RenameTeam {
    std::string team, new_name;
};

struct SetWeight {
    NodeSet nodes;
    std::optional<std::uint32_t> weight;  ///< absent: clear it
};

struct AddFeatures {
    NodeSet nodes;
    Names features;
};

struct RemoveFeatures {
    NodeSet nodes;
    Names features;
};

struct Retire {
    NodeSet nodes;
    bool retired = true;
};

struct Apply {
    config::Manifest manifest;
    ApplyOptions options;
};

struct Undo {
    ChangeId change = 0;
};

/// To the state of a backup from which the database carries on.
struct Return {
    State saved;
};

struct Edit {
    /// What an editor saw of a team, or else of one reservation; see Revisions.
    struct Seen {
        std::string team, revision;
        ReservationId reservation = 0;
    };

    std::variant<Reserve, PickNodes, SetTeamNodes, Update, ReleaseNodes, ReleaseReservation,
                 SetTeam, AddMembers, DropMembers, RemoveTeam, RenameTeam, SetWeight, AddFeatures,
                 RemoveFeatures, Retire, Apply, Undo, Return, Loan, ReplaceNode, ReplaceDownNodes>
        action;
    std::optional<std::string> reason;  ///< for the history
    bool requeue_running = false;       ///< now, or when the reservation starts
    std::optional<Seen> only_if_still;  ///< a conflict if that has changed since
    std::optional<Names> requeue_only;  ///< no other job is requeued now; as squeue names them
    Names remarks;                      ///< on how the request was read
};

}  // namespace reserve::edits
