#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/policy.hpp"
#include "model/reservation.hpp"

namespace reserve::inline model {

struct Members {
    Names accounts, groups, users;
    bool operator==(const Members&) const = default;
};

/// A team's settings. A team that only holds nodes needs none. The policy decides what is absent.
struct Team {
    Names accounts, groups, users;
    std::optional<bool> overflow;
    std::optional<NodeAccess> node_access;
    std::string source;  ///< of the manifest that looks after it; empty if it was made by hand
    Names leads;         ///< users, beside the coordinators of its accounts
    std::optional<std::string> own_qos;  ///< empty for none

    bool overflows(const Policy& policy) const { return overflow.value_or(policy.overflow); }
    const std::string& own_qos_under(const Policy& policy) const {
        return own_qos ? *own_qos : policy.own_qos;
    }
    /// See members_of for a team that does not.
    bool lists_members() const { return !accounts.empty() || !groups.empty() || !users.empty(); }
    bool operator==(const Team&) const = default;
};

struct NodeSetting {
    std::optional<std::uint32_t> weight;
    Names features;  ///< sorted
    bool retired = false;

    bool operator==(const NodeSetting&) const = default;
};

/// Looks up nodes that are asked for in natural order, mostly without a search.
template <class Value>
class NodeCursor {
public:
    explicit NodeCursor(const ByNode<Value>& map) : map_(map), next_(map.begin()) {}

    const Value* find(const std::string& node) {
        if (next_ != map_.end() && next_->first != node && naturally_before(next_->first, node))
            next_ = map_.lower_bound(node);
        return next_ != map_.end() && next_->first == node ? &next_++->second : nullptr;
    }

private:
    const ByNode<Value>& map_;
    typename ByNode<Value>::const_iterator next_;
};

/// The one of a node's bookings, if it has any, that is in force.
const Booking* booking_in_force(const std::vector<Booking>* bookings, Time moment);

using Reservations = std::map<ReservationId, Reservation>;

/// Everything that administrators have asked for.
struct State {
    std::map<std::string, Team, std::less<>> teams;
    Reservations reservations;
    /// Who holds each node when, so a lender has none while its node is on loan. By start; never
    /// empty, never overlapping.
    ByNode<std::vector<Booking>> bookings;
    ByNode<NodeSetting> settings;        ///< never all defaults
    ReservationId last_reservation = 0;  ///< the highest id so far; none is used twice
    Time expired_by = 0;                 ///< what had ended by then has no booking

    const std::vector<Booking>& bookings_of(std::string_view node) const;
    /// The same with each lender's booking whole, so that its loans overlap it.
    std::vector<Booking> bookings_as_asked(const std::string& node) const;

    const Booking* booking_at(std::string_view node, Time moment) const;
    /// These two give the defaults for a team or node that has no settings.
    const Team& team(std::string_view name) const;
    NodeSetting setting(std::string_view node) const;
    NodeSet booked_nodes() const;
    NodeSet retired_nodes() const;

    /// The nodes that a team holds during any part of `window`.
    NodeSet nodes_of(std::string_view team, const Window& window) const;

    /// Teams with settings or bookings, sorted.
    Names team_names() const;

    enum class Detail {
        each_occurrence,
        /// A series has one booking for each node, with a schedule. The rules give the same
        /// answers, and their cost does not grow with the occurrences. Ask only a Snapshot.
        one_per_series,
    };
    /// Works the bookings of these nodes out afresh, from the reservations.
    void derive_bookings(const NodeSet& nodes, Detail detail = Detail::each_occurrence);
    NodeSet reserved_nodes() const;
    /// Keeps the bookings in step. Nothing for a reservation erases it. Edits go through Rebooking.
    void put_reservations(std::map<ReservationId, std::optional<Reservation>> changed);

    /// These two are for bookings that were worked out before, as in a change set.
    void add_booking(const std::string& node, Booking booking);
    bool remove_booking(std::string_view node, const Booking& booking);
    void set_setting(const std::string& node, NodeSetting setting);
    /// Returns what it has dropped.
    State drop_expired(Time now);
    /// The same for a half of a change set, whose bookings cannot be worked out afresh.
    State drop_expired_rows(Time now);

    /// Throws a conflict if any of the nodes has two holders at once.
    void check_overlaps(const NodeSet& nodes) const;

    bool empty() const {
        return teams.empty() && reservations.empty() && bookings.empty() && settings.empty();
    }
    bool operator==(const State& other) const {
        return teams == other.teams && reservations == other.reservations &&
               bookings == other.bookings && settings == other.settings;
    }
};

/// Equal bookings of several nodes, for showing in one line.
struct BookingGroup {
    Booking terms;
    NodeSet nodes;
};

enum class Grouping { by_terms, by_reservation };

/// By team, then start. Bookings that have begun and differ only in when are one group, which
/// starts when the last of them did.
std::vector<BookingGroup> group_bookings(const State& state, Time now, Grouping grouping);

}  // namespace reserve::inline model
