#include "store/state_rows.hpp"

#include <fmt/format.h>

#include "base/choice.hpp"
#include "store/reservation_rows.hpp"
#include "store/schema.hpp"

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
    std::string insert(std::string_view table, std::string_view marks) const {
        return fmt::format("INSERT INTO {}{} VALUES ({}{})", prefix, table, leading_values, marks);
    }
};

std::string booking_columns(int format) {
    return fmt::format("node, team, starts, ends, lend, reason, made_by, source, {}, {}",
                       format >= 2 ? "reservation" : "0", format >= 3 ? "marks" : "0");
}
constexpr std::string_view setting_columns = "node, weight, features, retired";

void read_team_rows(const Connection& connection, const RowSet& set, int format, State& state) {
    auto teams = connection.prepare(
        set.select(fmt::format("name, accounts, groups, users, overflow, node_access, source, {}",
                               format >= 4 ? "leads" : "''"),
                   "teams"));
    while (teams.next()) {
        Team team{split(teams.text(1), "\n"), split(teams.text(2), "\n"),
                  split(teams.text(3), "\n"), teams.integer(4) != 0};
        if (const auto access = teams.text(5); !access.empty()) {
            team.node_access = parse_choice<NodeAccess>(access, "node access in the database");
        }
        team.source = teams.text(6);
        team.leads = split(teams.text(7), "\n");
        state.teams[teams.text(0)] = std::move(team);
    }
}

/// Reads bookings, and looks up the lender of each that is a loan.
class BookingReader {
public:
    BookingReader(const Connection& connection, RowSet set, bool with_reservations)
        : connection_(connection), set_(std::move(set)), with_reservations_(with_reservations) {}

    void read(Statement& rows, State& state) {
        while (rows.next()) {
            const Window window{rows.integer(2), rows.optional_integer(3).value_or(forever)};
            const HoldingKind kind = holding_kind_in(rows.integer(9));
            state.add_booking(
                rows.text(0),
                {rows.text(1), window, rows.integer(4) != 0, rows.text(5), rows.integer(6),
                 rows.text(7), with_reservations_ ? rows.integer(8) : 0, flags_in(rows.integer(9)),
                 kind, kind == HoldingKind::loan ? lender_of(rows.integer(8)) : ""});
        }
    }

private:
    std::string lender_of(ReservationId id) {
        if (lenders_.empty() && has_table(connection_, "reservations")) {
            for (auto rows = connection_.prepare(set_.select("id, taken_from", "reservations"));
                 rows.next();)
                lenders_[rows.integer(0)] = rows.text(1);
        }
        return lenders_[id];
    }

    const Connection& connection_;
    RowSet set_;
    bool with_reservations_;
    std::map<ReservationId, std::string> lenders_;
};

void read_setting_rows(Statement& settings, State& state) {
    while (settings.next()) {
        NodeSetting setting{{}, split(settings.text(2), "\n"), settings.integer(3) != 0};
        if (const auto weight = settings.optional_integer(1)) {
            setting.weight = static_cast<std::uint32_t>(*weight);
        }
        state.set_setting(settings.text(0), std::move(setting));
    }
}

bool stores_reservations(const Connection& connection) {
    return schema_version(connection) >= 2;
}

State read_rows(const Connection& connection, const RowSet& set, bool with_reservations) {
    const int format = schema_version(connection);
    State state;
    read_team_rows(connection, set, format, state);
    if (with_reservations) {
        auto reservations =
            connection.prepare(set.select(reservation_columns(format), "reservations"));
        read_reservation_rows(reservations, state);
    }
    auto bookings = connection.prepare(set.select(booking_columns(format), "bookings"));
    BookingReader(connection, set, with_reservations).read(bookings, state);
    auto settings = connection.prepare(set.select(setting_columns, "node_settings"));
    read_setting_rows(settings, state);
    return state;
}

void insert_setting_rows(const Connection& connection, const RowSet& set, const State& state) {
    auto settings = connection.prepare(set.insert("node_settings", "?, ?, ?, ?"));
    for (const auto& [node, setting] : state.settings) {
        settings
            .with(node, std::optional<std::int64_t>(setting.weight), join(setting.features, "\n"),
                  setting.retired)
            .run();
    }
}

void insert_rows(const Connection& connection, const RowSet& set, const State& state, ChangeId id) {
    auto teams = connection.prepare(set.insert("teams", "?, ?, ?, ?, ?, ?, ?, ?"));
    for (const auto& [name, team] : state.teams) {
        teams
            .with(name, join(team.accounts, "\n"), join(team.groups, "\n"), join(team.users, "\n"),
                  team.overflow, team.node_access ? spelling(*team.node_access) : "", team.source,
                  join(team.leads, "\n"))
            .run();
    }
    auto reservations = connection.prepare(set.insert("reservations", reservation_slots));
    insert_reservation_rows(reservations, state);
    auto bookings = connection.prepare(set.insert("bookings", "?, ?, ?, ?, ?, ?, ?, ?, ?, ?"));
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
    insert_setting_rows(connection, set, state);
}

void delete_setting_rows(const Connection& connection, const State& state) {
    auto settings = connection.prepare("DELETE FROM node_settings WHERE node = ?");
    for (const auto& entry : state.settings) settings.with(entry.first).run();
}

void delete_rows(const Connection& connection, const State& state) {
    auto teams = connection.prepare("DELETE FROM teams WHERE name = ?");
    for (const auto& entry : state.teams) teams.with(entry.first).run();
    auto reservations = connection.prepare("DELETE FROM reservations WHERE id = ?");
    for (const auto& entry : state.reservations) reservations.with(entry.first).run();
    auto bookings = connection.prepare("DELETE FROM bookings WHERE node = ? AND starts = ?");
    for (const auto& [node, list] : state.bookings) {
        for (const auto& booking : list) bookings.with(node, booking.window.start).run();
    }
    delete_setting_rows(connection, state);
}

}  // namespace

State read_state_rows(const Connection& connection) {
    const bool stored = stores_reservations(connection);
    State state = read_rows(connection, RowSet::live(), stored);
    if (stored) {
        state.last_reservation =
            connection.integer("SELECT seq FROM sqlite_sequence WHERE name = 'reservations'");
    } else {
        infer_reservations(connection, state);
    }
    return state;
}

State read_rows_for_deciding(const Connection& connection) {
    return read_rows(connection, RowSet::live(), false);
}

State read_rows_for_deciding(const Connection& connection, const NodeSet& nodes,
                             const Names& teams) {
    const auto live_where = [&](std::string_view columns, std::string_view table,
                                const char* condition) {
        return connection.prepare(RowSet{.condition = condition}.select(columns, table));
    };
    Names wanted = nodes.names();
    auto held = live_where("node", "bookings", "WHERE team = ? COLLATE NOCASE");
    for (const auto& team : teams) {
        for (held.with(team); held.next();) wanted.push_back(held.text(0));
    }
    State state;
    const int format = schema_version(connection);
    read_team_rows(connection, RowSet::live(), format, state);
    auto bookings = live_where(booking_columns(format), "bookings", "WHERE node = ?");
    auto settings = live_where(setting_columns, "node_settings", "WHERE node = ?");
    BookingReader reader(connection, RowSet::live(), false);
    for (const auto& node : NodeSet(std::move(wanted))) {
        reader.read(bookings.with(node), state);
        read_setting_rows(settings.with(node), state);
    }
    return state;
}

ChangeSet read_change_rows(const Connection& connection, ChangeId id) {
    const bool stored = stores_reservations(connection);
    return {read_rows(connection, RowSet::history(id, Part::removed), stored),
            read_rows(connection, RowSet::history(id, Part::added), stored)};
}

void write_inferred_reservations(const Connection& connection, const State& state) {
    auto reservations =
        connection.prepare(RowSet::live().insert("reservations", reservation_slots));
    insert_reservation_rows(reservations, state);
    auto link =
        connection.prepare("UPDATE bookings SET reservation = ? WHERE node = ? AND starts = ?");
    for (const auto& [node, list] : state.bookings) {
        for (const auto& booking : list)
            link.with(booking.reservation, node, booking.window.start).run();
    }
}

void move_expired_rows(const Connection& connection, ChangeId id, const State& expired) {
    delete_rows(connection, expired);
    insert_rows(connection, RowSet::history(id, Part::expired), expired, id);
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
    return read_rows(connection, RowSet::history(id, Part::expired), true);
}

void note_expired_rows_restored(const Connection& connection, ChangeId id, Time now) {
    connection
        .prepare(fmt::format("UPDATE history_bookings SET added = ? {} AND ends > ?",
                             RowSet::history(id, Part::expired).condition))
        .with(static_cast<std::int64_t>(Part::restored), now)
        .run();
}

void write_setting_change_rows(const Connection& connection, ChangeId id, const ChangeSet& change) {
    delete_setting_rows(connection, change.removed);
    insert_setting_rows(connection, RowSet::live(), change.added);
    insert_setting_rows(connection, RowSet::history(id, Part::removed), change.removed);
    insert_setting_rows(connection, RowSet::history(id, Part::added), change.added);
}

void write_change_rows(const Connection& connection, ChangeId id, const ChangeSet& change) {
    delete_rows(connection, change.removed);
    insert_rows(connection, RowSet::live(), change.added, id);
    insert_rows(connection, RowSet::history(id, Part::removed), change.removed, id);
    insert_rows(connection, RowSet::history(id, Part::added), change.added, id);
}

}  // namespace reserve::store
