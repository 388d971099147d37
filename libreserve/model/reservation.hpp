#pragma once

#include <optional>
#include <tuple>

#include "base/node_set.hpp"
#include "base/time.hpp"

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

enum class Repeat { never, daily, weekdays, weekly };
/// On what footing a team has a node. Only its own confine it: see rule 12.
enum class HoldingKind { own, loan, stand_in };

// clang-format off
inline Names spellings(Repeat) { return {"never", "daily", "weekdays", "weekly"}; }
inline Names spellings(HoldingKind) { return {"reservation", "loan", "stand_in"}; }
// clang-format on

/// What is done for a reservation's holder.
struct ReservationFlags {
    /// Whether the nodes are emptied for its start. Absent, and so not, in what formats 1 and 2
    /// stored.
    std::optional<bool> drain;
    bool requeue = false;  ///< other teams' jobs, at its start
    bool replace_down = false;

    bool drains() const { return drain.value_or(false); }
    auto operator<=>(const ReservationFlags&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// What is absent stays as it is.
struct FlagChanges {
    std::optional<bool> drain, requeue, replace_down;

    ReservationFlags applied_to(const ReservationFlags& flags = {.drain = true}) const {
        return {drain ? drain : flags.drain, requeue.value_or(flags.requeue),
                replace_down.value_or(flags.replace_down)};
    }
    bool operator==(const FlagChanges&) const = default;
};

/// How a reservation came about.
struct Origin {
    std::string taken_from;  ///< the team that gave the nodes up, or lent them
    std::optional<Pick> pick;
    Repeat repeat = Repeat::never;  ///< the gaps are then the times between its occurrences
    std::string stands_in_for;      ///< a node

    bool operator==(const Origin&) const = default;
};

/// For each node, times that do not overlap.
using NodeTimes = ByNode<std::vector<Window>>;

/// What an administrator asked for: a team holds these nodes for this window, on these terms.
struct Reservation {
    /// A time for which some of the nodes are not part of it, as when another team has taken them.
    struct Gap {
        NodeSet nodes;
        Window window;
        bool operator==(const Gap&) const = default;
    };

    std::string team;
    NodeSet nodes;
    Window window;
    bool lend = true;
    std::string reason;
    std::string source;  ///< of the manifest that looks after it; empty if it was made by hand
    Origin origin;
    std::vector<Gap> gaps;
    ReservationFlags flags;
    HoldingKind kind = HoldingKind::own;

    bool repeats() const { return origin.repeat != Repeat::never; }

    /// When it holds each node: the window, less the gaps.
    NodeTimes times() const;
    /// The inverse: sets the nodes and the gaps, and widens the window where it must.
    void set_times(const NodeTimes& wanted);
    bool is_over(Time now) const;

    bool operator==(const Reservation&) const = default;
};

/// One team's hold on one node for one window. Bookings follow from reservations, and are what the
/// rules read.
struct Booking {
    std::string team;
    Window window;
    bool lend = true;
    std::string reason;
    ChangeId change = 0;  ///< the change that made it; 0 until it is saved
    std::string source;
    ReservationId reservation = 0;  ///< 0 where that was not read, or is from before ids
    ReservationFlags flags;
    HoldingKind kind = HoldingKind::own;
    std::string lender;  ///< of a loan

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

/// From the first start to the last end; empty if there are no times.
Window span_of(const NodeTimes& times);

}  // namespace reserve::inline model
