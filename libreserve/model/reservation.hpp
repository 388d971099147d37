#pragma once

#include <memory>
#include <optional>
#include <tuple>

#include "base/node_set.hpp"
#include "model/schedule.hpp"

namespace reserve::inline model {

using ChangeId = std::int64_t;
using ReservationId = std::int64_t;

/// `reserve --count`: what was asked for in place of a host list.
struct Pick {
    std::size_t count = 1;
    std::string gpu_type, rack;
    /// The times and terms as they were typed, since now+1day is another moment at each repeat.
    std::string terms;

    bool operator==(const Pick&) const = default;
};

/// What a pick asks beyond its count, GPU type and rack.
struct Criteria {
    std::size_t gpus = 0;  ///< so many in all, in place of the count
    Names partitions;      ///< any of them
    std::string constraint;
    std::size_t switches = 0;  ///< on at most so many; 0 for any number
    bool earliest = false;     ///< in place of the request's start
};

/// Why a team has a node. Only a node of its own takes a team out of the shared pool.
enum class HoldingKind { own, loan, stand_in };

inline Names spellings(HoldingKind) {
    return {"reservation", "loan", "stand_in"};
}

/// What is done for a reservation's holder.
struct ReservationFlags {
    /// Whether the nodes are emptied for its start. It is absent, which means no, in a reservation
    /// that was made before there was draining. A manifest that does not give it leaves it so.
    std::optional<bool> drain;
    bool requeue = false;         ///< other teams' jobs are requeued at its start
    bool replace_down = false;    ///< a node that fails gets a stand-in
    std::uint32_t keep_idle = 0;  ///< so many of its nodes that short jobs leave empty
    /// It only adds: its team may still use all that it could without it, and its nodes serve the
    /// team's members under any of their accounts.
    bool extra = false;
    Time max_time = forever;  ///< of the jobs on its nodes, in whole minutes

    bool drains() const { return drain.value_or(false); }
    auto operator<=>(const ReservationFlags&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// What is absent stays as it is.
struct FlagChanges {
    std::optional<bool> drain, requeue, replace_down;
    std::optional<std::uint32_t> keep_idle;
    std::optional<bool> extra;
    std::optional<Time> max_time;

    ReservationFlags applied_to(const ReservationFlags& flags = {.drain = true}) const {
        return {drain ? drain : flags.drain,
                requeue.value_or(flags.requeue),
                replace_down.value_or(flags.replace_down),
                keep_idle.value_or(flags.keep_idle),
                extra.value_or(flags.extra),
                max_time.value_or(flags.max_time)};
    }
    bool operator==(const FlagChanges&) const = default;
};

/// `name` is the option or the key, for the error.
std::uint32_t parse_keep_idle(std::string_view text, std::string_view name);
/// The same. It is rounded up to whole minutes, as Slurm does with a time limit. 0, none and
/// UNLIMITED give `forever`.
Time parse_max_time(std::string_view text, std::string_view name);

/// How a reservation came about.
struct Origin {
    std::string taken_from;  ///< the team that gave the nodes up, or lent them
    std::optional<Pick> pick;
    std::optional<Series> series;
    std::string stands_in_for;  ///< a node

    Repeat repeat() const { return series ? series->days : Repeat::never; }
    bool operator==(const Origin&) const = default;
};

/// For each node, times that do not overlap.
using NodeTimes = ByNode<std::vector<Window>>;

/// What an administrator asked for: a team holds these nodes for this window, on these terms. A
/// loan is a reservation of the borrower's that lies on top of the lender's, which stays whole.
struct Reservation {
    /// Times for which some of the nodes are not part of it, as when another team has taken them.
    struct Gaps {
        NodeSet nodes;
        std::vector<Window> windows;  ///< sorted, and they do not touch
        bool operator==(const Gaps&) const = default;
    };

    std::string team;
    NodeSet nodes;
    Window window;
    bool lend = true;
    std::string reason;
    std::string source;  ///< of the manifest that looks after it; empty if it was made by hand
    Origin origin;
    std::vector<Gaps> gaps;  ///< no node is in two
    ReservationFlags flags;
    HoldingKind kind = HoldingKind::own;
    /// The change that last gave it time or terms; 0 until that is saved.
    ChangeId change = 0;

    bool repeats() const { return origin.series.has_value(); }

    /// One for each set of nodes that have the same times. Loans are not taken out.
    std::vector<std::pair<NodeSet, Schedule>> schedules() const;
    /// The same as a list for each node, without the times that have ended by `now`.
    NodeTimes times(Time now) const;
    /// The inverse: sets the nodes, the gaps and a series' exceptions, and widens the window where
    /// it must.
    void set_times(const NodeTimes& wanted, Time now);
    bool is_over(Time now) const;

    /// Which change made it does not make it a different one.
    bool operator==(const Reservation& other) const;
};

/// One team's hold on one node for one window. Bookings are worked out from the reservations, and
/// are what the rules read.
struct Booking {
    std::string team;
    Window window;
    bool lend = true;
    std::string reason;
    ChangeId change = 0;  ///< the change that made it; 0 until it is saved
    std::string source;
    ReservationId reservation = 0;  ///< 0 in the history of database format 1, which had no ids
    ReservationFlags flags;
    HoldingKind kind = HoldingKind::own;
    std::string lender;  ///< of a loan
    /// Only in slurmctld and the gate, where one booking stands for all occurrences on the node:
    /// see State::Detail. `window` then spans them.
    std::shared_ptr<const Schedule> schedule;

    bool covers(Time moment) const {
        return window.contains(moment) && (!schedule || schedule->contains(moment));
    }
    /// Whether this is a loan by the other's team, so that the two may overlap.
    bool lies_on(const Booking& other) const {
        return kind == HoldingKind::loan && other.kind == HoldingKind::own && lender == other.team;
    }
    bool clashes_with(const Booking& other) const {
        return window.overlaps(other.window) && !lies_on(other) && !other.lies_on(*this);
    }

    /// Where a booking came from does not make it a different one.
    bool operator==(const Booking& other) const {
        return window == other.window && team == other.team && lend == other.lend &&
               reason == other.reason && source == other.source && flags == other.flags &&
               kind == other.kind;
    }
};

/// What a Reservation and its Bookings have in common, for comparing.
template <class Holding>
auto terms_of(const Holding& each) {
    return std::tie(each.team, each.lend, each.reason, each.source, each.flags, each.kind);
}
using Terms =
    std::tuple<std::string, bool, std::string, std::string, ReservationFlags, HoldingKind>;

/// A reservation with the booking's terms and window, and no nodes yet.
Reservation reservation_like(const Booking& booking);
/// The other way round.
Booking booking_like(ReservationId id, const Reservation& reservation);

/// The sorted times at which any of the nodes is held.
std::vector<Window> union_of(const NodeTimes& times);

/// From the first start to the last end; empty if there are no times.
Window span_of(const NodeTimes& times);

}  // namespace reserve::inline model
