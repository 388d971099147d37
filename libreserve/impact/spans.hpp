#pragma once

#include "rules/decide.hpp"

/// For how long a change gives or takes something. Someone who reads that a team "will no longer
/// run" somewhere takes that to be for good, so a two-hour class must not be told so.
namespace reserve::impact {

struct Span {
    Window first;  ///< with no end if things stay so
    std::size_t more_times = 0;

    /// `times` are sorted, and there is one at least. If there is only one, and things `stay_so`
    /// afterwards for another reason, naming its end would promise a return.
    static Span of(const std::vector<Window>& times, bool stay_so);

    bool is_for_good() const { return first.end == forever; }
    /// " from A until B, and 27 more times"
    std::string text(Time now) const;
    /// "will no longer" or "will not".
    std::string_view will_not() const { return is_for_good() ? "will no longer" : "will not"; }

    auto operator<=>(const Span&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// A team, or a member who comes or goes, on one side of a change.
struct Side {
    const Snapshot& snapshot;
    Names teams;

    Decision at(Time moment) const { return decide_for_teams(snapshot, teams, moment); }
};

/// For how long, from a moment at which it does, the test holds on one side and not on the other.
Span span_of_difference(const Side& where_so, const Side& where_not, const Side& after,
                        bool (*test)(const Decision&), Time moment);

/// Nodes that one side may use at that moment and the other may not, by how long that lasts.
/// `is_gain` says that the first side is the one after the change.
std::map<Span, Names> spans_of_nodes(const NodeSet& nodes, const Side& with, const Side& without,
                                     bool is_gain, Time moment);

inline bool shares_the_pool(const Decision& decision) {
    return decision.grant.unreserved;
}

}  // namespace reserve::impact
