#include "store/usage_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/assert.hpp"
#include "base/choice.hpp"
#include "base/zone.hpp"
#include "store/state_rows.hpp"

namespace reserve::store {
namespace {

constexpr Time one_hour = 3600, one_day = 24 * one_hour, one_month = 30 * one_day;

/// Buckets follow the site's clocks, so that none lies in two of its days or months.
struct UsageTier {
    Time span, kept_for;

    Window bucket_of(Time moment) const {
        if (span == one_month) return {start_of_month(moment), start_of_month(moment, 1)};
        if (span == one_day) return {start_of_day(moment), start_of_day(moment, 1)};
        const Time start =
            moment - (moment + (span == one_hour ? wall_clock(moment).tm_gmtoff : 0)) % span;
        return {start, start + span};
    }
    /// Rounded down to a whole bucket, so that none is split between two tiers.
    Time oldest_start(Time now) const {
        return bucket_of(std::max(one_month, now - kept_for)).start;
    }
};

constexpr std::array<UsageTier, 4> usage_tiers{{{60, 3 * one_hour},
                                                {one_hour, 14 * one_day},
                                                {one_day, 400 * one_day},
                                                {one_month, 3653 * one_day}}};
using OldestStarts = std::array<Time, usage_tiers.size()>;

/// `pattern` for each column of a Usage, with {0} standing for its name.
std::string for_usage_columns(const char* pattern) {
    Names parts;
    for (const std::string unit : {"gpus_", "nodes_"}) {
        for (const char* share : {"team", "others", "down", "idle", "unobserved",
                                  "idle_while_queued", "short_jobs", "on_loan", "elsewhere"}) {
            const std::string name = unit + share;
            parts.push_back(fmt::vformat(pattern, fmt::make_format_args(name)));
        }
    }
    return join(parts, ", ");
}

std::string adding_to_usage(const std::string& rows) {
    return fmt::format(
        "INSERT INTO usage {} ON CONFLICT (span, starts, team, gpu_type, borrower, kind) DO UPDATE "
        "SET "
        "first = min(first, excluded.first), last = max(last, excluded.last), {}",
        rows, for_usage_columns("{0} = {0} + excluded.{0}"));
}

template <class... Leading>
void insert_usage(Statement& insert, const Usage& usage, const Leading&... leading) {
    insert.with(leading...);
    int index = sizeof...(leading);
    for (const Shares& shares : {usage.gpus, usage.nodes}) {
        for (const auto share : every_share) insert.bind_real(++index, shares.*share);
    }
    insert.run();
}

UsageKey key_from_column(const Statement& row, int column) {
    return {row.text(column),
            row.text(column + 1),
            {row.text(column + 2),
             parse_choice<Borrower::Kind>(row.text(column + 3), "borrower in the database")}};
}

Usage usage_from_column(const Statement& row, int column) {
    Usage usage;
    for (Shares* shares : {&usage.gpus, &usage.nodes}) {
        for (const auto share : every_share) shares->*share = row.real(column++);
    }
    return usage;
}

void merge_old_usage(const Connection& connection, const OldestStarts& oldest) {
    auto first = connection.prepare("SELECT min(starts) FROM usage WHERE span = ?");
    auto drop = connection.prepare("DELETE FROM usage WHERE span = ? AND starts < ?");
    std::optional<Statement> merge;
    for (std::size_t i = 0; i + 1 < usage_tiers.size(); ++i) {
        const Time span = usage_tiers.at(i).span;
        const UsageTier& coarser = usage_tiers.at(i + 1);
        while (first.with(span).next() &&
               first.optional_integer(0).value_or(forever) < oldest.at(i)) {
            const Window bucket = coarser.bucket_of(first.integer(0));
            const Time end = std::min(bucket.end, oldest.at(i));
            RESERVE_ASSERT(end > first.integer(0));
            if (!merge) {
                merge.emplace(connection,
                              adding_to_usage(fmt::format(
                                  "SELECT ?3, ?4, team, gpu_type, borrower, kind, min(first), "
                                  "max(last), {} FROM "
                                  "usage WHERE span = ?1 AND starts < ?2 GROUP BY 3, 4, 5, 6",
                                  for_usage_columns("sum({0})"))));
            }
            merge->with(span, end, coarser.span, bucket.start).run();
            drop.with(span, end).run();
        }
    }
    drop.with(usage_tiers.back().span, oldest.back()).run();
}

/// Takes out of `held` whatever its nodes have at the times of `bookings`.
void clear_times_of(const State& bookings, ByNode<std::vector<HeldTime>>& held) {
    for (const auto& [node, list] : bookings.bookings) {
        std::vector<HeldTime> rest;
        for (const HeldTime& each : held[node]) {
            std::vector windows{each.window};
            for (const Booking& booking : list) subtract(windows, booking.window);
            for (const Window& window : windows)
                rest.push_back({node, each.team, window, each.lender});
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
        sample.counts[key_from_column(rows, 0)] = usage_from_column(rows, 4);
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
        fmt::format("INSERT INTO sample_usage VALUES (?, ?, ?, ?, {})", for_usage_columns("?")));
    for (const auto& [key, usage] : sample.counts) {
        insert_usage(insert, usage, key.team, key.gpu_type, key.borrower.account,
                     spelling(key.borrower.kind));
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
                        held[node].push_back({node, each.team, *next, each.lender});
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
                if (!part.empty()) result.push_back({node, each.team, part, each.lender});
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
    OldestStarts oldest{};
    std::ranges::transform(usage_tiers, oldest.begin(),
                           [&](const UsageTier& tier) { return tier.oldest_start(now); });
    auto insert = connection.prepare(adding_to_usage(
        fmt::format("VALUES (?, ?, ?, ?, ?, ?, ?, ?, {})", for_usage_columns("?"))));
    for (const auto& span : spans) {
        const auto& [team, gpu_type, borrower] = span.key;
        for (Time start = std::max(span.window.start, oldest.back()); start < span.window.end;) {
            const UsageTier& tier = usage_tiers.at(
                std::ranges::count_if(oldest, [&](Time each) { return each > start; }));
            const Window bucket = tier.bucket_of(start),
                         part{start, std::min(span.window.end, bucket.end)};
            RESERVE_ASSERT(!part.empty());
            insert_usage(insert, span.within(part), tier.span, bucket.start, team, gpu_type,
                         borrower.account, spelling(borrower.kind), part.start, part.end);
            start = part.end;
        }
    }
    merge_old_usage(connection, oldest);
}

void forget_unobserved_after(const Connection& connection, Time now) {
    connection
        .prepare(
            "UPDATE usage SET gpus_unobserved = 0, nodes_unobserved = 0, gpus_on_loan = 0, "
            "nodes_on_loan = 0 WHERE last > ?")
        .with(now)
        .run();
    connection.prepare("UPDATE usage SET last = ?1 WHERE first < ?1 AND last > ?1").with(now).run();
    connection.execute(
        fmt::format("DELETE FROM usage WHERE max({}) = 0", for_usage_columns("{0}")));
}

Time end_of_usage(const Connection& connection, Time now) {
    auto row = connection.prepare("SELECT max(last) FROM usage WHERE last <= ?");
    return row.with(now).next() ? row.integer(0) : 0;
}

std::vector<UsageSpan> read_usage(const Connection& connection, const Window& period) {
    auto rows = connection.prepare("SELECT * FROM usage WHERE first < ? AND last > ?");
    std::vector<UsageSpan> spans;
    for (rows.with(period.end, period.start); rows.next();) {
        spans.push_back({key_from_column(rows, 2),
                         {rows.integer(6), rows.integer(7)},
                         usage_from_column(rows, 8)});
    }
    return spans;
}

}  // namespace reserve::store
