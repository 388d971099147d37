#include "lists/audit_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/choice.hpp"
#include "output/json.hpp"

namespace reserve::lists {

using output::Json;

namespace {

const char* fate_of(Forecast::Kind kind) {
    switch (kind) {
        case Forecast::Kind::reject: return "would be rejected";
        case Forecast::Kind::unsure: return "would lose nodes, and may be rejected";
        case Forecast::Kind::wait: return "would wait for nodes that they may not use yet";
        case Forecast::Kind::keep: return "would be kept to fewer nodes, or from sharing them";
        case Forecast::Kind::unchanged: return "would be left the same nodes";
        default: return "did not fit the cluster in any case";
    }
}

}  // namespace

AuditSummary AuditSummary::read(const Site& site, Time since) {
    struct Tally {
        std::size_t jobs = 0;
        std::set<std::string> users;
        Time last = 0;
    };
    AuditSummary summary{.since = since};
    std::map<std::tuple<Forecast::Kind, std::string, std::string, std::string>, Tally> tallies;
    const auto unreadable =
        store::read_audit_records(site.policy().database, [&](const auto& record) {
            if (record.time < since) return;
            if (summary.first == 0) summary.first = record.time;
            summary.last = record.time;
            summary.lost += record.lost_before;
            const auto& [kind, detail] = record.forecast;
            ++summary.jobs[kind];
            if (kind >= Forecast::Kind::unchanged) return;
            Tally& tally = tallies[{kind, record.account, record.partitions, detail}];
            ++tally.jobs;
            tally.users.insert(record.user);
            tally.last = record.time;
        });
    summary.lost += unreadable;
    for (const auto& [key, tally] : tallies) {
        const auto& [kind, account, partitions, detail] = key;
        summary.rows.push_back({{kind, detail},
                                account,
                                partitions,
                                tally.jobs,
                                Names(tally.users.begin(), tally.users.end()),
                                tally.last});
    }
    std::ranges::stable_sort(
        summary.rows, {}, [](const Row& row) { return std::pair(row.forecast.kind, ~row.jobs); });
    return summary;
}

Names AuditSummary::heading() const {
    if (jobs.empty()) {
        return {fmt::format("No job is on record as submitted under mode: audit{}.",
                            since == 0 ? "" : " since " + format_local(since))};
    }
    std::size_t all = 0;
    Names lines;
    for (const auto& [kind, count] : jobs) {
        all += count;
        lines.push_back(fmt::format("  {} {}", count, fate_of(kind)));
    }
    lines.insert(lines.begin(),
                 fmt::format("Under mode: enforce, of {} submitted from {} to {}:",
                             count_of(all, "job"), format_local(first), format_local(last)));
    return lines;
}

output::Table AuditSummary::table() const {
    output::Table result{{"OUTCOME", "JOBS", "ACCOUNT", "PARTITION", "USERS", "LAST", "DETAIL"}};
    for (const Row& row : rows) {
        result.rows.push_back({spelling(row.forecast.kind), std::to_string(row.jobs), row.account,
                               row.partitions, first_few(row.users), format_local(row.last),
                               row.forecast.detail});
    }
    return result;
}

Json AuditSummary::json() const {
    Json counts = Json::object();
    for (const auto& name : spellings(Forecast::Kind{})) {
        const auto found = jobs.find(parse_choice<Forecast::Kind>(name, "outcome"));
        counts[name] = found == jobs.end() ? 0 : found->second;
    }
    Json::array_t changes;
    for (const Row& row : rows) {
        changes.push_back({{"outcome", spelling(row.forecast.kind)},
                           {"jobs", row.jobs},
                           {"account", output::text_or_null(row.account)},
                           {"partition", output::text_or_null(row.partitions)},
                           {"users", row.users},
                           {"last", output::time_or_null(row.last)},
                           {"detail", row.forecast.detail}});
    }
    return {{"first", output::time_or_null(first)},
            {"last", output::time_or_null(last)},
            {"jobs", std::move(counts)},
            {"lost", lost},
            {"changes", std::move(changes)}};
}

}  // namespace reserve::lists
