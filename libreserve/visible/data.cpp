#include "visible/data.hpp"

#include "history/events.hpp"
#include "model/names.hpp"
#include "site/catalog.hpp"

namespace reserve::visible {

const KnownState& Data::known() const {
    if (known_ == nullptr) known_ = &read_here_.emplace(read_known_state(site_));
    return *known_;
}

const State& Data::state_with_holders() const {
    if (const auto& trouble = known().trouble; trouble && !knows_holders())
        throw out_of_reach(site_, *trouble);
    return known().state;
}

store::Store Data::open_store() const try {
    return site_.open_store(store::Connection::Use::read);
} catch (const Error& error) {
    // A limited viewer is answered by the server, so the advice to ask the server would be wrong.
    if (viewer().is_limited) throw;
    throw out_of_reach(site_, error);
}

std::string Data::team_named(const std::string& typed) const {
    if (viewer().hidden.reservations) return viewer().own_team(typed);
    const State& whole = state_with_holders();
    // In another letter case it may be the name of another Unix group, which the catalog can tell.
    if (const auto found = find_team(whole, typed); found == typed || !is_from_database())
        return found.value_or(typed);
    return Catalog(site_).team(typed, whole);
}

State Data::state() const {
    return viewer().visible_part_of(state_with_holders());
}

std::map<std::string, TeamData> Data::teams() const {
    const State& whole = state_with_holders();
    std::map<std::string, TeamData> teams;
    for (auto& [name, nodes] : nodes_by_holder(policy(), whole, now())) {
        if (viewer().sees_holder(name))
            teams[name] = {viewer().visible_part_of(name, whole.team(name)), std::move(nodes)};
    }
    return teams;
}

std::string Data::holder(const std::string& node) const {
    const Booking* booking = holder_of(policy(), known().state, node, now());
    if (booking == nullptr) return "";
    return viewer().sees_holder(booking->team) ? booking->team : std::string(hidden_holder);
}

Names Data::holders(const std::string& node, const Window& window) const {
    Names teams;
    if (policy().always_shared.contains(node)) return teams;
    for (const Booking& each : known().state.bookings_of(node)) {
        if (!each.window.overlaps(window)) continue;
        const std::string name =
            viewer().sees_holder(each.team) ? each.team : std::string(hidden_holder);
        if (!contains(teams, name)) teams.push_back(name);
    }
    return teams;
}

std::optional<std::map<std::string, Names>> Data::coordinators() const try {
    std::map<std::string, Names> by_team;
    if (!is_from_database() || (polled_ && !polled_->nodes)) return std::nullopt;
    if (!site_.accounting()) return by_team;
    site_.controller();  // throws at once if it has not answered before
    const auto coordinators = site_.cache().coordinators_of("");
    std::map<std::string, Names> by_account;
    for (const auto& [uid, accounts] : *coordinators) {
        for (const auto& account : accounts) by_account[account].push_back(site_.name_of(uid));
    }
    if (by_account.empty()) return by_team;
    const State& whole = known().state;
    for (const auto& team : whole.team_names()) {
        if (!has_details_of(team)) continue;
        Names users;
        for (const auto& account :
             members_of(team, whole.team(team), site_.teams_are_accounts()).accounts) {
            for (const auto& above : site_.accounts().with_ancestors(lower(account)))
                users = followed_by(std::move(users), by_account[above]);
        }
        by_team[team] = sorted_unique(std::move(users));
    }
    return by_team;
} catch (const Error&) {
    return std::nullopt;
}

std::optional<Bar> Data::bar_to_reserving(const std::string& node) const {
    return reserve::bar_to_reserving(policy(), known().state, node);
}

std::optional<sync::WeightSource> Data::weight_source(const std::string& node) const {
    if (!is_from_database()) return std::nullopt;
    return sync::weight_source(policy(), known().state, node);
}

NodeSet Data::node_names() const {
    const State& whole = known().state;
    if (viewer().hidden.nodes) return viewer().own_part_of(whole).booked_nodes();
    const auto live = polled_ ? polled_->nodes : site_.view().nodes();
    return (live ? live->names : keys_of(inventory())) | whole.booked_nodes();
}

std::shared_ptr<const Nodes> Data::nodes(const Names& wanted) const {
    viewer().require_nodes();
    auto whole = polled_ ? polled_->nodes : site_.view().nodes_including(wanted);
    if (!whole || !viewer().hidden.reservations) return whole;
    // sync gives each held node a feature that names its holder.
    auto cut = std::make_shared<Nodes>(*whole);
    for (Node& node : cut->visible) {
        if (holder(node.name) != hidden_holder) continue;
        std::erase_if(node.traits.features, is_holder_feature);
        std::erase_if(node.active_features, is_holder_feature);
    }
    return cut;
}

std::optional<access::BrokenNodes> Data::broken_nodes() const try {
    if (viewer().hidden.nodes || (polled_ && !polled_->nodes)) return std::nullopt;
    if (polled_) return access::broken_among(*polled_->nodes);
    access::BrokenNodes broken;
    if (known().state.bookings.empty()) return broken;
    if (!is_from_database() || !steering::monitor_is_running(policy()))
        return access::lost_to_their_teams(site_, known().state);
    // The watcher keeps them in the database, so slurmctld need not be asked, or even be up.
    for (const auto& [node, outage] : open_store().outages()) {
        if (outage.out_since != 0) broken[node] = outage.state;
    }
    return broken;
} catch (const Error&) {
    return std::nullopt;
}

access::SiteReservations Data::slurm_reservations() const {
    if (viewer().hidden.nodes || (polled_ && !polled_->nodes)) return {};
    if (!polled_) return access::SiteReservations::read(site_, known());
    access::SiteReservations all = polled_->reservations;
    if (viewer().hidden.reservations) all.allow_for_private_data(site_, known(), *polled_->nodes);
    return all;
}

std::vector<history::HistoryRecord> Data::history(const history::HistoryFilter& filter) const {
    return history::find_history(open_store(), filter, viewer());
}

Events Data::events(const store::EventFilter& filter) const {
    return history::find_events(open_store(), filter, viewer());
}

usage::UsageReport Data::report(usage::ReportQuery query) const {
    query.among = viewer().scope(query.team);
    query.hides_accounts = viewer().is_limited && (viewer().hidden.accounts ||
                                                   viewer().hidden.jobs || viewer().hidden.usage);
    open_store();  // usage_report opens it too, but this has the better error for a user
    return usage::usage_report(policy(), query, now());
}

void Data::check_past_names(const std::string& team, const NodeSet& nodes) const {
    // A user is refused any team but their own, and must not learn which nodes others have had.
    const bool asks_history = !viewer().is_limited;
    if (asks_history && !team.empty() && history({.team = team, .limit = 1}).empty())
        Catalog(site_).team(team, open_store().state());
    if (!nodes.empty() && (!asks_history || history({.nodes = nodes, .limit = 1}).empty()))
        Catalog(site_).check_nodes(nodes);
}

why::Answer Data::explain_job(const std::string& typed_id) const {
    return why::explain_job(site_, known(), typed_id);
}

why::Answer Data::explain_user(const std::string& user) const {
    return why::explain_user(site_, known(), user);
}

}  // namespace reserve::visible
