#include "history/change_text.hpp"

#include <fmt/format.h>

#include "base/choice.hpp"

namespace reserve::history {
namespace {

void describe_teams(Names& lines, const ChangeSet& change) {
    for (const auto& entry : change.removed.teams) {
        if (!change.added.teams.contains(entry.first)) lines.push_back("- team " + entry.first);
    }
    for (const auto& [name, team] : change.added.teams) {
        const auto old = change.removed.teams.find(name);
        lines.push_back(old == change.removed.teams.end()
                            ? fmt::format("+ team {}: {}", name, describe(team))
                            : fmt::format("~ team {}: {} (was: {})", name, describe(team),
                                          describe(old->second)));
    }
}

void describe_bookings(Names& lines, char sign, const State& state, const Inventory& inventory,
                       Time now) {
    for (const FoldedGroup& group : fold_bookings(state, now, Grouping::by_terms)) {
        const Booking& terms = group.terms;
        const std::string gpus = reserve::describe(gpus_of(group.nodes, inventory));
        std::string extras;
        for (const auto& each : describe_extras(group)) extras += ", " + each;
        lines.push_back(fmt::format("{} {} {}{}{}{}{}{}", sign, terms.team, group.nodes.brief(),
                                    gpus.empty() ? "" : " (" + gpus + ")",
                                    describe(terms.window, now), extras,
                                    terms.lend ? "" : ", not lent",
                                    terms.reason.empty() ? "" : ", " + quote(terms.reason)));
    }
}

std::string describe_setting(const NodeSetting& old, const NodeSetting& now) {
    Names parts;
    if (old.weight != now.weight) {
        parts.push_back(now.weight ? fmt::format("weight {}", *now.weight) : "weight cleared");
    }
    for (const auto& feature : now.features) {
        if (!contains(old.features, feature)) parts.push_back("feature " + feature + " added");
    }
    for (const auto& feature : old.features) {
        if (!contains(now.features, feature)) parts.push_back("feature " + feature + " removed");
    }
    if (old.retired != now.retired)
        parts.emplace_back(now.retired ? "retired" : "no longer retired");
    return join(parts, ", ");
}

void describe_settings(Names& lines, const ChangeSet& change) {
    std::map<std::string, Names> alike;
    for (const State* half : {&change.removed, &change.added}) {
        for (const auto& [node, setting] : half->settings) {
            alike[describe_setting(change.removed.setting(node), change.added.setting(node))]
                .push_back(node);
        }
    }
    for (const auto& [what, nodes] : alike) {
        lines.push_back(fmt::format("~ {} {}", NodeSet(nodes).brief(), what));
    }
}

}  // namespace

std::string describe(const Team& team) {
    Names parts;
    if (!team.accounts.empty()) parts.push_back("accounts " + join(team.accounts));
    if (!team.groups.empty()) parts.push_back("groups " + join(team.groups));
    if (!team.users.empty()) parts.push_back("users " + join(team.users));
    if (parts.empty()) parts.emplace_back("the account or group of its name");
    if (!team.leads.empty()) parts.push_back("leads " + join(team.leads));
    if (team.overflow) parts.emplace_back(*team.overflow ? "overflow" : "no overflow");
    if (team.own_qos)
        parts.push_back(team.own_qos->empty() ? "no own QOS" : "own QOS " + *team.own_qos);
    if (team.node_access) parts.push_back("node access " + spelling(*team.node_access));
    if (!team.source.empty()) parts.push_back("from " + team.source);
    return join(parts, "; ");
}

Names describe_extras(const FoldedGroup& group) {
    const Booking& terms = group.terms;
    Names parts;
    if (group.times > 1) {
        const Repeat repeat = group.origin.repeat();
        parts.push_back(fmt::format("{}{}, the last from {}{}",
                                    repeat == Repeat::never ? "" : repeat_name(repeat) + ", ",
                                    count_of(group.times - 1, "more time"),
                                    format_local(group.last.start), describe(group.last, forever)));
    }
    if (terms.kind == HoldingKind::loan) parts.push_back("on loan from " + group.origin.taken_from);
    if (terms.kind == HoldingKind::stand_in)
        parts.push_back("stands in for " + group.origin.stands_in_for);
    if (terms.flags.extra) parts.emplace_back("extra");
    if (terms.flags.max_time != forever)
        parts.push_back("jobs of up to " + format_duration(terms.flags.max_time));
    if (terms.flags.drain == false) parts.emplace_back("no drain");
    if (group.will_requeue) parts.emplace_back("requeues at its start");
    if (terms.flags.replace_down) parts.emplace_back("gets stand-ins");
    if (terms.flags.keep_idle > 0)
        parts.push_back(fmt::format("keeps {} idle", terms.flags.keep_idle));
    return parts;
}

Names describe(const ChangeSet& change, const Inventory& inventory, Time now) {
    Names lines;
    describe_teams(lines, change);
    describe_bookings(lines, '-', change.removed, inventory, now);
    describe_bookings(lines, '+', change.added, inventory, now);
    describe_settings(lines, change);
    return lines;
}

Names describe_for(const Viewer& viewer, const ChangeSet& change, const Inventory& inventory,
                   Time now) {
    if (!viewer.is_limited) return describe(change, inventory, now);
    return describe({viewer.own_part_of(change.removed), viewer.own_part_of(change.added)},
                    inventory, now);
}

GpuCounts gpus_of(const NodeSet& nodes, const Inventory& inventory) {
    GpuCounts counts;
    NodeCursor traits(inventory);
    for (const auto& node : nodes) {
        const NodeTraits* found = traits.find(node);
        if (found == nullptr) continue;
        for (const auto& [type, count] : found->gpus) counts[type] += count;
    }
    return counts;
}

}  // namespace reserve::history
