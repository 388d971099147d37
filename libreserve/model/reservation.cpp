#include "model/reservation.hpp"

#include <fmt/format.h>

#include "base/assert.hpp"
#include "base/error.hpp"

namespace reserve::inline model {
namespace {

/// The fewest gaps that leave just `held` of `whole`. Both are sorted.
std::vector<Window> gaps_that_leave(const std::vector<Window>& held,
                                    const std::vector<Window>& whole) {
    std::vector<Window> gaps;
    for (const Window& rest : Schedule{.gaps = held}.all_after(0)) {
        const auto first = std::ranges::upper_bound(whole, rest.start, {}, &Window::end);
        const auto last = std::ranges::lower_bound(whole, rest.end, {}, &Window::start);
        if (first < last) gaps.push_back(rest & (*first | *std::prev(last)));
    }
    return gaps;
}

}  // namespace

std::vector<std::pair<NodeSet, Schedule>> Reservation::schedules() const {
    std::vector<std::pair<NodeSet, Schedule>> result;
    Names with_gaps;
    for (const Gaps& each : gaps) {
        result.emplace_back(each.nodes, Schedule{window, origin.series, each.windows});
        with_gaps.insert(with_gaps.end(), each.nodes.begin(), each.nodes.end());
    }
    if (NodeSet rest = nodes - NodeSet(std::move(with_gaps)); !rest.empty())
        result.emplace_back(std::move(rest), Schedule{window, origin.series});
    return result;
}

NodeTimes Reservation::times(Time now) const {
    NodeTimes result;
    for (const auto& [some, schedule] : schedules()) {
        const auto windows = schedule.all_after(now);
        for (const auto& node : some) result.emplace_hint(result.end(), node, windows);
    }
    return result;
}

void Reservation::set_times(const NodeTimes& wanted, Time now) {
    window = window | span_of(wanted);
    if (origin.series) origin.series->make_exceptions(union_of(wanted), window, now);
    Names names;
    std::map<std::vector<Window>, Names> alike;
    for (auto [node, held] : wanted) {
        if (held.empty()) continue;
        merge(held);
        names.push_back(node);
        alike[std::move(held)].push_back(node);
    }
    nodes = NodeSet(std::move(names));
    gaps.clear();
    const auto whole = Schedule{window, origin.series}.all_after(0);
    for (auto& [held, some] : alike) {
        auto windows = gaps_that_leave(held, whole);
        RESERVE_ASSERT(Schedule{window, origin.series, windows}.all_after(0) == held);
        if (!windows.empty()) gaps.push_back({NodeSet(std::move(some)), std::move(windows)});
    }
}

bool Reservation::is_over(Time now) const {
    if (gaps.empty() && !repeats()) return window.end <= now;
    return std::ranges::none_of(
        schedules(), [&](const auto& each) { return each.second.after(now).has_value(); });
}

bool Reservation::operator==(const Reservation& other) const {
    return terms_of(*this) == terms_of(other) && window == other.window && nodes == other.nodes &&
           origin == other.origin && gaps == other.gaps;
}

std::uint32_t parse_keep_idle(std::string_view text, std::string_view name) {
    constexpr std::int64_t most = 1'000'000;
    const auto count = parse_count(text);
    if (count && *count <= most) return static_cast<std::uint32_t>(*count);
    throw bad_input(
        fmt::format("{} needs a number of nodes from 0 to {}, not {}", name, most, quote(text)));
}

Time parse_max_time(std::string_view text, std::string_view name) {
    constexpr Time most_days = 365;
    if (contains({"0", "none"}, lower(trim(text)))) return forever;
    const Time length = parse_duration(text);
    if (length == forever) return forever;
    if (length <= most_days * seconds_a_day) return (length + 59) / 60 * 60;
    throw bad_input(fmt::format("{} is at most {} days, not {}", name, most_days, quote(text)),
                    "For no limit, write none.");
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

Booking booking_like(ReservationId id, const Reservation& reservation) {
    return {.team = reservation.team,
            .window = reservation.window,
            .lend = reservation.lend,
            .reason = reservation.reason,
            .change = reservation.change,
            .source = reservation.source,
            .reservation = id,
            .flags = reservation.flags,
            .kind = reservation.kind,
            .lender = reservation.kind == HoldingKind::loan ? reservation.origin.taken_from : ""};
}

std::vector<Window> union_of(const NodeTimes& times) {
    std::vector<Window> all;
    const std::vector<Window>* last = nullptr;  // most nodes have the times of the one before
    for (const auto& [node, windows] : times) {
        if (last == nullptr || *last != windows)
            all.insert(all.end(), windows.begin(), windows.end());
        last = &windows;
    }
    merge(all);
    return all;
}

Window span_of(const NodeTimes& times) {
    Window span{forever, 0};
    for (const auto& entry : times) {
        for (const Window& each : entry.second) span = span | each;
    }
    return span;
}

}  // namespace reserve::inline model
