#include "store/reservation_rows.hpp"

#include <fmt/format.h>

#include "base/choice.hpp"

namespace reserve::store {

namespace {

namespace bit {
constexpr std::int64_t drain = 1, no_drain = 2, requeue = 4, replace_down = 8, loan = 16,
                       stand_in = 32;
}

std::string gaps_text(const std::vector<Reservation::Gap>& gaps) {
    Names lines;
    for (const auto& [nodes, window] : gaps)
        lines.push_back(fmt::format("{} {} {}", window.start, window.end, nodes.str()));
    return join(lines, "\n");
}

std::vector<Reservation::Gap> parse_gaps(const std::string& text) {
    std::vector<Reservation::Gap> gaps;
    for (const auto& line : split(text, "\n")) {
        Names words = split(line, " ");
        words.resize(3);
        const auto start = parse_count(words[0]), end = parse_count(words[1]);
        if (!start || !end)
            throw failure("the database is damaged: a reservation has the gap " + quote(line));
        gaps.push_back({NodeSet::parse(words[2]), {*start, *end}});
    }
    return gaps;
}

}  // namespace

std::string reservation_columns(int format) {
    return fmt::format(
        "id, team, nodes, starts, ends, lend, reason, source, gaps, taken_from, pick_count, "
        "pick_gpu_type, pick_rack, pick_terms, {}",
        format >= 3 ? "marks, repeats, stands_in_for" : "0, 'never', ''");
}

std::int64_t marks_column(const ReservationFlags& flags, HoldingKind kind) {
    return (flags.drain == true ? bit::drain : 0) | (flags.drain == false ? bit::no_drain : 0) |
           (flags.requeue ? bit::requeue : 0) | (flags.replace_down ? bit::replace_down : 0) |
           (kind == HoldingKind::loan ? bit::loan : 0) |
           (kind == HoldingKind::stand_in ? bit::stand_in : 0);
}

ReservationFlags flags_in(std::int64_t marks) {
    ReservationFlags flags{.requeue = (marks & bit::requeue) != 0,
                           .replace_down = (marks & bit::replace_down) != 0};
    if ((marks & (bit::drain | bit::no_drain)) != 0) flags.drain = (marks & bit::drain) != 0;
    return flags;
}

HoldingKind holding_kind_in(std::int64_t marks) {
    if ((marks & bit::loan) != 0) return HoldingKind::loan;
    return (marks & bit::stand_in) != 0 ? HoldingKind::stand_in : HoldingKind::own;
}

void read_reservation_rows(Statement& rows, State& state) {
    while (rows.next()) {
        Reservation& each = state.reservations[rows.integer(0)];
        each = {rows.text(1),
                NodeSet::parse(rows.text(2)),
                {rows.integer(3), rows.optional_integer(4).value_or(forever)},
                rows.integer(5) != 0,
                rows.text(6),
                rows.text(7),
                {.taken_from = rows.text(9),
                 .repeat = parse_choice<Repeat>(rows.text(15), "repeat in the database"),
                 .stands_in_for = rows.text(16)},
                parse_gaps(rows.text(8)),
                flags_in(rows.integer(14)),
                holding_kind_in(rows.integer(14))};
        if (const auto count = rows.optional_integer(10))
            each.origin.pick = {static_cast<std::size_t>(*count), rows.text(11), rows.text(12),
                                rows.text(13)};
    }
}

void insert_reservation_rows(Statement& insert, const State& state) {
    for (const auto& [id, each] : state.reservations) {
        const Pick pick = each.origin.pick.value_or(Pick{});
        const auto count =
            each.origin.pick ? std::optional<std::int64_t>(pick.count) : std::nullopt;
        insert
            .with(id, each.team, each.nodes.str(), each.window.start, end_column(each.window.end),
                  each.lend, each.reason, each.source, gaps_text(each.gaps), each.origin.taken_from,
                  count, pick.gpu_type, pick.rack, pick.terms, marks_column(each.flags, each.kind),
                  spelling(each.origin.repeat), each.origin.stands_in_for)
            .run();
    }
}

void infer_reservations(const Connection& connection, State& state) {
    const Time last_change = connection.integer("SELECT max(time) FROM history");
    struct Line {
        ChangeId first_change = std::numeric_limits<ChangeId>::max();
        NodeTimes times;
        std::vector<Booking*> bookings;
    };
    std::map<std::pair<decltype(terms_of(Booking{})), Window>, Line> lines;
    for (auto& [node, list] : state.bookings) {
        for (Booking& booking : list) {
            Line& line = lines[{terms_of(booking), booking.window.from(last_change)}];
            line.first_change = std::min(line.first_change, booking.change);
            line.times[node].push_back(booking.window);
            line.bookings.push_back(&booking);
        }
    }
    std::multimap<ChangeId, const Line*> oldest_first;
    for (const auto& entry : lines) oldest_first.emplace(entry.second.first_change, &entry.second);
    for (const auto& [change, line] : oldest_first) {
        Reservation& reservation = state.reservations[++state.last_reservation];
        reservation = reservation_like(*line->bookings.front());
        reservation.set_times(line->times);
        for (Booking* booking : line->bookings) booking->reservation = state.last_reservation;
    }
}

}  // namespace reserve::store
