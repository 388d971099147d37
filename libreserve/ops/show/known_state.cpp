#include "ops/show/known_state.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/choice.hpp"
#include "base/file_stamp.hpp"
#include "model/names.hpp"
#include "ops/show/change_text.hpp"
#include "ops/site/catalog.hpp"
#include "rules/holders.hpp"

namespace reserve {
namespace {

void read_holder_features(KnownState& known, const Nodes& nodes) {
    constexpr std::string_view prefix = "team-";
    for (const Node& node : nodes.visible) {
        const auto feature = std::ranges::find_if(node.traits.features, is_holder_feature);
        if (feature == node.traits.features.end()) continue;
        known.source = KnownState::Source::features;
        if (!feature->starts_with(prefix)) continue;
        known.state.add_booking(node.name, {feature->substr(prefix.size())});
        known.inventory[node.name] = node.traits;
    }
}

}  // namespace

KnownState read_known_state(Site& site) {
    KnownState known;
    try {
        const Store store = site.open_store(Connection::Use::read);
        known.state = store.state();
        known.state.drop_expired(site.now());
        known.inventory = store.seen_nodes();
        return known;
    } catch (const Error& error) {
        // To an administrator, a database that is there but broken is the answer.
        if (FileStamp::of(site.policy().database).inode != 0 && site.is_administrator()) throw;
        known = {.source = KnownState::Source::nowhere, .trouble = error};
    }
    // A missing policy file means the defaults only on the machine that has the database.
    known.policy_is_known = known.trouble->kind() == ErrorKind::not_permitted ||
                            FileStamp::of(site.policy_path()).inode != 0;
    read_holder_features(known, *site.cluster().nodes());
    return known;
}

std::optional<std::string> KnownState::caveat() const {
    if (source == Source::database) return std::nullopt;
    if (source == Source::nowhere) {
        return "cannot tell who holds which nodes: the database is out of reach from here, and "
               "sync has not marked the nodes";
    }
    return "the database is out of reach from here, so this comes from the nodes' features: "
           "times, reasons, team settings and the sources of weights are unknown";
}

std::string KnownState::team(Site& site, const std::string& typed) const {
    if (auto known = find_team(state, typed)) return *known;
    if (source == Source::nowhere) throw Error(*trouble);
    return source == Source::database ? Catalog(site).team(typed, state) : typed;
}

ReservationList::ReservationList(Site& site, const KnownState& known, const std::string& team)
    : policy_(site.policy()),
      known_(known),
      now_(site.now()),
      lines_(group_bookings(known.state, now_, Grouping::by_reservation)) {
    std::erase_if(
        lines_, [&](const BookingGroup& each) { return !team.empty() && each.terms.team != team; });
}

Table ReservationList::table(bool for_scripts) const {
    Table table{{"TEAM", "NODES", "GPUS", "START", "END", "LEND", "REASON", "ID"}};
    for (const auto& [terms, nodes] : lines_) {
        auto& row = table.rows.emplace_back(
            Names{terms.team, nodes.str(), describe(gpus_of(nodes, known_.inventory))});
        if (known_.source == KnownState::Source::database) {
            row.insert(
                row.end(),
                {format_local(terms.window.start),
                 terms.window.end == forever ? "" : format_local(terms.window.end),
                 terms.lend ? "yes" : "no", terms.reason, std::to_string(terms.reservation)});
        }
        row.resize(table.header.size(), "?");
    }
    if (for_scripts) return table;
    const auto swap_last_two = [](Names& row) { std::swap(row.back(), row.at(row.size() - 2)); };
    swap_last_two(table.header);
    std::ranges::for_each(table.rows, swap_last_two);
    return table;
}

Json::Object ReservationList::json() const {
    const bool whole = known_.source == KnownState::Source::database;
    const auto of_policy = [&](const Json& value) {
        return known_.policy_is_known ? value : Json();
    };
    Json::Array rows;
    for (const auto& [terms, nodes] : lines_) {
        rows.emplace_back(Json::Object{{"id", whole ? Json(terms.reservation) : Json()},
                                       {"team", terms.team},
                                       {"nodes", nodes.str()},
                                       {"start", Json::time(terms.window.start)},
                                       {"end", Json::time(terms.window.end)},
                                       {"reason", Json::text_or_null(terms.reason)},
                                       {"lend", whole ? Json(terms.lend) : Json()},
                                       {"active", terms.window.contains(now_)},
                                       {"gpus", total(gpus_of(nodes, known_.inventory))}});
    }
    return {{"default_policy", of_policy(spelling(policy_.default_policy))},
            {"mode", of_policy(spelling(policy_.mode))},
            {"always_shared", Json::text_or_null(policy_.always_shared.str())},
            {"source", whole ? "database" : "features"},
            {"reservations", std::move(rows)}};
}

Names ReservationList::footer() const {
    if (!known_.policy_is_known) return {"", "Unreserved nodes: the policy is unknown from here."};
    Names lines{
        "", policy_.default_policy == DefaultPolicy::shared
                ? "Unreserved nodes: shared by the teams that hold none (default_policy: shared)."
                : "Unreserved nodes: blocked; teams that hold none are refused (default_policy: "
                  "deny)."};
    if (!policy_.always_shared.empty()) {
        lines.push_back("Always shared: " + policy_.always_shared.brief() + ".");
    }
    if (const NodeSet idle = known_.state.booked_nodes() & policy_.always_shared; !idle.empty()) {
        lines.push_back(
            fmt::format("So nobody holds {}, though it is listed above.", idle.brief()));
    }
    if (policy_.mode != Mode::enforce) {
        lines.push_back(
            fmt::format("None of this is enforced (mode: {}).", spelling(policy_.mode)));
    }
    return lines;
}

Table team_table(const Policy& policy, const State& state, Time now) {
    Table table{{"TEAM", "NODES", "ACCOUNTS", "GROUPS", "USERS", "OVERFLOW", "NODE_ACCESS"}};
    for (const auto& [name, nodes] : nodes_by_holder(policy, state, now)) {
        const Team& team = state.team(name);
        table.rows.push_back({name, nodes.str(), join(team.accounts), join(team.groups),
                              join(team.users), team.overflow ? "yes" : "no",
                              team.node_access ? spelling(*team.node_access) : ""});
    }
    return table;
}

Json teams_json(const Policy& policy, const State& state, Time now) {
    Json::Array rows;
    for (const auto& [name, nodes] : nodes_by_holder(policy, state, now)) {
        const Team& team = state.team(name);
        rows.emplace_back(Json::Object{
            {"name", name},
            {"nodes", Json::text_or_null(nodes.str())},
            {"accounts", team.accounts},
            {"groups", team.groups},
            {"users", team.users},
            {"overflow", team.overflow},
            {"node_access", team.node_access ? Json(spelling(*team.node_access)) : Json()}});
    }
    return rows;
}

}  // namespace reserve
