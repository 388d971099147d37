#include "site/viewer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rules/holders.hpp"
#include "site/site.hpp"

namespace reserve::inline site {
namespace {

Viewer::Hidden hidden_by_slurm(const Site& site) {
    if (site.controller_answers() || site.slurm_conf() == nullptr) {
        const Controller& settings = site.controller();
        return {settings.hides_jobs,     settings.hides_reservations, settings.hides_nodes,
                settings.hides_accounts, settings.hides_usage,        settings.hides_by_label};
    }
    const std::string setting = lower(site.slurm_conf()->value("PrivateData"));
    const auto names = [&](const char* word) {
        return setting.find(word) != std::string::npos || setting.find("all") != std::string::npos;
    };
    return {names("job"), names("reservation"), names("node"), names("user") || names("usage"),
            names("usage")};
}

void add_accounts(Viewer& viewer, const Site& site, const config::UnixUser& user) try {
    site.controller();  // throws at once if it has not answered before
    const auto shared_accounts = site.cache().accounts_of(user.name);
    const Accounts& accounts = *shared_accounts;
    Names& own = viewer.identity.accounts;
    for (auto [each, last] = accounts.of_user.equal_range(user.uid); each != last; ++each)
        own = followed_by(std::move(own), accounts.with_ancestors(each->second.account));

    const auto coordinators = site.cache().coordinators_of(user.name);
    if (!coordinators->contains(user.uid)) return;
    const Names& named = coordinators->at(user.uid);
    for (const auto& account : accounts.names()) {
        if (share_a_name(accounts.with_ancestors(account), named))
            viewer.coordinates.push_back(account);
    }
} catch (const Error& error) {
    viewer.accounts_error = error;
}

}  // namespace

Viewer Viewer::of(const Site& site, const std::string& name,
                  const std::optional<config::UnixUser>& user, const State& state) {
    Viewer viewer{.identity = {name},
                  .teams_are_accounts = site.teams_are_accounts(),
                  .hidden = hidden_by_slurm(site)};
    if (user) {
        viewer.uid = user->uid;
        viewer.identity = {.user = user->name, .groups = site.machine().users.groups_of(*user)};
        if (site.accounting()) add_accounts(viewer, site, *user);
    }
    viewer.find_teams(state);
    return viewer;
}

void Viewer::find_teams(const State& state) {
    // A team that has released everything is no longer in the state, but still has a history.
    Names candidates = state.team_names();
    for (const auto& name :
         teams_are_accounts ? followed_by(identity.accounts, coordinates) : identity.groups) {
        const auto is_same = [&](const auto& each) { return equal_ignoring_case(each, name); };
        if (std::ranges::none_of(candidates, is_same)) candidates.push_back(name);
    }
    teams = leads = {};
    if (!uid) return;
    for (const auto& name : sorted_unique(std::move(candidates))) {
        const Team& team = state.team(name);
        const Members members = members_of(name, team, teams_are_accounts);
        const bool is_lead =
            contains(team.leads, identity.user) || share_a_name(members.accounts, coordinates);
        if (is_lead) leads.push_back(name);
        if (is_lead || contains(members.users, identity.user) ||
            share_a_name(members.accounts, identity.accounts) ||
            share_a_name(members.groups, identity.groups))
            teams.push_back(name);
    }
}

bool Viewer::slurm_shows(const Job& job) const {
    return !hidden.jobs || job.uid == uid ||
           (!hidden.by_label && contains(coordinates, lower(job.account)));
}

Limits Viewer::visible_part_of(Limits limits) const {
    std::erase_if(limits.associations, [&](const Limits::OfAssociation& each) {
        return hidden.usage && !equal_ignoring_case(each.user, identity.user) &&
               !contains(coordinates, each.account);
    });
    return limits;
}

Team Viewer::visible_part_of(const std::string& name, const Team& team) const {
    return knows(name) ? team
                       : Team{.overflow = team.overflow,
                              .node_access = team.node_access,
                              .own_qos = team.own_qos};
}

State Viewer::visible_part_of(const State& state) const {
    if (!is_limited) return state;
    // Built up from what may be shown, so that a field that is added to State starts out hidden.
    State part{.expired_by = state.expired_by};
    for (const auto& [name, team] : state.teams) {
        if (sees_holder(name)) part.teams[name] = visible_part_of(name, team);
    }
    for (const auto& [id, whole] : state.reservations) {
        if (hidden.reservations && !is_party_to(whole, whole.origin.taken_from)) continue;
        Reservation& each = part.reservations[id] = whole;
        if (each.kind != HoldingKind::loan && !sees_holder(each.origin.taken_from))
            each.origin.taken_from.clear();
        if (knows(each.team)) continue;
        each.reason = each.source = "";
        each.origin.pick.reset();  // its terms repeat the reason
    }
    for (const auto& [node, bookings] : state.bookings) {
        std::vector<Booking> kept;
        for (const Booking& whole : bookings) {
            if (hidden.reservations && !is_party_to(whole, whole.lender)) continue;
            Booking& each = kept.emplace_back(whole);
            if (!knows(each.team)) each.reason = each.source = "";
        }
        if (!kept.empty()) part.bookings.emplace_hint(part.bookings.end(), node, std::move(kept));
    }
    return part;
}

State Viewer::own_part_of(const State& state) const {
    State part;
    for (const auto& entry : state.teams) {
        if (knows(entry.first)) part.teams.insert(entry);
    }
    for (const auto& [node, list] : state.bookings) {
        for (Booking booking : list) {
            const auto found = state.reservations.find(booking.reservation);
            const bool is_stored = found != state.reservations.end();
            if (!is_party_to(booking, is_stored ? found->second.origin.taken_from : "")) continue;
            if (!knows(booking.team)) booking.reason.clear();
            if (is_stored) part.reservations.insert(*found).first->second.reason = booking.reason;
            part.add_booking(node, std::move(booking));
        }
    }
    return part;
}

std::string Viewer::own_team(const std::string& typed) const {
    if (!is_limited || typed.empty()) return typed;
    for (const auto& name : teams) {
        if (equal_ignoring_case(name, typed)) return name;
    }
    if (accounts_error) {
        throw Error(accounts_error->kind(),
                    fmt::format("cannot tell whether {} is in team {}: {}", identity.user,
                                quote(typed), accounts_error->what()),
                    accounts_error->hint());
    }
    throw Error(ErrorKind::not_permitted,
                fmt::format("only the members of a team see this, and {} is not in {}",
                            identity.user, quote(typed)),
                "See your teams: reservectl team list");
}

std::optional<Names> Viewer::scope(const std::string& typed) const {
    if (!is_limited) return std::nullopt;
    if (typed.empty()) require_teams();
    return typed.empty() ? teams : Names{own_team(typed)};
}

void Viewer::require_teams() const {
    if (!is_limited || !accounts_error) return;
    throw Error(
        accounts_error->kind(),
        fmt::format("cannot tell which teams {} is in: {}", identity.user, accounts_error->what()),
        accounts_error->hint());
}

void Viewer::require_nodes() const {
    if (hidden.nodes)
        throw Error(ErrorKind::not_permitted, "this needs the state of the nodes",
                    "PrivateData in slurm.conf hides this.");
}

}  // namespace reserve::inline site
