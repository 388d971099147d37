#include "model/reservation.hpp"

namespace reserve::inline model {

NodeTimes Reservation::times() const {
    NodeTimes result;
    for (const auto& node : nodes) result.emplace_hint(result.end(), node, std::vector{window});
    for (const Gap& gap : gaps) {
        for (const auto& node : gap.nodes) subtract(result[node], gap.window);
    }
    return result;
}

void Reservation::set_times(const NodeTimes& wanted) {
    window = window | span_of(wanted);
    Names names;
    std::map<Window, Names> absent;
    for (const auto& [node, held] : wanted) {
        if (held.empty()) continue;
        names.push_back(node);
        std::vector rest{window};
        for (const Window& each : held) subtract(rest, each);
        for (const Window& each : rest) absent[each].push_back(node);
    }
    nodes = NodeSet(std::move(names));
    gaps.clear();
    for (auto& [when, some] : absent) gaps.push_back({NodeSet(std::move(some)), when});
}

bool Reservation::is_over(Time now) const {
    const bool some_leave_early =
        std::ranges::any_of(gaps, [&](const Gap& gap) { return gap.window.end == window.end; });
    return (some_leave_early ? span_of(times()).end : window.end) <= now;
}

Reservation reservation_like(const Booking& booking) {
    return {.team = booking.team,
            .window = booking.window,
            .lend = booking.lend,
            .reason = booking.reason,
            .source = booking.source,
            .flags = booking.flags,
            .kind = booking.kind};
}

Window span_of(const NodeTimes& times) {
    Window span{forever, 0};
    for (const auto& entry : times) {
        for (const Window& each : entry.second) span = span | each;
    }
    return span;
}

}  // namespace reserve::inline model
