#include "usage/report.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/choice.hpp"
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

/// These are no part of the sum that `held` is.
std::vector<std::pair<std::string, double>> named_extras(const Shares& shares) {
    return {{"idle_while_queued", shares.idle_while_queued},
            {"used_by_short_jobs", shares.short_jobs},
            {"on_loan", shares.on_loan},
            {"used_elsewhere", shares.elsewhere}};
}

double rounded(double hours) {
    return std::round(hours * 1e6) / 1e6;
}

Json shares_json(const Shares& shares) {
    Json fields = Json::object();
    for (const auto named : {named_shares, named_extras}) {
        for (const auto& [name, hours] : named(shares)) fields[name] = rounded(hours);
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
    UsageByKey sums;
    for (const auto& row : report.rows)
        sums[{row.key.team, "total", row.key.borrower}] += row.hours;
    for (const auto& [key, hours] : sums) totals.push_back({key, report.period, hours});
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

Json borrower_json(const UsageReport::Row& row, bool is_total) {
    Json fields{{"team", row.key.team}};
    if (!is_total) fields["gpu_type"] = output::text_or_null(row.key.gpu_type);
    fields["account"] = output::text_or_null(row.key.borrower.account);
    fields["kind"] = spelling(row.key.borrower.kind);
    if (!is_total) {
        fields["start"] = format_utc(row.period.start);
        fields["end"] = format_utc(row.period.end);
    }
    fields["gpu_hours"] = rounded(row.hours.gpus.others);
    fields["node_hours"] = rounded(row.hours.nodes.others);
    return fields;
}

Json team_json(const UsageReport::Row& row, bool is_total) {
    Json fields{{"team", row.key.team}};
    if (!is_total) {
        fields["gpu_type"] = output::text_or_null(row.key.gpu_type);
        fields["start"] = format_utc(row.period.start);
        fields["end"] = format_utc(row.period.end);
    }
    fields["gpu_hours"] = shares_json(row.hours.gpus);
    fields["node_hours"] = shares_json(row.hours.nodes);
    return fields;
}

output::Table borrowers_table(const UsageReport& report) {
    output::Table table{{"TEAM", "GPU_TYPE", "ACCOUNT", "KIND", "GPU_HOURS", "NODE_HOURS"}};
    if (report.stepped) table.header.insert(table.header.begin() + 2, "FROM");
    for (const auto& [key, window, hours] : rows_and_totals(report)) {
        Names& cells = table.rows.emplace_back(
            Names{key.team, key.gpu_type, key.is_of_borrower() ? key.borrower.account : "?",
                  spelling(key.borrower.kind), fmt::format("{:.2f}", hours.gpus.others),
                  fmt::format("{:.2f}", hours.nodes.others)});
        if (report.stepped) cells.insert(cells.begin() + 2, format_local(window.start));
    }
    return table;
}

output::Table wide_borrowers_table(const UsageReport& report) {
    output::Table table{
        {"team", "gpu_type", "start", "end", "account", "kind", "gpu_hours", "node_hours"}};
    for (const auto& [key, window, hours] : rows_and_totals(report)) {
        table.rows.push_back({key.team, key.gpu_type, format_utc(window.start),
                              format_utc(window.end), key.borrower.account,
                              spelling(key.borrower.kind), fmt::format("{:.6f}", hours.gpus.others),
                              fmt::format("{:.6f}", hours.nodes.others)});
    }
    return table;
}

}  // namespace

void ReportQuery::set_step(const std::string& word) {
    constexpr std::array<Time, 4> lengths{3600, 86'400, 7 * 86'400, 0};
    step = lengths.at(choose(word, {"hour", "day", "week", "month"}, "step"));
    by_month = step == 0;
}

UsageReport usage_report(const Policy& policy, const ReportQuery& query, Time now) {
    const Time end = std::min(query.end.value_or(now), now), usual = end - default_report_length;
    const Window period{query.start.value_or(query.by_month ? start_of_month(usual) : usual), end};
    if (period.start > end) {
        throw bad_input(fmt::format("the period starts at {}, after {}", format_local(period.start),
                                    end == now ? "the present" : "its end"));
    }
    const auto steps = steps_of(period, query);
    std::map<std::pair<UsageKey, Window>, Usage> seconds;
    for (auto& span : spans_during(policy, period, now)) {
        if (span.key.is_of_borrower() != query.borrowers) continue;
        if (query.hides_accounts) span.key.borrower.account.clear();
        if (!query.team.empty() && !equal_ignoring_case(span.key.team, query.team)) continue;
        if (query.among && !contains(*query.among, span.key.team)) continue;
        for (auto step = std::ranges::upper_bound(steps, span.window.start, {}, &Window::end);
             step != steps.end() && step->start < span.window.end; ++step) {
            const Usage part = span.within(*step);
            if (part != Usage{}) seconds[{span.key, *step}] += part;
        }
    }
    UsageReport report{period, query.step > 0 || query.by_month, query.borrowers};
    for (const auto& [place, sum] : seconds)
        report.rows.push_back({place.first, place.second, sum * (1.0 / 3600)});
    if (query.by_month) report.totals = totals_of(report);
    return report;
}

Json UsageReport::json() const {
    const auto json_of = [&](const std::vector<Row>& some, bool is_total) {
        Json::array_t items;
        for (const auto& row : some)
            items.push_back((of_borrowers ? borrower_json : team_json)(row, is_total));
        return items;
    };
    Json fields{{"start", format_utc(period.start)},
                {"end", format_utc(period.end)},
                {of_borrowers ? "borrowers" : "usage", json_of(rows, false)}};
    if (totals) fields["totals"] = json_of(*totals, true);
    return fields;
}

output::Table UsageReport::table() const {
    if (of_borrowers) return borrowers_table(*this);
    output::Table table{{"TEAM", "GPU_TYPE", "UNIT", "HELD", "BY_TEAM", "BY_OTHERS", "DOWN", "IDLE",
                         "UNOBSERVED", "USED", "IDLE_QUEUED", "ON_LOAN", "ELSEWHERE",
                         "SHORT_JOBS"}};
    if (stepped) table.header.insert(table.header.begin() + 2, "FROM");
    for (const auto& row : rows_and_totals(*this)) {
        for (const Shares* shares : {&row.hours.gpus, &row.hours.nodes}) {
            if (*shares == Shares{}) continue;
            Names& cells = table.rows.emplace_back(Names{row.key.team, row.key.gpu_type});
            if (stepped) cells.push_back(format_local(row.period.start));
            cells.emplace_back(shares == &row.hours.gpus ? "gpu-hours" : "node-hours");
            for (const auto& share : named_shares(*shares)) {
                cells.push_back(fmt::format("{:.2f}", share.second));
            }
            cells.push_back(percent_used(*shares));
            for (const double hours : {shares->idle_while_queued, shares->on_loan,
                                       shares->elsewhere, shares->short_jobs})
                cells.push_back(fmt::format("{:.2f}", hours));
        }
    }
    return table;
}

output::Table UsageReport::wide_table() const {
    if (of_borrowers) return wide_borrowers_table(*this);
    // Spreadsheets go by a column's place, so the extras come after the shares of both units.
    const auto columns_of = [](const Usage& hours) {
        std::vector<std::pair<std::string, double>> columns;
        for (const auto named : {named_shares, named_extras}) {
            for (const auto& [name, value] : named(hours.gpus))
                columns.emplace_back("gpu_hours_" + name, value);
            for (const auto& [name, value] : named(hours.nodes))
                columns.emplace_back("node_hours_" + name, value);
        }
        return columns;
    };
    output::Table table{{"team", "gpu_type", "start", "end"}};
    for (const auto& column : columns_of({})) table.header.push_back(column.first);
    for (const auto& [key, window, hours] : rows_and_totals(*this)) {
        Names& cells = table.rows.emplace_back(
            Names{key.team, key.gpu_type, format_utc(window.start), format_utc(window.end)});
        for (const auto& column : columns_of(hours))
            cells.push_back(fmt::format("{:.6f}", column.second));
    }
    return table;
}

}  // namespace reserve::usage
