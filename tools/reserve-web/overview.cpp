#include "overview.hpp"

#include "base/choice.hpp"
#include "config/rack_pattern.hpp"
#include "ops/show/change_text.hpp"
#include "ops/show/node_list.hpp"
#include "ops/write/revision.hpp"
#include "rules/holders.hpp"

namespace reserve::web {
namespace {

/// An array, not an object: with 10,000 nodes the keys would be most of the document.
Json node_row(const View& view, const Viewer& viewer, const RackPattern& racks,
              const SiteReservations& native, const Node& node) {
    const State& state = view.known.state;
    Names types;
    for (const auto& entry : node.traits.gpus) {
        types.push_back(entry.first.empty() ? "gpu" : entry.first);
    }
    const Booking* booking = holder_of(view.policy, state, node.name, view.time);
    const auto bar = bar_to_reserving(view.policy, state, node.name);
    const char* barred = !bar ? "" : bar == Bar::always_shared ? "always shared" : "retired";
    const Poll* seen = view.slurm.last.get();
    const Time seen_at = seen != nullptr ? seen->time : view.time;
    const Availability available = native.availability(node, seen_at);
    return Json::Array{node.name,
                       racks.rack_of(node.name, node.traits.features).value_or(""),
                       join(types, ", "),
                       total(node.traits.gpus),
                       node.gpus_used,
                       available.gpus_free,
                       node.traits.cpus,
                       node.cpus_used,
                       available.state,
                       node.reason,
                       holder_as_shown(viewer, booking),
                       barred,
                       native.summary(node.name, seen_at)};
}

/// Held nodes that Slurm does not show are here too, or the editor would release them unasked.
Json node_rows(const View& view, const Site& site) {
    const Viewer& viewer = site.viewer();
    const SiteReservations native =
        viewer.hidden.nodes ? SiteReservations{} : view.site_reservations(site);
    const RackPattern racks(view.policy.rack_pattern);
    const Inventory& remembered = view.known.inventory;
    const Nodes* live =
        view.slurm.last && !viewer.hidden.nodes ? view.slurm.last->nodes.get() : nullptr;
    Names known = live != nullptr ? live->names.names() : Names{};
    if (live == nullptr) {
        for (const auto& entry : remembered) known.push_back(entry.first);
    }
    Json::Array rows;
    const State& state = view.known.state;
    for (const auto& name : viewer.hidden.nodes
                                ? viewer.own_part_of(state).booked_nodes()
                                : NodeSet(std::move(known)) | state.booked_nodes()) {
        if (const Node* node = live != nullptr ? live->find(name) : nullptr) {
            rows.push_back(node_row(view, viewer, racks, native, *node));
            continue;
        }
        Node unseen;
        unseen.name = name;
        unseen.state = live == nullptr              ? "unknown"
                       : live->names.contains(name) ? "hidden"
                                                    : "removed";
        if (remembered.contains(name)) unseen.traits = remembered.at(name);
        rows.push_back(node_row(view, viewer, racks, native, unseen));
    }
    return rows;
}

template <class Value>
Value value_for(const std::map<std::string, Value>& by_team, const std::string& team) {
    return by_team.contains(team) ? by_team.at(team) : Value{};
}

std::map<std::string, Json::Array> reservations_by_team(const View& view, const Viewer& viewer) {
    std::map<std::string, Json::Array> result;
    for (const FoldedGroup& group :
         fold_bookings(view.known.state, view.time, Grouping::by_terms)) {
        const Booking& terms = group.terms;
        result[terms.team].emplace_back(
            Json::Object{{"nodes", group.nodes.str()},
                         {"start", Json::time(terms.window.start)},
                         {"end", Json::time(terms.window.end)},
                         {"active", terms.window.contains(view.time)},
                         {"lend", terms.lend},
                         {"reason", viewer.knows(terms.team) ? terms.reason : ""},
                         {"notes", describe_extras(group)}});
    }
    return result;
}

/// With the accounts or groups that could be given nodes.
Json team_rows(const View& view, const Viewer& viewer, const Revisions& revisions) {
    constexpr std::size_t most_members = 50;
    const State& state = view.known.state;
    const Poll *seen = view.slurm.last.get(), *present = view.present();
    auto teams = view.team_nodes();
    if (seen != nullptr) {
        const Rosters& rosters = *seen->rosters;
        for (const auto& entry : seen->teams_are_accounts ? rosters.accounts : rosters.groups) {
            if (viewer.knows(entry.first)) teams.try_emplace(entry.first);
        }
    }
    std::erase_if(teams, [&](const auto& entry) { return !viewer.sees_holder(entry.first); });
    const auto reservations = reservations_by_team(view, viewer);
    Json::Array rows;
    for (const auto& [name, held] : teams) {
        const Team& settings = state.team(name);
        const bool is_known = viewer.knows(name), is_led = contains(viewer.leads, name);
        const Team team =
            is_known ? settings
                     : Team{.overflow = settings.overflow, .node_access = settings.node_access};
        const bool shows_roster = is_known && (is_led || !viewer.hidden.accounts);
        const bool shows_use = present != nullptr && (is_known || !viewer.hidden.jobs);
        Names members = seen && shows_roster
                            ? seen->rosters->users_of(name, team, seen->teams_are_accounts)
                            : team.users;
        const std::size_t member_count = members.size();
        members.resize(std::min(member_count, most_members));
        const Shares gpus = shows_use ? value_for(present->activity.gpus, name) : Shares{};
        rows.emplace_back(Json::Object{
            {"name", name},
            {"revision", is_known ? revisions.of(name) : ""},
            {"nodes", held.nodes.str()},
            {"node_count", held.nodes.size()},
            {"gpus", held.gpus},
            {"gpus_used", shows_use ? Json(gpus.team) : Json()},
            {"gpus_used_by_others", gpus.others},
            {"waiting", shows_use ? Json(value_for(present->activity.waiting, name)) : Json()},
            {"reservations", value_for(reservations, name)},
            {"accounts", team.accounts},
            {"groups", team.groups},
            {"users", team.users},
            {"members", members},
            {"member_count", member_count},
            {"members_hidden", !shows_roster},
            {"leads", team.leads},
            {"overflow", team.overflow},
            {"node_access", spelling(team.node_access.value_or(view.policy.node_access))},
            {"manifest", team.source}});
    }
    return rows;
}

}  // namespace

Json::Object overview(const View& view, const Site& site) {
    const Viewer& viewer = site.viewer();
    const Revisions revisions(view.known.state, view.last_change, view.time);
    const Poll *seen = view.slurm.last.get(), *present = view.present();
    Json::Object fields{
        {"default_policy", spelling(view.policy.default_policy)},
        {"mode", spelling(view.policy.mode)},
        {"always_shared", view.policy.always_shared.str()},
        {"policy_file", site.policy_path()},
        {"policy_trouble", view.policy_trouble},
        {"slurm_trouble", view.slurm.trouble},
        {"slurm_last_seen", seen && !present ? Json::time(seen->time) : Json()},
        {"teams_from", !seen ? Json() : Json(seen->teams_are_accounts ? "account" : "group")},
        {"waiting", present && !viewer.hidden.jobs ? Json(present->activity.all_waiting) : Json()},
        {"is_limited", viewer.is_limited},
        {"hides_teams", viewer.hidden.reservations},
        {"hides_nodes", viewer.hidden.nodes},
        {"leads", viewer.leads},
        {"last_change", view.last_change},
        {"new_team_revision", revisions.of("")}};
    fields.emplace_back("teams", team_rows(view, viewer, revisions));
    fields.emplace_back("nodes", node_rows(view, site));
    return fields;
}

}  // namespace reserve::web
