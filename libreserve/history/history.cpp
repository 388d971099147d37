#include "history/history.hpp"

#include <algorithm>

#include "history/change_text.hpp"
#include "output/json.hpp"

namespace reserve::history {
namespace {

store::Subject subject_of(const ChangeSet& change) {
    Names teams, nodes;
    for (const State* half : {&change.removed, &change.added}) {
        for (auto& team : half->team_names()) teams.push_back(std::move(team));
        for (const auto& each : half->bookings) nodes.push_back(each.first);
        for (const auto& each : half->settings) nodes.push_back(each.first);
    }
    return {sorted_unique(std::move(teams)), NodeSet(std::move(nodes))};
}

/// From the command as it was typed, which may have a reason before the number or after it.
ChangeId change_undone_by(const store::HistoryEntry& entry) {
    const Names words = split(entry.command, " ");
    if (words.size() < 2 || words[0] != "undo") return 0;
    if (const auto id = parse_count(words[1])) return *id;
    ChangeId last = 0;
    for (const auto& word : words) last = parse_count(word).value_or(last);
    return last;
}

bool passes_filter(const HistoryRecord& record, const HistoryFilter& filter) {
    const auto is_team = [&](const auto& name) { return equal_ignoring_case(name, filter.team); };
    return (filter.team.empty() || std::ranges::any_of(record.teams, is_team)) &&
           (filter.nodes.empty() || !(record.nodes & filter.nodes).empty());
}

/// A command and a reason may tell of every team that the change concerns, and a lead's name is
/// that of a member.
void hide_others_part(HistoryRecord& record, const ChangeSet& change, const Viewer& viewer) {
    store::HistoryEntry& entry = record.entry;
    const auto is_known = [&](const std::string& team) { return viewer.knows(team); };
    const bool is_by_lead = entry.is_by_lead();
    const bool is_ours =
        is_by_lead ? std::ranges::any_of(
                         split(entry.via.substr(store::HistoryEntry::by_lead.size())), is_known)
                   : !change.empty() && viewer.knows_all(record.teams);
    if (!is_ours) entry.command = entry.reason = "?";
    if (!is_ours && is_by_lead) entry.user = "?";
    if (change.empty()) {
        std::erase_if(record.teams, std::not_fn(is_known));
        return;
    }
    auto [teams, nodes] =
        subject_of({viewer.own_part_of(change.removed), viewer.own_part_of(change.added)});
    record.teams = std::move(teams);
    record.nodes = std::move(nodes);
}

}  // namespace

std::vector<HistoryRecord> find_history(const store::Store& store, const HistoryFilter& filter,
                                        const Viewer& viewer) {
    viewer.scope(filter.team);
    const Inventory inventory = store.seen_nodes();
    auto entries = store.history(filter.period.start);
    std::ranges::reverse(entries);
    std::vector<HistoryRecord> records;
    for (auto& entry : entries) {
        if (entry.time >= filter.period.end) continue;
        const ChangeSet change = store.change(entry.id);
        const Renames renames = store.renames_in(entry.id);
        auto [teams, nodes] =
            change.empty() ? store.recorded_subject(entry.id) : subject_of(change);
        // In the order of the renames, and with the names that they have now.
        const Names renamed = renames.empty() ? Names{} : store.recorded_subject(entry.id).teams;
        teams = sorted_unique(followed_by(std::move(teams), renamed));
        HistoryRecord record{std::move(entry), std::move(teams), std::move(nodes)};
        record.undoes = change_undone_by(record.entry);
        if (viewer.is_limited) {
            hide_others_part(record, change, viewer);
            if (record.teams.empty()) continue;
        }
        if (!passes_filter(record, filter)) continue;
        for (std::size_t i = 0; i < std::min(renames.size(), renamed.size()); ++i) {
            if (viewer.knows(renamed[i])) record.changes.push_back(renames[i].line());
        }
        std::ranges::move(describe_for(viewer, change, inventory, record.entry.time),
                          std::back_inserter(record.changes));
        records.push_back(std::move(record));
        if (records.size() == filter.limit) break;
    }
    std::ranges::reverse(records);
    return records;
}

output::Json HistoryRecord::json() const {
    return {{"change", entry.id},
            {"time", output::time_or_null(entry.time)},
            {"user", entry.user},
            {"via", output::text_or_null(entry.via)},
            {"command", entry.command},
            {"reason", output::text_or_null(entry.reason)},
            {"teams", teams},
            {"nodes", output::text_or_null(nodes.str())},
            {"changes", changes},
            {"undoes", undoes != 0 ? output::Json(undoes) : output::Json()}};
}

}  // namespace reserve::history
