#include "overview.hpp"

#include "base/choice.hpp"
#include "base/zone.hpp"
#include "config/rack_pattern.hpp"
#include "lists/node_list.hpp"
#include "output/json.hpp"
#include "rules/holders.hpp"
#include "sync/last_sync.hpp"
#include "timetable.hpp"
#include "write/revision.hpp"

namespace reserve::web {

using output::Json;

namespace {

/// An array, not an object: with 10,000 nodes the keys would be most of the document.
Json node_row(const View& view, const Viewer& viewer, const config::RackPattern& racks,
              const access::SiteReservations& native, const Node& node, bool is_seen) {
    const State& state = view.known.state;
    Names types;
    for (const auto& entry : node.traits.gpus) types.push_back(gpu_type_name(entry.first));
    const Booking* booking = holder_of(view.policy, state, node.name, view.time);
    const auto bar = bar_to_reserving(view.policy, state, node.name);
    const char* barred = !bar ? "" : bar == Bar::always_shared ? "always shared" : "retired";
    const Poll* seen = view.slurm.last.get();
    const Time seen_at = seen != nullptr ? seen->time : view.time;
    const access::Availability available = native.availability(node, seen_at);
    const auto if_seen = [&](int count) { return is_seen ? Json(count) : Json(); };
    return Json::array_t{node.name,
                         racks.rack_of(node.name, node.traits.features).value_or(""),
                         join(types, ", "),
                         total(node.traits.gpus),
                         if_seen(node.gpus_used),
                         if_seen(available.gpus_free),
                         node.traits.cpus,
                         if_seen(node.cpus_used),
                         available.state,
                         node.reason,
                         lists::holder_as_shown(viewer, booking),
                         barred,
                         node.is_broken};
}

/// Null where it is unknown or hidden.
const Nodes* live_nodes(const View& view, const Viewer& viewer) {
    return view.slurm.last && !viewer.hidden.nodes ? view.slurm.last->nodes.get() : nullptr;
}

/// Held nodes that Slurm does not show are here too, or the editor would release them unasked.
NodeSet nodes_to_show(const View& view, const Viewer& viewer) {
    const State& state = view.known.state;
    if (viewer.hidden.nodes) return viewer.own_part_of(state).booked_nodes();
    if (const Nodes* live = live_nodes(view, viewer)) return live->names | state.booked_nodes();
    return keys_of(view.known.inventory) | state.booked_nodes();
}

Json node_rows(const View& view, const Viewer& viewer, const access::SiteReservations& native,
               const NodeSet& names) {
    const config::RackPattern racks(view.policy.rack_pattern);
    const Inventory& remembered = view.known.inventory;
    const Nodes* live = live_nodes(view, viewer);
    Json::array_t rows;
    for (const auto& name : names) {
        if (const Node* node = live != nullptr ? live->find(name) : nullptr) {
            rows.push_back(node_row(view, viewer, racks, native, *node, true));
            continue;
        }
        Node unseen;
        unseen.name = name;
        unseen.state = live == nullptr              ? "unknown"
                       : live->names.contains(name) ? "hidden"
                                                    : "removed";
        if (remembered.contains(name)) unseen.traits = remembered.at(name);
        rows.push_back(node_row(view, viewer, racks, native, unseen, false));
    }
    return rows;
}

template <class Value>
Value value_for(const std::map<std::string, Value>& by_team, const std::string& team) {
    return by_team.contains(team) ? by_team.at(team) : Value{};
}

/// With the accounts or groups that could be given nodes.
Json team_rows(const View& view, const Viewer& viewer, const write::Revisions& revisions) {
    constexpr std::size_t most_members = 50;
    const State& state = view.known.state;
    const Poll *seen = view.slurm.last.get(), *present = view.present();
    auto teams = view.team_nodes();
    if (seen != nullptr) {
        const access::Rosters& rosters = *seen->rosters;
        for (const auto& entry : seen->teams_are_accounts ? rosters.accounts : rosters.groups) {
            if (viewer.knows(entry.first)) teams.try_emplace(entry.first);
        }
    }
    std::erase_if(teams, [&](const auto& entry) { return !viewer.sees_holder(entry.first); });
    Json::array_t rows;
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
        rows.push_back(
            {{"name", name},
             {"revision", is_known ? revisions.of(name) : ""},
             {"nodes", held.nodes.str()},
             {"node_count", held.nodes.size()},
             {"gpus", held.gpus},
             {"gpus_used", shows_use ? Json(gpus.team) : Json()},
             {"gpus_used_by_others", gpus.others},
             {"waiting", shows_use ? Json(value_for(present->activity.waiting, name)) : Json()},
             {"accounts", team.accounts},
             {"groups", team.groups},
             {"users", team.users},
             {"members", members},
             {"member_count", seen != nullptr ? Json(member_count) : Json()},
             {"members_hidden", !shows_roster},
             {"leads", team.leads},
             {"overflow", team.overflow},
             {"node_access", team.node_access ? spelling(*team.node_access) : "default"},
             {"has_settings", state.teams.contains(name)},
             {"manifest", team.source}});
    }
    return rows;
}

}  // namespace

Json overview(const View& view, const Site& site) {
    const Viewer& viewer = site.viewer();
    const write::Revisions revisions(view.known.state, view.last_change, view.time);
    const Poll *seen = view.slurm.last.get(), *present = view.present();
    Json fields{
        {"default_policy", spelling(view.policy.default_policy)},
        {"mode", spelling(view.policy.mode)},
        {"always_shared", view.policy.always_shared.str()},
        {"policy_file", site.policy_path()},
        {"policy_trouble", view.policy_trouble},
        {"slurm_trouble", view.slurm.trouble},
        {"slurm_last_seen", seen && !present ? output::time_or_null(seen->time) : Json()},
        {"teams_from", !seen ? Json() : Json(seen->teams_are_accounts ? "account" : "group")},
        {"waiting", present && !viewer.hidden.jobs ? Json(present->activity.all_waiting) : Json()},
        {"is_limited", viewer.is_limited},
        {"hides_teams", viewer.hidden.reservations},
        {"hides_nodes", viewer.hidden.nodes},
        {"leads", viewer.leads},
        {"last_change", view.last_change},
        {"last_sync", sync::last_sync(view.policy.database).changed_seconds},
        {"node_access", spelling(view.policy.node_access)},
        {"server_offset", wall_clock(view.time).tm_gmtoff},
        {"new_team_revision", revisions.of("")}};
    fields["teams"] = team_rows(view, viewer, revisions);
    const NodeSet nodes = nodes_to_show(view, viewer);
    const access::SiteReservations native =
        viewer.hidden.nodes ? access::SiteReservations{} : view.site_reservations(site);
    fields["nodes"] = node_rows(view, viewer, native, nodes);
    fields.update(timetable(view, viewer, native, nodes));
    return fields;
}

}  // namespace reserve::web
