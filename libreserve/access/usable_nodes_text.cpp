// UsableNodes, for people and for scripts.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "access/usable_nodes.hpp"
#include "output/json.hpp"
#include "output/table.hpp"

namespace reserve::access {

using output::Json;

namespace {

std::string subject_of_row(const UsableNodes::Row& row) {
    if (row.teams.size() == 1) return row.teams.front();
    return row.teams.empty() ? "users in no team"
                             : fmt::format("users in {} teams", row.teams.size());
}

/// "a, b, users in no team", or for a long list "all 45 teams" or "all teams but c".
std::string subject_of_rows(const std::vector<const UsableNodes::Row*>& rows, const Names& all) {
    constexpr std::size_t most_named = 10;
    Names teams, others, missing;
    for (const auto* row : rows)
        (row->teams.size() == 1 ? teams : others).push_back(subject_of_row(*row));
    std::ranges::set_difference(all, teams, std::back_inserter(missing));
    if (teams.size() > most_named && missing.size() <= most_named) {
        teams = {missing.empty() ? fmt::format("all {} teams", all.size())
                                 : "all teams but " + join(missing, " and ")};
    }
    return join(followed_by(teams, others), ", ");
}

std::string range_text(const UsableNodes::Range& range) {
    return range.least == range.most ? std::to_string(range.most)
                                     : fmt::format("{}-{}", range.least, range.most);
}

Json range_json(const UsableNodes::Range& range) {
    return {{"least", range.least}, {"most", range.most}};
}

/// Teams with the same numbers share a line.
void add_partition_rows(output::Table& table, const UsableNodes::OfPartition& partition,
                        const Names& all_teams) {
    std::vector<std::vector<const UsableNodes::Row*>> lines;
    for (const auto& row : partition.rows) {
        const auto alike = std::ranges::find_if(lines, [&](const auto& line) {
            return line.front()->before == row.before && line.front()->after == row.after;
        });
        (alike == lines.end() ? lines.emplace_back() : *alike).push_back(&row);
    }
    for (const auto& line : lines) {
        table.rows.push_back({partition.name + (partition.is_default ? "*" : ""),
                              range_text(line.front()->before), range_text(line.front()->after),
                              subject_of_rows(line, all_teams)});
    }
}

/// A script gets one row for each team, over all of its users. "" stands for no team.
std::map<std::string, UsableNodes::Row> rows_by_team(const UsableNodes::OfPartition& partition) {
    std::map<std::string, UsableNodes::Row> teams;
    for (const auto& row : partition.rows) {
        for (const auto& name : row.teams.empty() ? Names{""} : row.teams) {
            UsableNodes::Row& team = teams[name];
            team.before.widen(row.before);
            team.after.widen(row.after);
            team.locked_out += row.locked_out;
        }
    }
    return teams;
}

}  // namespace

std::string UsableNodes::OfPartition::title() const {
    return "partition " + name + (is_default ? " (the default)" : "");
}

std::string UsableNodes::OfPartition::who_is_locked_out() const {
    Names subjects;
    for (const Row& row : rows) {
        if (row.locked_out == 0) continue;
        // Users in no team go first, so that they are still named when the list is cut short.
        subjects.insert(row.teams.empty() ? subjects.begin() : subjects.end(),
                        (row.locked_out == row.submitters ? ""
                         : row.teams.size() != 1          ? "some "
                                                          : "some of ") +
                            subject_of_row(row));
    }
    return first_few(subjects);
}

std::string UsableNodes::OfPartition::remedy(const std::string& policy_path) const {
    if (std::ranges::all_of(rows, [](auto& row) { return row.locked_out == 0 || row.is_denied; }))
        return "Under default_policy: deny, only teams that hold nodes run jobs";
    if (has_unreserved) {
        return fmt::format(
            "Give each such team overflow, or list {} under overflow_partitions in {}", name,
            policy_path);
    }
    return fmt::format(
        "Leave some of its nodes unreserved. Or list {} in {}: under scavenge if its jobs can be "
        "preempted, under exempt if it is for operators",
        name, policy_path);
}

Names UsableNodes::lines(Time now) const {
    output::Table table{{"PARTITION", "BEFORE", "AFTER", "WHO"}};
    for (const OfPartition& partition : partitions) add_partition_rows(table, partition, teams);
    Names lines = split(table.str({}), "\n");
    lines.insert(lines.begin(),
                 fmt::format("Nodes that each can reach{}:", describe(Window{moment}, now)));
    return lines;
}

Names UsableNodes::warnings(const std::string& policy_path) const {
    Names lines;
    for (const OfPartition& partition : partitions) {
        const std::string who = partition.who_is_locked_out();
        if (who.empty()) continue;
        lines.push_back(
            fmt::format("LOCKED OUT of {}: {} will have no node there, so their jobs there will be "
                        "rejected{}. {}",
                        partition.title(), who, exception, partition.remedy(policy_path)));
    }
    return lines;
}

Json UsableNodes::json() const {
    Json::array_t rows;
    for (const OfPartition& partition : partitions) {
        for (const auto& [team, row] : rows_by_team(partition)) {
            rows.push_back({{"partition", partition.name},
                            {"team", output::text_or_null(team)},
                            {"before", range_json(row.before)},
                            {"after", range_json(row.after)},
                            {"locked_out", row.locked_out > 0}});
        }
    }
    return rows;
}

}  // namespace reserve::access
