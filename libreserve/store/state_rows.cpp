#include "store/state_rows.hpp"

#include <fmt/format.h>

#include "base/assert.hpp"
#include "base/choice.hpp"

namespace reserve::store {
namespace {

/// The `added` column of the history's tables. A booking goes from `expired` to `restored` once the
/// clock has turned out to be ahead.
enum class Part { removed, added, expired, restored };

/// Which set of rows: the live ones, or those that a change removed, added or found to have ended.
struct RowSet {
    std::string prefix, condition, leading_values;

    static RowSet live() { return {}; }
    static RowSet history(ChangeId id, Part part) {
        const int number = static_cast<int>(part);
        return {"history_", fmt::format("WHERE change = {} AND added = {}", id, number),
                fmt::format("{}, {}, ", id, number)};
    }

    std::string select(std::string_view columns, std::string_view table) const {
        return fmt::format("SELECT {} FROM {}{} {}", columns, prefix, table, condition);
    }
    std::string insert(std::string_view table, std::size_t columns) const {
        return fmt::format("INSERT INTO {}{} VALUES ({}{})", prefix, table, leading_values,
                           join(Names(columns, "?")));
    }
};

namespace bit {
constexpr std::int64_t drain = 1, no_drain = 2, requeue = 4, replace_down = 8, loan = 16,
                       stand_in = 32, extra = 64;
// Two numbers follow: keep_idle in 20 bits, and above it max_time in minutes, or 0 for none.
constexpr unsigned first_of_keep_idle = 16, first_of_max_time = 36;
}  // namespace bit

std::int64_t marks_column(const ReservationFlags& flags, HoldingKind kind) {
    return (flags.drain == true ? bit::drain : 0) | (flags.drain == false ? bit::no_drain : 0) |
           (flags.requeue ? bit::requeue : 0) | (flags.replace_down ? bit::replace_down : 0) |
           (kind == HoldingKind::loan ? bit::loan : 0) |
           (kind == HoldingKind::stand_in ? bit::stand_in : 0) | (flags.extra ? bit::extra : 0) |
           std::int64_t{flags.keep_idle} << bit::first_of_keep_idle |
           (flags.max_time == forever ? 0 : flags.max_time / 60) << bit::first_of_max_time;
}

ReservationFlags flags_in(std::int64_t marks) {
    const std::int64_t minutes = marks >> bit::first_of_max_time;
    const std::int64_t below_minutes = marks - (minutes << bit::first_of_max_time);
    ReservationFlags flags{
        .requeue = (marks & bit::requeue) != 0,
        .replace_down = (marks & bit::replace_down) != 0,
        .keep_idle = static_cast<std::uint32_t>(below_minutes >> bit::first_of_keep_idle),
        .extra = (marks & bit::extra) != 0,
        .max_time = minutes > 0 ? minutes * 60 : forever};
    if ((marks & (bit::drain | bit::no_drain)) != 0) flags.drain = (marks & bit::drain) != 0;
    return flags;
}

/// 0 leaves it to the policy, 1 is yes and 2 is no.
std::int64_t overflow_column(std::optional<bool> overflow) {
    return !overflow ? 0 : *overflow ? 1 : 2;
}

std::optional<bool> overflow_in(std::int64_t column) {
    return column == 0 ? std::nullopt : std::optional(column == 1);
}

/// For a team that is to have no QOS for own nodes. An empty column leaves it to the policy.
constexpr const char* no_qos = "none";

std::string windows_text(const std::vector<Window>& windows) {
    Names words;
    for (const auto& [start, end] : windows) words.push_back(fmt::format("{} {}", start, end));
    return join(words, " ");
}

std::vector<Time> times_in(std::string_view text) {
    std::vector<Time> times;
    for (const auto& word : split(text, " ")) {
        const auto time = parse_count(word);
        if (!time || (!times.empty() && *time <= times.back()))
            throw failure("the database is damaged: a reservation has the times " + quote(text));
        times.push_back(*time);
    }
    return times;
}

std::vector<Window> windows_in(std::string_view text) {
    const auto times = times_in(text);
    std::vector<Window> windows;
    for (std::size_t i = 1; i < times.size(); i += 2) windows.push_back({times[i - 1], times[i]});
    return windows;
}

std::vector<Reservation::Gaps> gaps_in(const std::string& text) {
    std::vector<Reservation::Gaps> gaps;
    for (const auto& line : split(text, "\n")) {
        const auto space = std::min(line.find(' '), line.size());
        gaps.push_back({NodeSet::parse(line.substr(0, space)), windows_in(line.substr(space))});
    }
    return gaps;
}

/// From the columns of times_columns, of which `column` is the zone's.
std::optional<Series> series_in(const Statement& row, int column) {
    const auto next = [&] { return column++; };
    const std::string zone = row.text(next());
    if (zone.empty()) return std::nullopt;
    Series series{Zone(zone), row.integer(next()), row.integer(next()),
                  static_cast<Repeat>(row.integer(next())), row.integer(next())};
    // slurmctld steps through the days of a series under its locks.
    constexpr Time year_10000 = 253'402'300'800;
    const auto is_sane = [&](Time time) { return time > -year_10000 && time < year_10000; };
    if (!is_sane(series.start) || !is_sane(series.last_day) || !is_sane(series.length) ||
        series.length <= 0 || series.days == Repeat::never || series.days > Repeat::daily)
        throw failure("the database is damaged: a series has an impossible rule");
    for (const Time day : times_in(row.text(next()))) series.skipped.insert(day);
    series.extra = windows_in(row.text(next()));
    return series;
}

void read_reservation_rows(const Connection& connection, const RowSet& set, State& state) {
    auto rows = connection.prepare(set.select(
        "id, team, nodes, starts, ends, lend, reason, source, taken_from, stands_in_for, marks, "
        "made_by, pick_count, pick_gpu_type, pick_rack, pick_terms, gaps, zone, local_start, "
        "length, days, last_day, skipped, extra",
        "reservations"));
    while (rows.next()) {
        Reservation& each = state.reservations[rows.integer(0)];
        each = {.team = rows.text(1),
                .nodes = NodeSet::parse(rows.text(2)),
                .window = {rows.integer(3), rows.optional_integer(4).value_or(forever)},
                .lend = rows.integer(5) != 0,
                .reason = rows.text(6),
                .source = rows.text(7),
                .origin = {.taken_from = rows.text(8),
                           .series = series_in(rows, 17),
                           .stands_in_for = rows.text(9)},
                .gaps = gaps_in(rows.text(16)),
                .flags = flags_in(rows.integer(10)),
                .kind = holding_kind_in(rows.integer(10)),
                .change = rows.integer(11)};
        if (const auto count = rows.optional_integer(12)) {
            each.origin.pick = {static_cast<std::size_t>(*count), rows.text(13), rows.text(14),
                                rows.text(15)};
        }
    }
}

void read_team_rows(const Connection& connection, const RowSet& set, State& state) {
    auto teams = connection.prepare(set.select(
        "name, accounts, groups, users, overflow, node_access, source, leads, own_qos", "teams"));
    while (teams.next()) {
        Team team{split(teams.text(1), "\n"), split(teams.text(2), "\n"),
                  split(teams.text(3), "\n"), overflow_in(teams.integer(4))};
        if (const auto qos = teams.text(8); !qos.empty()) team.own_qos = qos == no_qos ? "" : qos;
        if (const auto access = teams.text(5); !access.empty()) {
            team.node_access = parse_choice<NodeAccess>(access, "node access in the database");
        }
        team.source = teams.text(6);
        team.leads = split(teams.text(7), "\n");
        state.teams[teams.text(0)] = std::move(team);
    }
}

void read_setting_rows(const Connection& connection, const RowSet& set, State& state) {
    auto settings =
        connection.prepare(set.select("node, weight, features, retired", "node_settings"));
    while (settings.next()) {
        NodeSetting setting{{}, split(settings.text(2), "\n"), settings.integer(3) != 0};
        if (const auto weight = settings.optional_integer(1)) {
            setting.weight = static_cast<std::uint32_t>(*weight);
        }
        state.set_setting(settings.text(0), std::move(setting));
    }
}

State read_rows(const Connection& connection, const RowSet& set) {
    State state;
    read_team_rows(connection, set, state);
    read_reservation_rows(connection, set, state);
    read_setting_rows(connection, set, state);
    return state;
}

State read_history_rows(const Connection& connection, ChangeId id, Part part) {
    const RowSet set = RowSet::history(id, part);
    State state = read_rows(connection, set);
    auto rows = connection.prepare(set.select(
        "node, team, starts, ends, lend, reason, made_by, source, reservation, marks", "bookings"));
    while (rows.next()) {
        Booking booking{.team = rows.text(1),
                        .window = {rows.integer(2), rows.optional_integer(3).value_or(forever)},
                        .lend = rows.integer(4) != 0,
                        .reason = rows.text(5),
                        .change = rows.integer(6),
                        .source = rows.text(7),
                        .reservation = rows.integer(8),
                        .flags = flags_in(rows.integer(9)),
                        .kind = holding_kind_in(rows.integer(9))};
        if (booking.kind == HoldingKind::loan && state.reservations.contains(booking.reservation))
            booking.lender = state.reservations.at(booking.reservation).origin.taken_from;
        state.add_booking(rows.text(0), std::move(booking));
    }
    return state;
}

void insert_reservation_rows(const Connection& connection, const RowSet& set, const State& state,
                             ChangeId change) {
    auto insert = connection.prepare(set.insert("reservations", 24));
    for (const auto& [id, each] : state.reservations) {
        const Pick pick = each.origin.pick.value_or(Pick{});
        const auto count =
            each.origin.pick ? std::optional<std::int64_t>(pick.count) : std::nullopt;
        const auto [gaps, zone, start, length, days, last_day, skipped, extra] =
            times_columns(each);
        insert
            .with(id, each.team, each.nodes.str(), each.window.start, end_column(each.window.end),
                  each.lend, each.reason, each.source, each.origin.taken_from,
                  each.origin.stands_in_for, marks_column(each.flags, each.kind),
                  each.change != 0 ? each.change : change, count, pick.gpu_type, pick.rack,
                  pick.terms, gaps, zone, start, length, days, last_day, skipped, extra)
            .run();
    }
}

void insert_rows(const Connection& connection, const RowSet& set, const State& state, ChangeId id) {
    auto teams = connection.prepare(set.insert("teams", 9));
    for (const auto& [name, team] : state.teams) {
        teams
            .with(name, join(team.accounts, "\n"), join(team.groups, "\n"), join(team.users, "\n"),
                  overflow_column(team.overflow),
                  team.node_access ? spelling(*team.node_access) : "", team.source,
                  join(team.leads, "\n"), team.own_qos == "" ? no_qos : team.own_qos.value_or(""))
            .run();
    }
    insert_reservation_rows(connection, set, state, id);
    auto settings = connection.prepare(set.insert("node_settings", 4));
    for (const auto& [node, setting] : state.settings) {
        settings
            .with(node, std::optional<std::int64_t>(setting.weight), join(setting.features, "\n"),
                  setting.retired)
            .run();
    }
}

void insert_history_rows(const Connection& connection, ChangeId id, Part part, const State& state) {
    const RowSet set = RowSet::history(id, part);
    insert_rows(connection, set, state, id);
    auto bookings = connection.prepare(set.insert("bookings", 10));
    for (const auto& [node, list] : state.bookings) {
        for (const auto& booking : list) {
            const auto& [start, end] = booking.window;
            bookings
                .with(node, booking.team, start, end_column(end), booking.lend, booking.reason,
                      booking.change != 0 ? booking.change : id, booking.source,
                      booking.reservation, marks_column(booking.flags, booking.kind))
                .run();
        }
    }
}

void delete_rows(const Connection& connection, const State& state) {
    auto teams = connection.prepare("DELETE FROM teams WHERE name = ?");
    for (const auto& entry : state.teams) teams.with(entry.first).run();
    auto reservations = connection.prepare("DELETE FROM reservations WHERE id = ?");
    for (const auto& entry : state.reservations) reservations.with(entry.first).run();
    auto settings = connection.prepare("DELETE FROM node_settings WHERE node = ?");
    for (const auto& entry : state.settings) settings.with(entry.first).run();
}

}  // namespace

HoldingKind holding_kind_in(std::int64_t marks) {
    if ((marks & bit::loan) != 0) return HoldingKind::loan;
    return (marks & bit::stand_in) != 0 ? HoldingKind::stand_in : HoldingKind::own;
}

TimesColumns times_columns(const Reservation& reservation) {
    Names gaps, skipped;
    for (const auto& [nodes, windows] : reservation.gaps)
        gaps.push_back(nodes.str() + " " + windows_text(windows));
    const auto& series = reservation.origin.series;
    if (!series) return {join(gaps, "\n"), "", 0, 0, 0, 0, "", ""};
    for (const LocalTime day : series->skipped) skipped.push_back(std::to_string(day));
    return {join(gaps, "\n"),
            series->zone.name(),
            series->start,
            series->length,
            static_cast<std::int64_t>(series->days),
            series->last_day,
            join(skipped, " "),
            windows_text(series->extra)};
}

State read_state_rows(const Connection& connection) {
    State state = read_rows(connection, RowSet::live());
    state.expired_by = connection.integer("SELECT expired_by FROM revisions");
    return state;
}

State read_state(const Connection& connection) {
    State state = read_state_rows(connection);
    state.last_reservation =
        connection.integer("SELECT seq FROM sqlite_sequence WHERE name = 'reservations'");
    state.derive_bookings(state.reserved_nodes());
    return state;
}

ChangeSet read_change_rows(const Connection& connection, ChangeId id) {
    return {read_history_rows(connection, id, Part::removed),
            read_history_rows(connection, id, Part::added)};
}

void write_change_rows(const Connection& connection, ChangeId id, const ChangeSet& change) {
    RESERVE_ASSERT(connection.is_in_transaction());
    delete_rows(connection, change.removed);
    insert_rows(connection, RowSet::live(), change.added, id);
    insert_history_rows(connection, id, Part::removed, change.removed);
    insert_history_rows(connection, id, Part::added, change.added);
}

void replace_team_rows(const Connection& connection, const ChangeSet& change) {
    RESERVE_ASSERT(connection.is_in_transaction() && change.added.reservations.empty());
    delete_rows(connection, change.removed);
    insert_rows(connection, RowSet::live(), change.added, 0);
}

void move_expired_rows(const Connection& connection, ChangeId id, const State& expired, Time now) {
    delete_rows(connection, expired);
    insert_history_rows(connection, id, Part::expired, expired);
    connection.prepare("UPDATE revisions SET state = random(), expired_by = ?").with(now).run();
}

std::vector<ChangeId> changes_that_expired_too_much(const Connection& connection, Time now) {
    auto rows = connection.prepare(fmt::format(
        "SELECT id FROM history WHERE time > ?1 AND EXISTS (SELECT 1 FROM history_bookings "
        "WHERE change = history.id AND added = {} AND ends > ?1) ORDER BY id",
        static_cast<int>(Part::expired)));
    std::vector<ChangeId> ids;
    for (rows.with(now); rows.next();) ids.push_back(rows.integer(0));
    return ids;
}

State read_expired_rows(const Connection& connection, ChangeId id) {
    return read_history_rows(connection, id, Part::expired);
}

void note_expired_rows_restored(const Connection& connection, ChangeId id, Time now) {
    connection
        .prepare(fmt::format("UPDATE history_bookings SET added = ? {} AND ends > ?",
                             RowSet::history(id, Part::expired).condition))
        .with(static_cast<std::int64_t>(Part::restored), now)
        .run();
}

}  // namespace reserve::store
