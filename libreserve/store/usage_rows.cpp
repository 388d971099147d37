#include "store/usage_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "store/state_rows.hpp"

namespace reserve::store {
namespace {

struct UsageTier {
    Time span, kept_for;

    /// Rounded down to a whole bucket, so that none is split between two tiers.
    Time oldest_start(Time now) const { return std::max<Time>(0, now - kept_for) / span * span; }
};

constexpr Time one_hour = 3600, one_day = 24 * one_hour;
constexpr std::array<UsageTier, 4> usage_tiers{{{60, 3 * one_hour},
                                                {one_hour, 14 * one_day},
                                                {one_day, 400 * one_day},
                                                {30 * one_day, 3653 * one_day}}};

/// `pattern` for each of the ten columns of a Usage, with {0} standing for its name.
std::string for_usage_columns(const char* pattern) {
    Names parts;
    for (const std::string unit : {"gpus_", "nodes_"}) {
        for (const char* share : {"team", "others", "down", "idle", "unobserved"}) {
            const std::string name = unit + share;
            parts.push_back(fmt::vformat(pattern, fmt::make_format_args(name)));
        }
    }
    return join(parts, ", ");
}

std::string adding_to_usage(const std::string& rows) {
    return fmt::format(
        "INSERT INTO usage {} ON CONFLICT (span, starts, team, gpu_type) DO UPDATE SET "
        "first = min(first, excluded.first), last = max(last, excluded.last), {}",
        rows, for_usage_columns("{0} = {0} + excluded.{0}"));
}

template <class... Leading>
void insert_usage(Statement& insert, const Usage& usage, const Leading&... leading) {
    const auto whole = [](double value) { return static_cast<std::int64_t>(std::llround(value)); };
    const auto& [gpus, nodes] = usage;
    insert
        .with(leading..., whole(gpus.team), whole(gpus.others), whole(gpus.down), whole(gpus.idle),
              whole(gpus.unobserved), whole(nodes.team), whole(nodes.others), whole(nodes.down),
              whole(nodes.idle), whole(nodes.unobserved))
        .run();
}

Usage usage_from_column(const Statement& row, int column) {
    const auto next = [&] { return static_cast<double>(row.integer(column++)); };
    return {{next(), next(), next(), next(), next()}, {next(), next(), next(), next(), next()}};
}

void merge_old_usage(const Connection& connection, Time now) {
    auto merge = connection.prepare(adding_to_usage(
        fmt::format("SELECT ?3, starts / ?3 * ?3, team, gpu_type, min(first), max(last), {} FROM "
                    "usage WHERE span = ?1 AND starts < ?2 GROUP BY 2, 3, 4",
                    for_usage_columns("sum({0})"))));
    auto drop = connection.prepare("DELETE FROM usage WHERE span = ? AND starts < ?");
    for (std::size_t i = 0; i < usage_tiers.size(); ++i) {
        const UsageTier& tier = usage_tiers[i];
        if (i + 1 < usage_tiers.size()) {
            merge.with(tier.span, tier.oldest_start(now), usage_tiers[i + 1].span).run();
        }
        drop.with(tier.span, tier.oldest_start(now)).run();
    }
}

/// Takes out of `held` whatever its nodes have at the times of `bookings`.
void clear_times_of(const State& bookings, ByNode<std::vector<HeldTime>>& held) {
    for (const auto& [node, list] : bookings.bookings) {
        std::vector<HeldTime> rest;
        for (const HeldTime& each : held[node]) {
            std::vector windows{each.window};
            for (const Booking& booking : list) subtract(windows, booking.window);
            for (const Window& window : windows) rest.push_back({node, each.team, window});
        }
        held[node] = std::move(rest);
    }
}

}  // namespace

Sample read_sample(const Connection& connection) {
    auto head = connection.prepare("SELECT time, watched FROM sample");
    if (!head.next()) return {};
    Sample sample{head.integer(0), head.integer(1) != 0};
    for (auto rows = connection.prepare("SELECT * FROM sample_usage"); rows.next();) {
        sample.counts[{rows.text(0), rows.text(1)}] = usage_from_column(rows, 2);
    }
    return sample;
}

void write_sample(const Connection& connection, const Sample& sample) {
    const ChangeId latest = connection.integer("SELECT max(id) FROM history");
    connection.execute("DELETE FROM sample; DELETE FROM sample_usage");
    connection.prepare("INSERT INTO sample VALUES (?, ?, ?)")
        .with(sample.time, sample.watched, latest)
        .run();
    auto insert = connection.prepare(
        fmt::format("INSERT INTO sample_usage VALUES (?, ?, {})", for_usage_columns("?")));
    for (const auto& [key, usage] : sample.counts) {
        insert_usage(insert, usage, key.team, key.gpu_type);
    }
}

/// Starts from the present, and takes back one change after the other.
std::vector<HeldTime> held_since_sample(const Connection& connection, const Window& period) {
    ByNode<std::vector<HeldTime>> held;  // as things stood just after the change to take back next
    State present = read_state_rows(connection);
    present.expired_by = std::max(present.expired_by, period.start);
    present.derive_bookings(present.reserved_nodes(), State::Detail::one_per_series);
    const auto add = [&](const State& state) {
        for (const auto& [node, list] : state.bookings) {
            for (const Booking& each : list) {
                const Schedule plain{each.window};
                const Schedule& times = each.schedule ? *each.schedule : plain;
                for (auto next = times.after(period.start); next && next->overlaps(period);
                     next = times.after(next->end)) {
                    if (next->end > state.expired_by)
                        held[node].push_back({node, each.team, *next});
                }
            }
        }
    };
    add(present);

    std::vector<HeldTime> result;
    Time end = period.end;
    const auto keep_from = [&](Time start) {
        for (const auto& [node, list] : held) {
            for (const HeldTime& each : list) {
                const Window part = each.window & period & Window{start, end};
                if (!part.empty()) result.push_back({node, each.team, part});
            }
        }
        end = std::min(end, start);
    };
    auto changes = connection.prepare("SELECT id, time FROM history WHERE id > ? ORDER BY id DESC");
    for (changes.with(connection.integer("SELECT change FROM sample")); changes.next();) {
        keep_from(changes.integer(1));
        const ChangeSet change = read_change_rows(connection, changes.integer(0));
        const State expired = read_expired_rows(connection, changes.integer(0));
        clear_times_of(change.added, held);
        add(change.removed);
        clear_times_of(expired, held);  // a lender's booking now covers the loans that had ended
        add(expired);
    }
    keep_from(period.start);
    return result;
}

void add_usage(const Connection& connection, const std::vector<UsageSpan>& spans, Time now) {
    auto insert = connection.prepare(
        adding_to_usage(fmt::format("VALUES (?, ?, ?, ?, ?, ?, {})", for_usage_columns("?"))));
    for (const auto& span : spans) {
        Time start = std::max(span.window.start, usage_tiers.back().oldest_start(now));
        while (start < span.window.end) {
            const UsageTier& tier = *std::ranges::find_if(
                usage_tiers, [&](const auto& each) { return start >= each.oldest_start(now); });
            const Time bucket = start / tier.span * tier.span;
            const Window part{start, std::min(span.window.end, bucket + tier.span)};
            insert_usage(insert, span.within(part), tier.span, bucket, span.key.team,
                         span.key.gpu_type, part.start, part.end);
            start = part.end;
        }
    }
    merge_old_usage(connection, now);
}

void forget_unobserved_after(const Connection& connection, Time now) {
    connection.prepare("UPDATE usage SET gpus_unobserved = 0, nodes_unobserved = 0 WHERE last > ?")
        .with(now)
        .run();
    connection.prepare("UPDATE usage SET last = ?1 WHERE first < ?1 AND last > ?1").with(now).run();
    connection.execute(
        "DELETE FROM usage WHERE nodes_team + nodes_others + nodes_down + nodes_idle + "
        "nodes_unobserved = 0");
}

Time end_of_usage(const Connection& connection, Time now) {
    auto row = connection.prepare("SELECT max(last) FROM usage WHERE last <= ?");
    return row.with(now).next() ? row.integer(0) : 0;
}

std::vector<UsageSpan> read_usage(const Connection& connection, const Window& period) {
    auto rows = connection.prepare("SELECT * FROM usage WHERE first < ? AND last > ?");
    std::vector<UsageSpan> spans;
    for (rows.with(period.end, period.start); rows.next();) {
        spans.push_back({{rows.text(2), rows.text(3)},
                         {rows.integer(4), rows.integer(5)},
                         usage_from_column(rows, 6)});
    }
    return spans;
}

}  // namespace reserve::store
