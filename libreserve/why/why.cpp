#include "why/why.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>

#include "access/slurm_access.hpp"
#include "access/submitters.hpp"
#include "base/choice.hpp"
#include "output/json.hpp"
#include "queue/pending_reason.hpp"
#include "site/catalog.hpp"
#include "steering/markers.hpp"
#include "why/waiting.hpp"

namespace reserve::why {

using output::Json;

namespace {

std::string describe_rule(const Snapshot& snapshot, const Decision& decision, Time now) {
    const Names& teams = decision.grant.teams;
    switch (decision.rule) {
        case Rule::mode_off: return "Reservations are switched off (mode: off).";
        case Rule::exempt_user: return "The user is exempt from reservations.";
        case Rule::exempt_partition: return "The partition is exempt from reservations.";
        case Rule::exempt_reservation: return "Its Slurm reservation is exempt from ours.";
        case Rule::scavenger:
            return "As a scavenger it may borrow lent nodes, until their owner preempts it.";
        case Rule::names_own_qos:
            return fmt::format("It names QOS {}, which is only for a team's own nodes.",
                               decision.named_qos);
        case Rule::denied:
            if (decision.is_too_long) break;
            return "It is in no team that holds nodes, and this cluster runs only jobs of teams "
                   "that do (default_policy: deny).";
        case Rule::shared_pool:
            if (decision.is_too_long)
                return "It is too long for its team's nodes, so it shares the unreserved ones.";
            return "It is in no team that holds nodes, so it shares the unreserved ones.";
        case Rule::team_holds_nodes: break;
    }
    if (decision.has_lent_all())
        return "Its team has lent all of its nodes, and may use no others in their place.";
    if (teams.empty()) return "It is too long for its team's nodes.";
    const Policy& policy = snapshot.policy();
    const std::string holds =
        fmt::format("{} {} {}", teams.size() == 1 ? "Team" : "Teams", join(teams, " and "),
                    teams.size() == 1 ? "holds nodes" : "hold nodes");
    if (decision.only_adds) {
        const bool has_extra = std::ranges::any_of(teams, [&](const std::string& team) {
            return snapshot.longest_job_of(team, true, now) != 0;
        });
        return holds + (has_extra ? " as extra ones" : " only on loan") +
               ", so it shares the unreserved ones too.";
    }
    if (decision.grant.unreserved && !decision.overflows_by_partition)
        return holds + ", and may overflow onto the unreserved ones.";
    return fmt::format("{}, so it runs only there{}{}.", holds,
                       policy.always_shared.empty() ? "" : " and on the always-shared ones",
                       policy.overflow_partitions.empty()
                           ? ""
                           : ", or on unreserved nodes through partition " +
                                 join(policy.overflow_partitions, " or "));
}

void add_sentence(std::string& text, const std::string& sentence) {
    text += (text.empty() || sentence.empty() ? "" : " ") + sentence;
}

class Explainer {
public:
    Explainer(const Site& site, const KnownState& known)
        : site_(site),
          known_(known),
          nodes_(site.view().nodes()),
          partitions_(site.view().partitions()),
          native_(access::SiteReservations::read(site, known)),
          rules_(known.source == KnownState::Source::database
                     ? queue::QueueReviewer::live(site, known.state)
                     : queue::QueueReviewer(site, site.snapshot(known.state, nodes_->names),
                                            site.now())) {
        if (auto caveat = known.caveat()) answer.caveats.push_back(std::move(*caveat));
        if (!known.policy_is_known)
            answer.caveats.emplace_back("the site's policy file is out of reach too");
        if (auto caveat = native_.caveat()) answer.caveats.push_back(std::move(*caveat));
        if (site.policy().mode == Mode::audit) {
            answer.caveats.emplace_back("none of this is enforced yet (mode: audit)");
        } else if (!site.controller().runs_our_plugin()) {
            answer.caveats.emplace_back(
                "none of this is enforced: slurmctld has not loaded the plugin");
        }
    }

    bool shows(const Job& job) { return site_.shows(job, rules_.snapshot()); }

    void add_account(uid_t uid, const std::string& account, const std::string& partition) {
        const Job job{.uid = uid,
                      .account = account,
                      .needs = {.partitions = split(partition)},
                      .gave_no_qos = true};
        if (!site_.viewer().knows_all(teams_of(job)) && uid != site_.viewer().uid) return;
        Explanation& result = answer.accounts.emplace_back(by_the_rules(job));
        if (partition.empty()) add_overflow_partitions(result, job);
        keep_to_open_partitions(result, job);
        keep_to_partitions(result, job);
        if (known_.source == KnownState::Source::database)
            add_sentence(result.later, describe_right_to_borrow(site_, rules_, job));
    }

    void add_job(const Job& job) {
        Explanation result = by_the_rules(job);
        result.job = job.label;
        result.state = job.stage == Job::Stage::queued    ? "queued"
                       : job.stage == Job::Stage::running ? "running"
                                                          : "over";
        if (job.stage == Job::Stage::running) result.running_on = job.nodes;
        if (job.stage == Job::Stage::running && steering::has_offer(job.exclude))
            result.later =
                "As a short job it has borrowed idle nodes of another team, and runs there to its "
                "end.";
        if (job.stage == Job::Stage::queued) {
            if (known_.source != KnownState::Source::database)
                correct_from_exclude_list(result, job);
            result.waits_for = explain_wait(site_, rules_, line_, *nodes_, native_, job,
                                            result.allowed.value_or(nodes_->names),
                                            known_.source == KnownState::Source::database);
            add_way_past_limit(result, job);
            const std::string borrowing =
                known_.source == KnownState::Source::database
                    ? explain_borrowing(site_, rules_, nodes_->inventory(), job)
                    : "";
            if (!borrowing.empty()) result.waits_for += " " + borrowing;
        }
        keep_to_partitions(result, job);
        answer.jobs.push_back(std::move(result));
    }

    Answer answer;

private:
    Names teams_of(const Job& job) { return site_.teams_of(job, rules_.snapshot()); }

    /// Without the database the holders are read from the nodes' features, which do not say who is
    /// in each team. A user who seems to be in no team may then be in one.
    bool may_be_in_an_unknown_team(const Decision& decision) const {
        const bool seems_in_none =
            decision.rule == Rule::shared_pool || decision.rule == Rule::denied;
        return known_.source != KnownState::Source::database && seems_in_none &&
               !known_.state.bookings.empty();
    }

    Explanation by_the_rules(const Job& job) {
        Explanation result{.user = site_.name_of(job.uid), .account = job.account};
        const Decision decision = rules_.decision(job);
        const bool guessing = !known_.policy_is_known && decision.grant.teams.empty();
        if (known_.source == KnownState::Source::nowhere) return result;
        if (may_be_in_an_unknown_team(decision)) {
            result.rule = "Cannot tell whether it is in a team that holds nodes.";
            if (known_.policy_is_known && job.id == 0) {
                result.rule += decision.rule == Rule::denied
                                   ? " If not, it is refused (default_policy: deny)."
                                   : fmt::format(" If not, it may use {}.",
                                                 rules_.allowed_nodes(job)->allowed.brief());
            }
            return result;
        }
        result.teams = decision.grant.teams;
        result.rule = guessing ? "It is in no team that is known to hold nodes. If this cluster "
                                 "shares the unreserved ones, it runs there."
                               : describe_rule(rules_.snapshot(), decision, rules_.now());
        if (decision.access != NodeAccess::shared) {
            result.rule += fmt::format(" Node access is {}.", spelling(decision.access));
        }
        result.allowed = rules_.allowed_nodes(job)->allowed;
        if (job.stage == Job::Stage::queued && known_.source == KnownState::Source::database)
            add_own_qos(result, job, decision.grant);
        if (job.stage == Job::Stage::queued && job.id != 0)
            result.later = explain_time_left(site_, rules_, job);
        if (job.stage == Job::Stage::queued) {
            add_sentence(
                result.later,
                explain_max_time(
                    rules_, job,
                    access::nodes_of_partitions(partitions_, job).value_or(nodes_->names)));
            add_sentence(result.later, explain_end_of_nodes(site_, rules_, job));
        }
        return result;
    }

    void add_own_qos(Explanation& result, const Job& job, const Grant& grant) {
        if (grant.own_qos.empty()) return;
        if (!steering::changes_qos(grant)) {
            result.rule += fmt::format(" Its QOS there is {}.", grant.own_qos);
            return;
        }
        const NodeSet own =
            rules_.steering().place(steering::own_nodes_of(grant), rules_.now())->allowed;
        const std::string usual = site_.request_of(job, rules_.snapshot()).qos.front();
        if (!rules_.is_too_long_for(job, usual)) {
            result.rule += fmt::format(" Its QOS is {} if it starts on {} alone, and else {}.",
                                       grant.own_qos, own.brief(), usual);
            return;
        }
        result.rule += fmt::format(
            " But its time limit is too long for QOS {}, so it waits for its team's nodes, where "
            "it has QOS {}.",
            usual, grant.own_qos);
        result.allowed = own;
    }

    /// Slurm gives its reason under the QOS that the job has for now.
    void add_way_past_limit(Explanation& result, const Job& job) {
        const Grant grant = rules_.decision(job).grant;
        if (steering::changes_qos(grant) && !contains(job.qos, grant.own_qos) &&
            queue::pending_reason(job, rules_.now()) == queue::PendingReason::limit &&
            job.reason != "Licenses")
            result.waits_for += fmt::format(
                " On its team's nodes it would have the limits of QOS {}, and it is tried there "
                "when they have room.",
                grant.own_qos);
    }

    /// Leaves out the nodes that are in no partition which Slurm lets the user into.
    void keep_to_open_partitions(Explanation& result, const Job& job) const {
        if (!result.allowed || !job.needs.partitions.empty()) return;
        const NodeSet closed =
            *result.allowed - access::nodes_open_to_user(site_, partitions_, job);
        const NodeSet own = rules_.steering().place({.teams = result.teams}, rules_.now())->allowed;
        result.allowed = *result.allowed - closed;
        if (const NodeSet lost = closed & own; !lost.empty())
            result.rule +=
                fmt::format(" But {} is in no partition that Slurm lets it into.", lost.brief());
    }

    void add_overflow_partitions(Explanation& result, Job job) {
        for (const auto& name : site_.policy().overflow_partitions) {
            job.needs.partitions = {name};
            const auto inside = access::nodes_of_partitions(partitions_, job);
            if (result.allowed && inside && rules_.decision(job).overflows_by_partition)
                result.allowed = *result.allowed | (rules_.allowed_nodes(job)->allowed & *inside);
        }
    }

    void keep_to_partitions(Explanation& result, const Job& job) const {
        const auto inside = access::nodes_of_partitions(partitions_, job);
        if (!result.allowed || !inside || inside->includes(*result.allowed)) return;
        result.allowed = *result.allowed & *inside;
        result.partitions = job.needs.partitions;
    }

    /// Where Slurm would let the job run if it excluded no nodes.
    NodeSet reachable_nodes(const Job& job) {
        NodeSet reachable = access::nodes_of_partitions(partitions_, job).value_or(nodes_->names);
        const bool in_pool = contains(job.reservations, steering::marker::pool_reservation);
        for (const auto& native : site_.view().reservations()) {
            const bool inside = !in_pool && contains(job.reservations, native.name);
            if (native.name == steering::marker::wide_reservation &&
                (job.reservations.empty() || in_pool))
                reachable = reachable - native.nodes;
            if (native.name != steering::marker::wide_reservation && inside)
                reachable = reachable & native.nodes;
        }
        return reachable;
    }

    /// Without the database we may have guessed the wrong team. The nodes that the job excludes
    /// show what the plugin really decided, so they overrule the guess.
    void correct_from_exclude_list(Explanation& result, const Job& job) {
        if (site_.policy().mode != Mode::enforce) return;
        const auto parts = steering::ExcludeList::split(job.exclude);
        const NodeSet open =
            reachable_nodes(job) - nodes_named_in(parts ? parts->ours : job.exclude);
        if (result.allowed && result.allowed->includes(open) && !open.empty()) return;
        result.allowed = open;
        result.teams.clear();
        for (const auto& node : open) {
            if (const Booking* held = rules_.snapshot().holder(node, rules_.now()))
                result.teams.push_back(held->team);
        }
        result.teams = sorted_unique(std::move(result.teams));
        result.rule = result.teams.empty()
                          ? "Slurm shows where it may run."
                          : fmt::format("Slurm shows that it may use the nodes of {}.",
                                        join(result.teams, " and "));
    }

    const Site& site_;
    const KnownState& known_;
    std::shared_ptr<const Nodes> nodes_;
    std::vector<Partition> partitions_;
    access::SiteReservations native_;
    queue::QueueReviewer rules_;
    starter::PlaceInLine line_{site_, rules_};
};

/// 812_3 may be a record of its own, or still one of the array's waiting tasks.
Jobs records_named(Jobs records, const std::string& label) {
    if (label.find_first_of("_+") == std::string::npos) return records;
    const auto exact = std::ranges::find(records, label, &Job::label);
    if (exact != records.end()) return {*exact};
    std::erase_if(records, [](const Job& job) { return job.label.find('[') == std::string::npos; });
    return records;
}

void add_explanation_lines(Names& lines, const Explanation& each) {
    const std::string who =
        each.user + (each.account.empty() ? "" : " (account " + each.account + ")");
    if (!lines.empty()) lines.emplace_back();
    lines.push_back(each.job.empty()
                        ? fmt::format("A job of {}:", who)
                        : fmt::format("Job {} of {} is {}{}.", each.job, who, each.state,
                                      each.running_on.empty() ? "" : " on " + each.running_on));
    if (!each.rule.empty()) lines.push_back("  " + each.rule);
    if (each.allowed) {
        lines.push_back(fmt::format("  {} may use {}.",
                                    each.partitions.empty()
                                        ? "It"
                                        : "In partition " + join(each.partitions, " or ") + " it",
                                    each.allowed->brief()));
    }
    if (!each.waits_for.empty()) lines.push_back("  " + each.waits_for);
    if (!each.later.empty()) lines.push_back("  " + each.later);
}

Json explanations_json(const std::vector<Explanation>& explanations) {
    Json::array_t rows;
    for (const auto& each : explanations) {
        rows.push_back({{"job", output::text_or_null(each.job)},
                        {"user", each.user},
                        {"account", output::text_or_null(each.account)},
                        {"state", output::text_or_null(each.state)},
                        {"running_on", output::text_or_null(each.running_on)},
                        {"teams", each.teams},
                        {"rule", output::text_or_null(each.rule)},
                        {"may_use", each.allowed ? Json(each.allowed->str()) : Json()},
                        {"waits_for", output::text_or_null(each.waits_for)},
                        {"later", output::text_or_null(each.later)}});
    }
    return rows;
}

}  // namespace

Answer explain_job(const Site& site, const KnownState& known, const std::string& typed_id) {
    const auto id = parse_count(typed_id.substr(0, typed_id.find_first_of("_+"))).value_or(0);
    if (id == 0 || id > std::numeric_limits<std::int32_t>::max()) {
        throw bad_input(quote(typed_id) + " is not a job id",
                        "For a user: reservectl why --user USER");
    }
    site.viewer().require_nodes();
    Jobs records = records_named(site.ask().job(static_cast<JobId>(id)), typed_id);
    std::erase_if(records, [&](const Job& job) { return !site.viewer().slurm_shows(job); });
    if (records.empty()) {
        const bool hidden = site.controller().hides_jobs && !site.is_administrator();
        throw bad_input("Slurm shows no job " + quote(typed_id),
                        hidden ? "It has ended, or is someone else's: PrivateData hides those."
                               : "It may have ended. See: squeue");
    }
    Explainer explainer(site, known);
    for (const Job& job : records) {
        if (explainer.shows(job)) explainer.add_job(job);
    }
    if (explainer.answer.jobs.empty())
        throw Error(ErrorKind::not_permitted, fmt::format("job {} is another team's", typed_id),
                    "See your own: reservectl why --user " + site.viewer().identity.user);
    return std::move(explainer.answer);
}

Answer explain_user(const Site& site, const KnownState& known, const std::string& user) {
    const config::Directory& users = site.machine().users;
    const uid_t uid = users.by_name(Catalog::user(user, users)).value().uid;
    const Viewer& viewer = site.viewer();
    viewer.require_nodes();
    const bool is_stranger =
        viewer.is_limited ? uid != viewer.uid : uid != geteuid() && !site.is_administrator();
    Explainer explainer(site, known);
    Names& caveats = explainer.answer.caveats;
    if (is_stranger && viewer.is_limited)
        caveats.push_back(fmt::format("this leaves out whatever {} has in teams that {} is not in",
                                      user, viewer.identity.user));

    std::vector<Accounts::Association> associations;
    for (auto [each, last] = site.accounts().of_user.equal_range(uid); each != last; ++each) {
        if (!is_stranger || !viewer.hidden.accounts ||
            contains(viewer.coordinates, each->second.account))
            associations.push_back(each->second);
    }
    std::ranges::sort(associations, {},
                      [](const auto& each) { return std::pair(!each.is_default, each.account); });
    for (const auto& each : associations) explainer.add_account(uid, each.account, each.partition);
    if (associations.empty() && is_stranger && site.controller().accounting &&
        site.controller().hides_accounts) {
        caveats.push_back(fmt::format("PrivateData hides the accounts of {}", user));
    } else if (associations.empty()) {
        explainer.add_account(uid, "", "");
    }

    constexpr std::size_t most_jobs = 10;
    std::size_t queued = 0;
    const auto jobs = site.view().jobs();
    for (const Job& job : *jobs) {
        if (job.uid == uid && job.stage == Job::Stage::queued && explainer.shows(job) &&
            ++queued <= most_jobs)
            explainer.add_job(job);
    }
    if (queued > most_jobs)
        caveats.push_back(fmt::format("these are {} of {} queued jobs", most_jobs, queued));
    if (is_stranger && site.controller().hides_jobs) {
        caveats.push_back(fmt::format(
            "PrivateData hides the jobs of {}{}", user,
            viewer.coordinates.empty() ? "" : " outside the accounts that you coordinate"));
    }
    return std::move(explainer.answer);
}

Names Answer::lines() const {
    Names result;
    for (const auto& each : accounts) add_explanation_lines(result, each);
    for (const auto& each : jobs) add_explanation_lines(result, each);
    for (const auto& caveat : caveats) result.push_back("Note: " + caveat + ".");
    return result;
}

output::Table Answer::table() const {
    output::Table result{{"JOB", "USER", "ACCOUNT", "STATE", "TEAMS", "MAY_USE", "WAITS_FOR"}};
    for (const auto* group : {&accounts, &jobs}) {
        for (const auto& each : *group) {
            result.rows.push_back({each.job, each.user, each.account, each.state, join(each.teams),
                                   each.allowed ? each.allowed->str() : "?", each.waits_for});
        }
    }
    return result;
}

Json Answer::json() const {
    return {{"accounts", explanations_json(accounts)},
            {"jobs", explanations_json(jobs)},
            {"caveats", caveats}};
}

}  // namespace reserve::why
