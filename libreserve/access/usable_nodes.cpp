#include "access/usable_nodes.hpp"

#include <algorithm>
#include <set>

#include "rules/wording.hpp"

#include "access/site_reservations.hpp"
#include "access/slurm_access.hpp"
#include "model/change_set.hpp"
#include "rules/holders.hpp"
#include "steering/coming_nodes.hpp"

namespace reserve::access {
namespace {

using Natives = std::vector<const NativeReservation*>;

/// Submitters whom Slurm and the rules treat alike, so that one stands for all.
struct Cohort {
    Submitter one;
    Names teams;     ///< after the change
    Natives barred;  ///< the site's reservations that keep them out
    std::size_t size = 0;
};

/// A partition's nodes, by what decides who may use them.
class NodeKinds {
public:
    NodeKinds(const Snapshot& snapshot, const Partition& partition, const Natives& natives,
              Time moment)
        : snapshot_(snapshot), moment_(moment) {
        for (const auto& node : partition.nodes) {
            if (!snapshot.nodes().contains(node)) continue;
            const Booking* held = snapshot.holder(node, moment);
            const bool is_shared = snapshot.policy().always_shared.contains(node);
            has_unreserved = has_unreserved || (held == nullptr && !is_shared);
            if (held != nullptr && !held->lender.empty()) lenders.insert(held->lender);
            if (held != nullptr) first_end = std::min(first_end, held->window.end);
            const auto native = std::ranges::find_if(
                natives, [&](const auto* each) { return each->nodes.contains(node); });
            Kind& kind = by_holder_[held != nullptr ? held->team : ""][{
                native == natives.end() ? nullptr : *native, is_shared,
                held != nullptr && held->lend, held != nullptr && held->flags.extra}];
            kind.example = node;
            ++kind.count;
        }
    }

    std::size_t usable(const Grant& grant, const Natives& barred) {
        const auto [known, is_new] = counts_.try_emplace({grant, barred}, 0);
        if (!is_new) return known->second;
        const auto add = [&, &count = known->second](const Kinds& kinds) {
            for (const auto& [key, kind] : kinds) {
                if (std::ranges::count(barred, std::get<0>(key)) == 0 &&
                    permits(snapshot_, grant, kind.example, moment_))
                    count += kind.count;
            }
        };
        if (grant.everywhere || grant.borrowing != Borrowing::none) {
            for (const auto& entry : by_holder_) add(entry.second);
        } else {  // a pass over all teams for each would be quadratic
            add(by_holder_[""]);
            for (const auto& team : grant.teams) add(by_holder_[team]);
        }
        return known->second;
    }

    bool has_unreserved = false;
    std::set<std::string> lenders;  ///< the teams that have lent one of these nodes
    Time first_end = forever;       ///< of their bookings

private:
    struct Kind {
        std::string_view example;
        std::size_t count = 0;
    };

    /// By the native reservation that has them, and whether they are always shared, lent and
    /// --extra.
    using Kinds = std::map<std::tuple<const NativeReservation*, bool, bool, bool>, Kind>;

    const Snapshot& snapshot_;
    Time moment_;
    std::map<std::string, Kinds> by_holder_;
    std::map<std::pair<Grant, Natives>, std::size_t> counts_;
};

/// The rows in which a user of these teams is counted. Each has its teams, after a sort key that
/// puts the rows of single teams first and the row for no team last.
std::vector<std::pair<int, Names>> rows_of(const Names& teams) {
    constexpr std::size_t most_rows = 3;
    if (teams.empty()) return {{2, {}}};
    if (teams.size() > most_rows) return {{1, sorted_unique(teams)}};
    std::vector<std::pair<int, Names>> rows;
    for (const auto& team : teams) rows.emplace_back(0, Names{team});
    return rows;
}

class NodeCounter {
public:
    NodeCounter(const SlurmsSetup& setup, const Snapshot& before, const Snapshot& after,
                Time moment)
        : setup_(setup), before_(before), after_(after), moment_(moment) {
        // Ignore maintenance: it is temporary, and would make the counts before and after both
        // zero.
        for (const NativeReservation& each : setup.reservations) {
            if (each.whole_nodes && !has_flag(each, "MAINT") && each.window.contains(moment))
                natives_.push_back(&each);
        }
        for (const Submitter& each : setup.submitters.known) add(each);
        if (!setup.submitters.are_all) add({.qos = {"normal"}});
        imagine_missing_members();
    }

    UsableNodes::OfPartition count(const Partition& partition) const {
        NodeKinds was(before_, partition, natives_, moment_),
            is(after_, partition, natives_, moment_);
        std::map<Time, NodeKinds> later;
        std::map<std::pair<int, Names>, UsableNodes::Row> rows;
        for (const auto& entry : cohorts_) {
            const Cohort& cohort = entry.second;
            if (!admits(partition, cohort.one, setup_.enforcement)) continue;
            const Request request = request_for(partition, cohort.one);
            const Decision decision = decide(after_, request, moment_);
            const auto had = was.usable(decide(before_, request, moment_).grant, cohort.barred),
                       has = is.usable(decision.grant, cohort.barred);
            // A job that needs a node which its team has lent is queued until that is back.
            const bool awaits_loans_end = std::ranges::any_of(
                cohort.teams, [&](const auto& team) { return is.lenders.contains(team); });
            // So is one whose nodes Slurm has reserved for others.
            const bool is_locked_out = had > 0 && has == 0 && !awaits_loans_end &&
                                       is.usable(decision.grant, {}) == 0 &&
                                       !gets_a_node_later(request, partition, later);
            for (const auto& key : rows_of(cohort.teams)) {
                UsableNodes::Row& row = rows[key];
                row.teams = key.second;
                row.before.widen({had, had});
                row.after.widen({has, has});
                row.submitters += cohort.size;
                if (!is_locked_out) continue;
                row.locked_out += cohort.size;
                row.is_denied = decision.verdict == Verdict::reject;
            }
        }
        UsableNodes::OfPartition result{partition.name, partition.is_default, is.has_unreserved};
        for (auto& entry : rows) result.rows.push_back(std::move(entry.second));
        return result;
    }

private:
    /// Whether a job would be queued for that, by rule 11. `kinds` keeps those of each moment.
    bool gets_a_node_later(const Request& request, const Partition& partition,
                           std::map<Time, NodeKinds>& kinds) const {
        constexpr int most_moments = 32;
        const Names teams = after_.teams_of(request.identity);
        Time moment = moment_;
        for (int tried = 0; tried < most_moments && moment != forever; ++tried) {
            NodeKinds& then =
                kinds.try_emplace(moment, after_, partition, Natives{}, moment).first->second;
            const Grant grant = decide(after_, request, moment).grant;
            if (then.usable(grant, {}) > 0) return true;
            const Time next = std::min(after_.next_change(teams, moment),
                                       grant.unreserved ? then.first_end : forever);
            moment = next - moment_ <= steering::longest_wait_for_an_end
                         ? next
                         : after_.next_arrival(teams, moment);
        }
        return false;
    }

    void add(const Submitter& submitter) {
        const Identity& who = submitter.identity;
        Cohort cohort{submitter, after_.teams_of(who)};
        for (const auto* native : natives_) {
            if (!admits_identity(*native, who)) cohort.barred.push_back(native);
        }
        const Key key{{who.accounts,
                       who.groups,
                       submitter.qos,
                       {submitter.partition},
                       before_.teams_of(who),
                       cohort.teams},
                      cohort.barred};
        ++cohorts_.try_emplace(key, std::move(cohort)).first->second.size;
    }

    /// Adds a made-up member to each team that has no known submitter, so that a team whose users
    /// have no accounts yet still gets its rows.
    void imagine_missing_members() {
        std::set<std::string> have_members;
        for (const auto& entry : cohorts_)
            have_members.insert(entry.second.teams.begin(), entry.second.teams.end());
        for (const auto& team : after_.state().team_names()) {
            if (have_members.contains(team)) continue;
            const auto [accounts, groups, users] =
                members_of(team, after_.state().team(team), after_.teams_are_accounts());
            add({{users.empty() ? "" : users.front(), accounts, groups}, {"normal"}});
        }
    }

    /// With all the QOS that the submitter may use. The job then counts as a scavenger only if they
    /// have no other QOS, since preemptible nodes do not make up for lost ones.
    Request request_for(const Partition& partition, const Submitter& submitter) const {
        Request request{submitter.identity, {partition.name}};
        request.is_new = true;
        if (!after_.policy().scavenge.qos.empty()) request.qos = qos_for(partition, submitter);
        return request;
    }

    using Key = std::pair<std::vector<Names>, Natives>;

    const SlurmsSetup& setup_;
    const Snapshot &before_, &after_;
    Time moment_;
    Natives natives_;
    std::map<Key, Cohort> cohorts_;
};

}  // namespace

SlurmsSetup SlurmsSetup::of(const Site& site, std::vector<Partition> partitions,
                            const State& before, const State& after) {
    SlurmsSetup setup{std::move(partitions), SiteReservations::read(site).all()};
    Names groups = allowed_groups(setup.partitions);
    const auto add = [&](const Names& more) {
        groups.insert(groups.end(), more.begin(), more.end());
    };
    for (const NativeReservation& each : setup.reservations) add(each.groups);
    for (const State* state : {&before, &after}) {
        for (const auto& team : state->team_names())
            add(members_of(team, state->team(team), site.teams_are_accounts()).groups);
    }
    const auto associations =
        site.accounting() ? std::optional(site.ask().associations()) : std::nullopt;
    setup.submitters = submitters_at(site, associations ? &*associations : nullptr, groups);
    setup.enforcement = Enforcement::of(site.controller());
    if (associations && !setup.enforcement.associations) setup.submitters.are_all = false;
    return setup;
}

UsableNodes count_usable_nodes(const SlurmsSetup& setup, const Snapshot& before,
                               const Snapshot& after, Time moment) {
    const NodeCounter counter(setup, before, after, moment);
    UsableNodes usable{.moment = moment, .teams = after.state().team_names()};
    usable.exception = but_for_short_jobs(after.policy());
    for (const Partition& partition : setup.partitions) {
        if (partition.takes_users_jobs && !partition.requires_reservation)
            usable.partitions.push_back(counter.count(partition));
    }
    std::ranges::stable_sort(usable.partitions, std::greater(),
                             &UsableNodes::OfPartition::is_default);
    return usable;
}

std::optional<Time> first_difference(const State& before, const State& after, Time now) {
    const auto change = ChangeSet::between(before, after);
    Time first = forever;
    for (const State* half : {&change.removed, &change.added}) {
        for (const auto& entry : half->bookings)
            first = std::min(first, std::max(entry.second.front().window.start, now));
    }
    if (first != forever) return first;
    return before.teams != after.teams ? std::optional(now) : std::nullopt;
}

}  // namespace reserve::access
