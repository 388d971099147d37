#pragma once

#include <variant>

#include "model/booking_edits.hpp"
#include "model/reservation_edits.hpp"
#include "ops/write/apply.hpp"

namespace reserve {

/// Everything that can be asked of `write`, as plain values, so that every front end sends the same
/// thing. Names are as typed: they are checked when the edit is carried out.
namespace edits {

struct Reserve {
    BookingRequest request;
};

/// What a pick asks beyond its count, GPU type and rack.
struct Criteria {
    std::size_t gpus = 0;  ///< so many in all, in place of the count
    Names partitions;      ///< any of them
    std::string constraint;
    std::size_t switches = 0;  ///< on at most so many; 0 for any number
    bool earliest = false;     ///< in place of the request's start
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

/// The watcher's: see ops/steward/stand_ins.cpp.
struct MendStandIns {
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

/// What is absent stays as it is.
struct SetTeam {
    std::string team;
    std::optional<Names> accounts, groups, users;
    std::optional<bool> overflow;
    std::optional<std::optional<NodeAccess>> node_access;  ///< the inner nothing: the cluster's
    std::optional<Names> leads;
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
    Manifest manifest;
    ApplyOptions options;
};

struct Undo {
    ChangeId change = 0;
};

/// To the state of a backup from which the database carries on.
struct Return {
    State saved;
};

}  // namespace edits

struct Edit {
    /// What an editor saw of a team, or else of one reservation; see Revisions.
    struct Seen {
        std::string team, revision;
        ReservationId reservation = 0;
    };

    std::variant<edits::Reserve, edits::PickNodes, edits::SetTeamNodes, edits::Update,
                 edits::ReleaseNodes, edits::ReleaseReservation, edits::SetTeam, edits::AddMembers,
                 edits::DropMembers, edits::RemoveTeam, edits::SetWeight, edits::AddFeatures,
                 edits::RemoveFeatures, edits::Retire, edits::Apply, edits::Undo, edits::Return,
                 edits::Loan, edits::ReplaceNode, edits::MendStandIns>
        action;
    std::optional<std::string> reason;  ///< for the history
    bool requeue_intruders = false;     ///< now, or when the reservation starts
    std::optional<Seen> only_if_still;  ///< a conflict if that has changed since
    std::optional<Names> requeue_only;  ///< no other job is requeued now; as squeue names them
};

}  // namespace reserve
