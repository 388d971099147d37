#include "ops/usage/report.hpp"

#include <fmt/core.h>

#include <cmath>

#include "ops/usage/sampling.hpp"

namespace reserve {
namespace {

bool is_being_watched(const Policy& policy, const Sample& last, Time now) try {
    return last.watched && now - last.time <= longest_watched_gap &&
           watcher_is_running(policy.database);
} catch (const Error&) {
    return false;  // this user may not look at the watcher's lock
}

/// The stored sums, and the time since the last sample.
std::vector<UsageSpan> spans_during(const Policy& policy, const Window& period, Time now) {
    const Store store(policy.database, Connection::Use::read);
    const Inventory inventory = reservable_inventory(store.seen_nodes(), policy);
    const Transaction transaction(store.connection(), Transaction::Kind::read);
    const Sample last = read_sample(store.connection());
    auto spans = read_usage(store.connection(), period);
    for (auto& span :
         account_for(tenures_since_sample(store.connection()), inventory, {last.time, now},
                     is_being_watched(policy, last, now) ? last.counts : UsageByKey{})) {
        spans.push_back(std::move(span));
    }
    return spans;
}

std::vector<std::pair<std::string, double>> named_shares(const Shares& shares) {
    return {
        {"held", shares.held()}, {"used_by_team", shares.team}, {"used_by_others", shares.others},
        {"down", shares.down},   {"idle", shares.idle},         {"unobserved", shares.unobserved}};
}

Json shares_json(const Shares& shares) {
    Json::Object fields;
    for (const auto& [name, hours] : named_shares(shares)) {
        fields.emplace_back(name, std::round(hours * 1e6) / 1e6);
    }
    return fields;
}

/// Of the time that the team could have used, as far as it was observed.
std::string percent_used(const Shares& shares) {
    const double usable = shares.team + shares.others + shares.idle;
    return usable > 0 ? fmt::format("{:.0f}%", 100 * shares.team / usable) : "";
}

}  // namespace

UsageReport usage_report(const Policy& policy, const ReportQuery& query, Time now) {
    const Time end = std::min(query.end.value_or(now), now);
    const Window period{query.start.value_or(end - default_report_length), end};
    if (period.start > end) {
        throw bad_input(fmt::format("the period starts at {}, after {}", format_local(period.start),
                                    end == now ? "the present" : "its end"));
    }
    const Time length = std::max<Time>(1, end - period.start);
    const Time step = query.step > 0 ? std::min(query.step, length) : length;
    if (length > step * max_report_steps) {
        throw bad_input(fmt::format("the period has over {} steps", max_report_steps),
                        "Choose a shorter period or a longer step.");
    }
    const auto step_from = [&](Time start) { return Window{start, std::min(start + step, end)}; };
    std::map<std::pair<UsageKey, Time>, Usage> seconds;
    for (const auto& span : spans_during(policy, period, now)) {
        if (!query.team.empty() && !equal_ignoring_case(span.key.team, query.team)) continue;
        const Time skipped = std::max<Time>(0, span.window.start - period.start) / step * step;
        for (Time at = period.start + skipped; at < std::min(span.window.end, end); at += step) {
            const Usage part = span.within(step_from(at));
            if (part != Usage{}) seconds[{span.key, at}] += part;
        }
    }
    UsageReport report{period, query.step > 0};
    for (const auto& [place, sum] : seconds) {
        report.rows.push_back({place.first, step_from(place.second), sum * (1.0 / 3600)});
    }
    return report;
}

Json::Object UsageReport::json() const {
    Json::Array items;
    for (const auto& row : rows) {
        items.emplace_back(Json::Object{{"team", row.key.team},
                                        {"gpu_type", Json::text_or_null(row.key.gpu_type)},
                                        {"start", format_utc(row.period.start)},
                                        {"end", format_utc(row.period.end)},
                                        {"gpu_hours", shares_json(row.hours.gpus)},
                                        {"node_hours", shares_json(row.hours.nodes)}});
    }
    return {{"start", format_utc(period.start)},
            {"end", format_utc(period.end)},
            {"usage", std::move(items)}};
}

Table UsageReport::table() const {
    Table table{{"TEAM", "GPU_TYPE", "UNIT", "HELD", "BY_TEAM", "BY_OTHERS", "DOWN", "IDLE",
                 "UNOBSERVED", "USED"}};
    if (stepped) table.header.insert(table.header.begin() + 2, "FROM");
    for (const auto& row : rows) {
        for (const Shares* shares : {&row.hours.gpus, &row.hours.nodes}) {
            if (shares->held() == 0) continue;
            Names& cells = table.rows.emplace_back(Names{row.key.team, row.key.gpu_type});
            if (stepped) cells.push_back(format_local(row.period.start));
            cells.emplace_back(shares == &row.hours.gpus ? "gpu-hours" : "node-hours");
            for (const auto& share : named_shares(*shares)) {
                cells.push_back(fmt::format("{:.2f}", share.second));
            }
            cells.push_back(percent_used(*shares));
        }
    }
    return table;
}

Table UsageReport::wide_table() const {
    Table table{{"team", "gpu_type", "start", "end"}};
    for (const std::string unit : {"gpu_hours_", "node_hours_"}) {
        for (const auto& share : named_shares({})) table.header.push_back(unit + share.first);
    }
    for (const auto& [key, window, hours] : rows) {
        Names& cells = table.rows.emplace_back(
            Names{key.team, key.gpu_type, format_utc(window.start), format_utc(window.end)});
        for (const Shares& shares : {hours.gpus, hours.nodes}) {
            for (const auto& share : named_shares(shares)) {
                cells.push_back(fmt::format("{:.6f}", share.second));
            }
        }
    }
    return table;
}

}  // namespace reserve
