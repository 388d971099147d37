#include "impact/gains_and_losses.hpp"

#include <fmt/format.h>

#include <set>

#include "base/assert.hpp"
#include "impact/lost_partitions.hpp"
#include "impact/spans.hpp"
#include "rules/holders.hpp"

namespace reserve::impact {

namespace {

/// A time for which a node has another holder, or other terms for jobs, than it had.
struct Handover {
    std::string node;
    Window window;
    const Booking *was, *is;
};

std::string_view team_of(const Booking* booking) {
    return booking == nullptr ? std::string_view() : booking->team;
}

/// A change of kind counts too: a team that only borrows nodes, or has only extra ones, still
/// shares the unreserved ones, and stops doing so when the nodes become its own.
bool differ_in_holder(const Booking* was, const Booking* is) {
    return team_of(was) != team_of(is) ||
           (was != nullptr && is != nullptr &&
            (was->kind != is->kind || was->flags.extra != is->flags.extra));
}

Time max_time_of(const Booking* booking) {
    return booking == nullptr ? forever : booking->flags.max_time;
}

bool is_open_to_scavengers(const Booking* booking) {
    return booking == nullptr || booking->lend;
}

std::vector<Handover> find_handovers(const Snapshot& before, const Snapshot& after,
                                     const ChangeSet& change, Time now) {
    std::vector<Handover> found;
    for (const auto& node : change.booked_nodes()) {
        const std::set<Time> moments = change.moments_of(node, now);
        RESERVE_ASSERT(!moments.empty());
        for (auto at = moments.begin(), next = std::next(at); next != moments.end(); at = next++) {
            const Booking *was = before.holder(node, *at), *is = after.holder(node, *at);
            if (differ_in_holder(was, is) || max_time_of(was) != max_time_of(is) ||
                is_open_to_scavengers(was) != is_open_to_scavengers(is))
                found.push_back({node, {*at, *next}, was, is});
        }
    }
    return found;
}

class Assessor {
public:
    Assessor(const Site& site, const Snapshot& before, const Snapshot& after,
             const ChangeSet& change, const Inventory& inventory, Time now)
        : site_(site),
          before_(before),
          after_(after),
          inventory_(inventory),
          now_(now),
          handovers_(find_handovers(before, after, change, now)) {
        for (const State* half : {&change.removed, &change.added}) {
            for (const auto& entry : half->teams) edited_teams_.insert(entry.first);
        }
    }

    GainsAndLosses run(Time already_warned_at) {
        const auto first = std::ranges::min_element(handovers_, {}, &Handover::window);
        result_.first_moment =
            first == handovers_.end() || !edited_teams_.empty() ? now_ : first->window.start;
        if (after_.policy().mode == Mode::off || (handovers_.empty() && edited_teams_.empty()))
            return std::move(result_);
        LostPartitions partitions(site_, before_, after_, inventory_, now_);

        const auto had_nodes_from = first_bookings(before_);
        std::map<std::string, std::set<Time>> moments;
        std::set<std::tuple<std::string_view, std::string_view, std::string_view>> seen;
        for (const auto& [node, window, was, is] : handovers_) {
            if (!seen.emplace(node, team_of(was), team_of(is)).second) continue;  // a repeat
            if (window.start > result_.first_moment) result_.later_moments.insert(window.start);
            for (const Booking* side : {was, is}) {
                if (side != nullptr && differ_in_holder(was, is))
                    moments[side->team].insert(window.start);
            }
        }
        // The whole queue is judged again at each.
        constexpr std::size_t most_later_moments = 3;
        while (result_.later_moments.size() > most_later_moments)
            result_.later_moments.erase(std::prev(result_.later_moments.end()));
        for (const auto& team : edited_teams_) {
            if (had_nodes_from.contains(team)) moments[team].insert(had_nodes_from.at(team));
        }
        // Spelling the unreserved nodes out for each of many teams would be quadratic.
        constexpr std::size_t most_spelled_out = 20;
        is_brief_ = moments.size() > most_spelled_out;
        for (const auto& [team, times] : moments) {
            assess_team(team, times);
            partitions.consider(team, members_in(after_, team), {team}, {team});
        }
        for (const auto& team : edited_teams_) {
            if (had_nodes_from.contains(team))
                assess_members(team, had_nodes_from.at(team), partitions);
        }
        for (const auto& [span, subjects] : leaving_pool_) {
            result_.lines.push_back(fmt::format("{} {} run on the unreserved nodes{}{}",
                                                join(subjects, ", "), span.will_not(),
                                                span.text(now_), except_by_partition()));
        }
        assess_extra_nodes();
        assess_max_times();
        assess_pool(partitions);
        assess_scavengers();
        assess_short_jobs();
        result_.warnings = followed_by(result_.warnings, partitions.warnings(already_warned_at));
        return std::move(result_);
    }

private:
    /// What has been reported about one team or member, so that a later moment adds only what is
    /// new.
    struct Reported {
        NodeSet lost, gained;
        bool shares = false, leaves_pool = false, rejected = false, lent_all = false;
    };

    static Members members_in(const Snapshot& snapshot, const std::string& team) {
        return members_of(team, snapshot.state().team(team), snapshot.teams_are_accounts());
    }

    std::string except_by_partition() const {
        const Names& listed = after_.policy().overflow_partitions;
        return listed.empty()
                   ? ""
                   : ", except on unreserved nodes through partition " + join(listed, " or ");
    }

    /// Those of the nodes that are in `overflow_partitions`.
    NodeSet open_by_partition(const NodeSet& nodes) const {
        NodeSet open;
        for (const auto& name : after_.policy().overflow_partitions) {
            if (const NodeSet* members = after_.partition(name)) open = open | (nodes & *members);
        }
        return open;
    }

    std::map<std::string, Time> first_bookings(const Snapshot& snapshot) const {
        std::map<std::string, Time> first;
        for (const auto& entry : snapshot.state().bookings) {
            for (const Booking& each : entry.second) {
                Time& start = first.try_emplace(each.team, forever).first->second;
                start = std::min(start, each.window.from(now_).start);
            }
        }
        return first;
    }

    /// Of the ways in which a change can leave a team with no node at all.
    void warn_of_no_nodes(const std::string& subject, const Side& old, const Side& next,
                          Time moment, Reported& reported) {
        const auto begins = [&](bool (*test)(const Decision&), bool& is_reported) {
            const bool is_new =
                test(next.at(moment)) && !test(old.at(moment)) && !std::exchange(is_reported, true);
            return is_new ? std::optional(span_of_difference(next, old, next, test, moment))
                          : std::nullopt;
        };
        const auto is_denied = [](const Decision& each) { return each.verdict == Verdict::reject; };
        if (const auto span = begins(is_denied, reported.rejected)) {
            result_.warnings.push_back(
                fmt::format("{} will hold no nodes{}, and default_policy is deny: {}", subject,
                            span->text(now_),
                            after_.next_arrival(next.teams, moment) == forever
                                ? "its new jobs will be rejected, and its queued jobs will wait"
                                : "its jobs will wait for its next nodes"));
        }
        const auto has_lent_all = [](const Decision& each) {
            return each.has_lent_all() && !each.grant.unreserved;
        };
        if (const auto span = begins(has_lent_all, reported.lent_all)) {
            result_.warnings.push_back(
                fmt::format("{} will have lent all of its nodes{}, and gets no others: its jobs "
                            "wait until the loan ends",
                            subject, span->text(now_)));
        }
    }

    void compare(const std::string& subject, const Side& old, const Side& next, Time moment,
                 Reported& reported) {
        warn_of_no_nodes(subject, old, next, moment, reported);
        const Decision was = old.at(moment), is = next.at(moment);
        const bool leaves_pool = was.grant.unreserved && !is.grant.unreserved;
        if (leaves_pool && is_brief_ && !std::exchange(reported.leaves_pool, true)) {
            leaving_pool_[span_of_difference(old, next, next, shares_the_pool, moment)].push_back(
                subject);
        }
        // Changes to the unreserved nodes themselves are left out here. assess_pool reports them
        // once, for all who use those nodes.
        const auto only_in = [&](const Snapshot& one, Grant grant, bool with_pool,
                                 const Snapshot& other, const Grant& other_grant) {
            grant.unreserved = with_pool;
            const NodeSet nodes = permitted(one, grant, moment) & after_.nodes();
            return nodes - permitted(other, other_grant, nodes, moment);
        };
        const NodeSet lost =
            only_in(before_, was.grant, leaves_pool && !is_brief_, after_, is.grant) -
            reported.lost;
        const NodeSet gained =
            only_in(after_, is.grant, false, before_, was.grant) - reported.gained;
        for (const auto& [span, names] : spans_of_nodes(lost, old, next, false, moment)) {
            const NodeSet nodes(names);
            const bool keeps_some =
                !is.grant.teams.empty() &&
                !permitted(after_, {.unreserved = true}, open_by_partition(nodes), moment).empty();
            result_.lines.push_back(fmt::format("{} {} run on {}{}{}", subject, span.will_not(),
                                                nodes.brief(), span.text(now_),
                                                keeps_some ? except_by_partition() : ""));
        }
        for (const auto& [span, names] : spans_of_nodes(gained, next, old, true, moment)) {
            result_.lines.push_back(
                fmt::format("{} gains {}{}", subject, NodeSet(names).brief(), span.text(now_)));
        }
        if (is.grant.unreserved && !was.grant.unreserved && !std::exchange(reported.shares, true)) {
            result_.lines.push_back(fmt::format(
                "{} will share the unreserved nodes{}", subject,
                span_of_difference(next, old, next, shares_the_pool, moment).text(now_)));
        }
        reported.lost = reported.lost | lost;
        reported.gained = reported.gained | gained;
    }

    void assess_team(const std::string& team, const std::set<Time>& moments) {
        Reported reported;
        for (const Time moment : moments)
            compare(team, {before_, {team}}, {after_, {team}}, moment, reported);
    }

    /// The identity of a job of this user's that names no account. While slurmctld is down, the
    /// user's name is all that is known.
    Identity identity_of_user(const std::string& name, const Snapshot& snapshot) {
        const auto user = site_.machine().users.by_name(name);
        if (!user || !site_.controller_answers()) return {name};
        return site_.request_of({.uid = user->uid}, snapshot).identity;
    }

    void assess_members(const std::string& team, Time moment, LostPartitions& partitions) {
        const Members was = members_in(before_, team), is = members_in(after_, team);
        const auto come_or_go = [&](Names Members::*kind) {
            Names names;
            std::ranges::set_symmetric_difference(sorted_unique(was.*kind), sorted_unique(is.*kind),
                                                  std::back_inserter(names));
            return names;
        };
        const auto assess = [&](const std::string& subject, const Members& member,
                                const Identity& was_who, const Identity& is_who) {
            if (!assessed_.emplace(subject, moment).second) return;
            const Names was_in = before_.teams_of(was_who), is_in = after_.teams_of(is_who);
            Reported reported;
            compare(subject, {before_, was_in}, {after_, is_in}, moment, reported);
            partitions.consider(subject, member, was_in, is_in);
        };
        for (const auto& name : come_or_go(&Members::accounts)) {
            const Identity who{.accounts = site_.controller_answers()
                                               ? site_.accounts().with_ancestors(name)
                                               : Names{name}};
            assess("account " + name, {.accounts = {name}}, who, who);
        }
        for (const auto& name : come_or_go(&Members::groups)) {
            const Identity who{.groups = {name}};
            assess("group " + name, {.groups = {name}}, who, who);
        }
        for (const auto& name : come_or_go(&Members::users)) {
            assess("user " + name, {.users = {name}}, identity_of_user(name, before_),
                   identity_of_user(name, after_));
        }
    }

    /// Nodes that open or close at the same time to one class of jobs, such as scavengers.
    struct Shift {
        /// Whether they open.
        bool gain;
        NodeSet nodes;
        Span span;
    };

    std::vector<Shift> shifts(const std::function<bool(const Booking*)>& is_open) const {
        std::map<std::pair<bool, Window>, Names> switched;
        for (auto first = handovers_.begin(), last = first; first != handovers_.end();
             first = ++last) {
            if (is_open(first->was) == is_open(first->is) || !after_.nodes().contains(first->node))
                continue;
            const auto carries_on = [&](const Handover& next) {
                return next.node == last->node && next.window.start == last->window.end &&
                       is_open(next.was) == is_open(first->was) &&
                       is_open(next.is) == is_open(first->is);
            };
            while (last + 1 != handovers_.end() && carries_on(last[1])) ++last;
            switched[{is_open(first->is), first->window | last->window}].push_back(first->node);
        }
        constexpr std::size_t most_times_listed = 2;
        std::map<std::pair<bool, Names>, std::size_t> counts;
        for (const auto& [change, names] : switched) ++counts[{change.first, names}];
        std::vector<Shift> result;
        for (const auto& [change, names] : switched) {
            std::size_t& count = counts[{change.first, names}];
            if (count == 0) continue;
            const bool gain = change.first;
            const Window& window = change.second;
            const auto stays_so = [&](const std::string& node) {
                const auto turns_back = [&](const Booking& each) {
                    return each.window.end > window.end && is_open(&each) != gain;
                };
                return is_open(after_.holder(node, window.end)) == gain &&
                       std::ranges::none_of(after_.state().bookings_of(node), turns_back);
            };
            const bool is_lasting = count == 1 && std::ranges::all_of(names, stays_so);
            result.push_back({gain, NodeSet(names), Span::of({window}, is_lasting)});
            if (count > most_times_listed)
                result.back().span.more_times = std::exchange(count, 0) - 1;
        }
        return result;
    }

    void say(const std::string& subject, const Shift& shift) {
        result_.lines.push_back(
            fmt::format("{} {} {}{}", subject,
                        shift.gain ? "gain" : fmt::format("{} run on", shift.span.will_not()),
                        shift.nodes.brief(), shift.span.text(now_)));
    }

    void assess_extra_nodes() {
        std::set<std::string_view> teams;
        for (const Handover& each : handovers_) {
            for (const Booking* side : {each.was, each.is}) {
                if (side != nullptr && side->flags.extra) teams.insert(side->team);
            }
        }
        for (const std::string_view team : teams) {
            for (const auto& [gain, nodes, span] : shifts([&](const Booking* each) {
                     return team_of(each) == team && each->flags.extra;
                 })) {
                if (gain) {
                    result_.lines.push_back(
                        fmt::format("{}'s members gain {}{}, under any of their accounts and "
                                    "beside their other nodes",
                                    team, nodes.brief(), span.text(now_)));
                } else if (after_.holder(*nodes.begin(), span.first.start) != nullptr) {
                    result_.lines.push_back(
                        fmt::format("{}'s members {} run on {} under their other accounts{}", team,
                                    span.will_not(), nodes.brief(), span.text(now_)));
                }
            }
        }
    }

    void assess_max_times() {
        std::set<Time> limits;
        for (const Handover& each : handovers_)
            limits.insert({max_time_of(each.was), max_time_of(each.is)});
        limits.erase(forever);
        for (const Time limit : limits) {
            for (const auto& [gain, nodes, span] :
                 shifts([&](const Booking* each) { return max_time_of(each) != limit; })) {
                const Booking* holder = after_.holder(*nodes.begin(), span.first.start);
                if (!gain) {
                    result_.lines.push_back(fmt::format(
                        "jobs with a time limit over {} {} start on {}{}", format_duration(limit),
                        span.will_not(), nodes.brief(), span.text(now_)));
                    if (holder->flags.extra &&
                        !before_.max_times_of({holder->team}).contains(limit))
                        warn_of_default_time(nodes, limit);
                } else if (holder != nullptr && holder->flags.max_time == forever) {
                    result_.lines.push_back(fmt::format("jobs of any length may start on {}{}",
                                                        nodes.brief(), span.text(now_)));
                }
            }
        }
    }

    /// Such a job is not cut short while it has other nodes to go to, and nothing tells its user.
    void warn_of_default_time(const NodeSet& nodes, Time limit) {
        if (!site_.controller_answers()) return;
        Names names;
        for (const Partition& each : site_.view().partitions()) {
            if (each.takes_users_jobs && each.default_time.value_or(each.max_time) > limit &&
                !contains(after_.policy().scavenge.partitions, each.name) &&
                !(each.nodes & nodes).empty())
                names.push_back(each.name);
        }
        if (names.empty()) return;
        result_.warnings = followed_by(
            result_.warnings,
            {fmt::format("in partition {}, a job with no --time gets more than {}, so it goes to "
                         "other nodes than {} if it has any. Tell the members to give --time",
                         join(names, " or "), format_duration(limit), nodes.brief())});
    }

    void assess_pool(LostPartitions& partitions) {
        const bool is_shared = after_.policy().default_policy == DefaultPolicy::shared;
        for (const Shift& shift : shifts([](const Booking* each) { return each == nullptr; })) {
            const auto& [gain, nodes, span] = shift;
            const Window& window = span.first;
            if (is_shared) say("users in no team, and teams that hold no nodes,", shift);
            // Nothing changes for a team whose own nodes these all are, or were.
            std::set<std::string_view> holders;
            for (const auto& node : nodes)
                holders.insert(team_of((gain ? before_ : after_).holder(node, window.start)));
            if (const NodeSet open = open_by_partition(nodes); !open.empty()) {
                result_.lines.push_back(fmt::format(
                    "other teams {} use {} through overflow_partitions{}",
                    gain ? "may" : span.will_not(), open.brief(), shift.span.text(now_)));
            }
            Names overflowing;
            for (const auto& name : after_.state().team_names()) {
                if (after_.overflows(name) && site_.viewer().sees_holder(name) &&
                    before_.overflows(name) &&
                    (after_.holds_nodes(name, window.start) ||
                     after_.has_own_nodes(name, window.start)) &&
                    (holders.size() > 1 || !holders.contains(name)))
                    overflowing.push_back(name);
            }
            if (overflowing.empty()) continue;
            result_.lines.push_back(fmt::format("{} {} overflow onto {}{}", first_few(overflowing),
                                                gain ? "may" : span.will_not(), nodes.brief(),
                                                shift.span.text(now_)));
        }
        const Grant outsider{.always_shared = true, .unreserved = true};
        std::set<Time> starts;
        for (const Handover& each : handovers_) {
            if (each.is != nullptr) starts.insert(each.window.start);
        }
        if (is_shared && !starts.empty() &&
            permitted(after_, outsider, result_.first_moment).empty()) {
            Time end = forever;
            for (const auto& node : after_.nodes()) {
                Time free = result_.first_moment;
                for (const Booking& each : after_.state().bookings_of(node))
                    free = each.window.contains(free) ? each.window.end : free;
                end = std::min(end, free);
            }
            result_.warnings.push_back("no node is left for teams without a reservation" +
                                       describe(Window{result_.first_moment, end}, now_));
        } else {
            for (const Time moment : starts) partitions.consider_pool(moment);
        }
    }

    void assess_scavengers() {
        if (after_.policy().scavenge == Policy::Scavenge{}) return;
        for (const Shift& shift : shifts(is_open_to_scavengers)) say("scavengers", shift);
    }

    void assess_short_jobs() {
        if (after_.policy().short_jobs.max_time == 0) return;
        for (const Shift& shift :
             shifts([](const Booking* each) { return each != nullptr && each->lend; })) {
            if (!shift.gain) continue;
            const bool keeps_some_idle = std::ranges::any_of(shift.nodes, [&](const auto& node) {
                return after_.holder(node, shift.span.first.start)->flags.keep_idle > 0;
            });
            result_.lines.push_back(fmt::format(
                "short jobs may borrow {} when idle{}{}", shift.nodes.brief(),
                shift.span.text(now_),
                keeps_some_idle ? ", but not the nodes that --keep-idle leaves empty" : ""));
        }
        // A node that becomes unreserved is lent no more, but is no loss to them.
        for (const Shift& shift : shifts(is_open_to_scavengers)) {
            if (!shift.gain) say("short jobs", shift);
        }
    }

    const Site& site_;
    const Snapshot &before_, &after_;
    const Inventory& inventory_;
    Time now_;
    std::vector<Handover> handovers_;  ///< by node, then time
    std::set<std::string> edited_teams_;
    std::set<std::pair<std::string, Time>> assessed_;
    bool is_brief_ = false;
    std::map<Span, Names> leaving_pool_;
    GainsAndLosses result_;
};

}  // namespace

GainsAndLosses find_gains_and_losses(const Site& site, const Snapshot& before,
                                     const Snapshot& after, const ChangeSet& change,
                                     const Inventory& inventory, Time now, Time already_warned_at) {
    return Assessor(site, before, after, change, inventory, now).run(already_warned_at);
}

}  // namespace reserve::impact
