#include "impact/spans.hpp"

#include "base/assert.hpp"

namespace reserve::impact {
namespace {

std::vector<Window> times_held(const Side& side, const std::string& node, Time from) {
    std::vector<Window> times;
    for (const Booking& each : side.snapshot.state().bookings_of(node)) {
        if (each.window.end > from && contains(side.teams, each.team))
            times.push_back(each.window.from(from));
    }
    merge(times);
    return times;
}

}  // namespace

Span Span::of(const std::vector<Window>& times, bool stay_so) {
    RESERVE_ASSERT(!times.empty());
    if (stay_so && times.size() == 1) return {{times.front().start}};
    return {times.front(), times.size() - 1};
}

std::string Span::text(Time now) const {
    return describe(first, now) +
           (more_times == 0 ? "" : ", and " + count_of(more_times, "more time"));
}

Span span_of_difference(const Side& where_so, const Side& where_not, const Side& after,
                        bool (*test)(const Decision&), Time moment) {
    const bool result_of_change = test(after.at(moment));
    std::vector<Window> times;
    bool stays_so = true;
    for (Time at = moment; at != forever;) {
        const Time next = std::min(where_so.snapshot.next_change(where_so.teams, at),
                                   where_not.snapshot.next_change(where_not.teams, at));
        if (at == moment || (test(where_so.at(at)) && !test(where_not.at(at))))
            times.push_back({at, next});
        stays_so = stays_so && test(after.at(at)) == result_of_change;
        at = next;
    }
    merge(times);
    return Span::of(times, stays_so);
}

std::map<Span, Names> spans_of_nodes(const NodeSet& nodes, const Side& with, const Side& without,
                                     bool is_gain, Time moment) {
    std::map<Span, Names> by_span;
    std::optional<Span> of_the_pool;
    for (const auto& node : nodes) {
        auto times = times_held(with, node, moment);
        if (times.empty() || times.front().start > moment) {
            if (!of_the_pool) {
                const auto has_any = [](const Decision& each) { return each.grant.always_shared; };
                of_the_pool = span_of_difference(
                    with, without, is_gain ? with : without,
                    shares_the_pool(with.at(moment)) && !shares_the_pool(without.at(moment))
                        ? shares_the_pool
                        : +has_any,
                    moment);
            }
            by_span[*of_the_pool].push_back(node);
            continue;
        }
        const Time end = times.front().end;
        const auto otherwise = times_held(without, node, moment);
        for (const Window& each : otherwise) subtract(times, each);
        const bool stays_so = is_gain ? end == forever : otherwise.empty();
        by_span[Span::of(times, stays_so)].push_back(node);
    }
    return by_span;
}

}  // namespace reserve::impact
