#include "usage/report.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/zone.hpp"
#include "output/json.hpp"
#include "usage/sampling.hpp"

namespace reserve::usage {

using output::Json;

namespace {

/// The stored sums, plus the time since the last sample. That time counts as unobserved even while
/// a watcher runs, since only its next sample will show that it was still watching.
std::vector<UsageSpan> spans_during(const Policy& policy, const Window& period, Time now) {
    const store::Store store(policy.database, store::Connection::Use::read);
    const Inventory inventory = reservable_inventory(store.seen_nodes(), policy);
    const store::Transaction transaction(store.connection(), store::Transaction::Kind::read);
    const store::Sample last = store::read_sample(store.connection());
    auto spans = store::read_usage(store.connection(), period);
    for (auto& span : account_for(store::held_since_sample(store.connection(), {last.time, now}),
                                  inventory, {last.time, now}, {})) {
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
    Json fields = Json::object();
    for (const auto& [name, hours] : named_shares(shares)) {
        fields[name] = std::round(hours * 1e6) / 1e6;
    }
    return fields;
}

/// The share that the team used, of the observed time in which its nodes were in service.
std::string percent_used(const Shares& shares) {
    const double usable = shares.team + shares.others + shares.idle;
    return usable > 0 ? fmt::format("{:.0f}%", 100 * shares.team / usable) : "";
}

std::vector<Window> steps_of(const Window& period, const ReportQuery& query) {
    std::vector<Window> steps;
    for (Time start = period.start; start < period.end; start = steps.back().end) {
        if (std::ssize(steps) == max_report_steps) {
            throw bad_input(fmt::format("the period has over {} steps", max_report_steps),
                            "Choose a shorter period or a longer step.");
        }
        const Time end = query.by_month   ? start_of_month(start, 1)
                         : query.step > 0 ? start + query.step
                                          : period.end;
        steps.push_back({start, std::min(end, period.end)});
    }
    return steps;
}

std::vector<UsageReport::Row> totals_of(const UsageReport& report) {
    std::vector<UsageReport::Row> totals;
    for (const auto& row : report.rows) {
        if (totals.empty() || totals.back().key.team != row.key.team)
            totals.push_back({{row.key.team, "total"}, report.period});
        totals.back().hours += row.hours;
    }
    return totals;
}

/// Each team's total, if there is one, follows its rows.
std::vector<UsageReport::Row> rows_and_totals(const UsageReport& report) {
    auto all = report.rows;
    if (report.totals) all.insert(all.end(), report.totals->begin(), report.totals->end());
    std::ranges::stable_sort(all, {},
                             [](const auto& row) { return std::string_view(row.key.team); });
    return all;
}

}  // namespace

UsageReport usage_report(const Policy& policy, const ReportQuery& query, Time now) {
    const Time end = std::min(query.end.value_or(now), now), usual = end - default_report_length;
    const Window period{query.start.value_or(query.by_month ? start_of_month(usual) : usual), end};
    if (period.start > end) {
        throw bad_input(fmt::format("the period starts at {}, after {}", format_local(period.start),
                                    end == now ? "the present" : "its end"));
    }
    const auto steps = steps_of(period, query);
    std::map<std::pair<UsageKey, Window>, Usage> seconds;
    for (const auto& span : spans_during(policy, period, now)) {
        if (!query.team.empty() && !equal_ignoring_case(span.key.team, query.team)) continue;
        if (query.among && !contains(*query.among, span.key.team)) continue;
        for (auto step = std::ranges::upper_bound(steps, span.window.start, {}, &Window::end);
             step != steps.end() && step->start < span.window.end; ++step) {
            const Usage part = span.within(*step);
            if (part != Usage{}) seconds[{span.key, *step}] += part;
        }
    }
    UsageReport report{period, query.step > 0 || query.by_month};
    for (const auto& [place, sum] : seconds)
        report.rows.push_back({place.first, place.second, sum * (1.0 / 3600)});
    if (query.by_month) report.totals = totals_of(report);
    return report;
}

Json UsageReport::json() const {
    Json::array_t items, sums;
    for (const auto& row : rows) {
        items.push_back({{"team", row.key.team},
                         {"gpu_type", output::text_or_null(row.key.gpu_type)},
                         {"start", format_utc(row.period.start)},
                         {"end", format_utc(row.period.end)},
                         {"gpu_hours", shares_json(row.hours.gpus)},
                         {"node_hours", shares_json(row.hours.nodes)}});
    }
    Json fields{{"start", format_utc(period.start)},
                {"end", format_utc(period.end)},
                {"usage", std::move(items)}};
    if (!totals) return fields;
    for (const auto& row : *totals) {
        sums.push_back({{"team", row.key.team},
                        {"gpu_hours", shares_json(row.hours.gpus)},
                        {"node_hours", shares_json(row.hours.nodes)}});
    }
    fields["totals"] = std::move(sums);
    return fields;
}

output::Table UsageReport::table() const {
    output::Table table{{"TEAM", "GPU_TYPE", "UNIT", "HELD", "BY_TEAM", "BY_OTHERS", "DOWN", "IDLE",
                         "UNOBSERVED", "USED"}};
    if (stepped) table.header.insert(table.header.begin() + 2, "FROM");
    for (const auto& row : rows_and_totals(*this)) {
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

output::Table UsageReport::wide_table() const {
    output::Table table{{"team", "gpu_type", "start", "end"}};
    for (const std::string unit : {"gpu_hours_", "node_hours_"}) {
        for (const auto& share : named_shares({})) table.header.push_back(unit + share.first);
    }
    for (const auto& [key, window, hours] : rows_and_totals(*this)) {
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

}  // namespace reserve::usage
