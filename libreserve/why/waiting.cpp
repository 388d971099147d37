#include "why/waiting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "access/broken_nodes.hpp"
#include "access/slurm_access.hpp"
#include "base/choice.hpp"
#include "queue/pending_reason.hpp"
#include "rules/wording.hpp"
#include "steering/markers.hpp"

namespace reserve::why {
namespace {

using fit::Capacity;
using queue::PendingReason;

std::string describe_outages(const Nodes& nodes, const NodeSet& out) {
    ByNode<std::string> states;
    for (const auto& name : out) states[name] = nodes.find(name)->state_and_reason();
    return access::describe_broken(states, out);
}

/// Why a job does not fit the free part of the nodes `in_use`. `unsuitable` lists, by reason, the
/// nodes that have nothing to give it.
std::string explain_busy(const Job& job, const NodeSet& in_use,
                         std::map<fit::Reason, NodeSet> unsuitable,
                         const std::string& sharing_set_by, bool lacks_gpus) {
    if (const NodeSet& nodes = unsuitable[fit::Reason::other_user]; !nodes.empty()) {
        return fmt::format(
            "It waits for a node to itself: there is room on {}, but another user's jobs run "
            "there, and a node takes one user at a time ({}).",
            nodes.brief(), sharing_set_by);
    }
    if (const NodeSet& nodes = unsuitable[fit::Reason::memory_in_use]; !nodes.empty()) {
        return fmt::format("It waits for memory: other jobs have too much of it on {}.",
                           nodes.brief());
    }
    const NodeSet& full = unsuitable[fit::Reason::busy];
    const NodeSet& busy = full.empty() ? in_use : full;
    const char* verb = busy.size() == 1 ? "is" : "are";
    if (job.sharing == Sharing::nobody) {
        return fmt::format(
            "It waits for a whole node: {} {} in use, and a node takes one job at a time ({}).",
            busy.brief(), verb, sharing_set_by);
    }
    return fmt::format("It waits for {}: {} {} {}.", lacks_gpus ? "free GPUs" : "room",
                       busy.brief(), verb, full.empty() ? "too full" : "full");
}

/// For nodes whose GPUs are allocated though no job runs there. PrivateData can hide a suspended
/// job, so this names both possible causes.
std::string explain_lost_gpus(const NodeSet& full_but_empty) {
    if (full_but_empty.empty()) return "";
    return fmt::format(
        " But no job is running on {}. Unless a suspended one has the GPUs, Slurm has lost count "
        "of them, and an administrator can run: scontrol reconfigure.",
        full_but_empty.brief());
}

/// Finds the first thing that keeps one job from starting, from the most lasting to the least.
class WaitExplainer {
public:
    WaitExplainer(const Site& site, queue::QueueReviewer& rules, starter::PlaceInLine& line,
                  const Nodes& nodes, const access::SiteReservations& native, const Job& job,
                  bool rules_from_database)
        : site_(site),
          rules_(rules),
          line_(line),
          nodes_(nodes),
          native_(native),
          job_(job),
          rules_from_database_(rules_from_database),
          enforced_(site.policy().mode == Mode::enforce && site.controller().runs_our_plugin()),
          resources_(nodes, site.controller().counts_memory),
          partitions_(site.view().partitions()),
          in_partitions_(access::nodes_of_partitions(partitions_, job).value_or(nodes.names)),
          demand_(queue::demand_of(job, nodes.names)) {
        demand_.needs.partitions.clear();
    }

    /// Why it could not start even if all of its nodes were idle.
    std::optional<std::string> explain_lack_of_nodes(const NodeSet& allowed) {
        if (enforced_ && rules_from_database_) {
            if (const auto coming =
                    explain_coming_nodes(site_, rules_, resources_.inventory(), job_)) {
                const auto misfit = allowed.empty() ? std::nullopt : explain_misfit(allowed);
                return (misfit ? *misfit + " " : "") + *coming + other_account(false);
            }
        }
        const Decision decision = rules_.decision(job_);
        if (allowed.empty() && decision.verdict == Verdict::reject && !decision.is_too_long)
            return "It waits until its team holds nodes again." + other_account(false);
        if (const auto misfit = explain_misfit(usable(allowed)))
            return *misfit + other_account(false);
        return explain_own_reservations(usable(allowed) & in_partitions_);
    }

    std::string explain(const NodeSet& allowed) {
        if (const auto lack = explain_lack_of_nodes(allowed)) return *lack;
        if (const auto limit = explain_limit_out_of_reach(allowed)) return *limit;
        if (enforced_ && rules_from_database_ && !queue::can_never_start(job_) &&
            rules_.review(job_).status == queue::Review::Status::stale) {
            return "It has not been steered since the last change. An administrator can run: "
                   "reservectl sync";
        }
        const PendingReason reason = queue::pending_reason(job_, rules_.now());
        if (reason != PendingReason::nodes && reason != PendingReason::bad_constraints)
            return explain_reason(job_);
        NodeSet candidates = (usable(allowed) & in_partitions_) - nodes_named_in(job_.exclude);
        if (const auto need = unmet_need(candidates)) {
            return fmt::format("Its own --exclude leaves it nowhere to run: it {}.", *need);
        }
        if (const auto misfit = explain_own_reservations(candidates)) return *misfit;
        if (const auto own = access::nodes_of_own_reservations(native_, job_))
            candidates = candidates & *own;
        if (const auto later = access::own_reservation_ahead(native_, job_, rules_.now()))
            return fmt::format("It waits for the start of {}.", describe(*later, rules_.now()));
        return explain_state_of(fit::suitable_nodes(demand_, resources_, candidates));
    }

private:
    std::optional<std::string> unmet_need(const NodeSet& nodes) const {
        return fit::explain_misfit(demand_, resources_, nodes);
    }

    NodeSet nodes_where(const NodeSet& names, const std::function<bool(const Node&)>& test) const {
        Names found;
        for (const auto& name : names) {
            const Node* node = nodes_.find(name);  // null for a sleeping cloud node
            if (node != nullptr && test(*node)) found.push_back(name);
        }
        return NodeSet(std::move(found));
    }

    /// Only node access depends on whose jobs run where, so only then is the queue loaded.
    void note_running_jobs() {
        if (job_.sharing != Sharing::same_user) return;
        const auto jobs = site_.view().jobs();
        for (const Job& other : *jobs) {
            if (other.stage == Job::Stage::running) resources_.note_running(other);
        }
    }

    const NodeSet& usable(const NodeSet& allowed) const {
        return enforced_ ? allowed : nodes_.names;
    }

    std::optional<std::string> explain_own_reservations(const NodeSet& candidates) const {
        const auto own = access::nodes_of_own_reservations(native_, job_);
        const auto need = own ? unmet_need(candidates & *own) : std::nullopt;
        if (!need) return std::nullopt;
        const std::string fact = fmt::format("It cannot run in Slurm's reservation {}: it {}",
                                             join(job_.reservations, " or "), *need);
        const NodeSet forbidden = *own - usable(rules_.allowed_nodes(job_)->allowed);
        if (forbidden.empty()) return fact + ".";
        return fmt::format("{}, and there {}. {}.", fact, holders_of(forbidden),
                           advice_to_exempt(steering::ReservationNames(job_.reservations).site));
    }

    std::string holders_of(const NodeSet& nodes) const {
        const Viewer& viewer = site_.viewer();
        return describe_holders(rules_.snapshot(), site_.request_of(job_, rules_.snapshot()), nodes,
                                rules_.now(), viewer.hidden.reservations ? &viewer.teams : nullptr);
    }

    /// What keeps the job from sharing a node. Only the database has a team's own setting.
    std::string sharing_set_by() const {
        const NodeAccess access = rules_.decision(job_).access;
        const bool takes_whole_nodes = job_.sharing == Sharing::nobody;
        if (access == NodeAccess::single_job ||
            (access == NodeAccess::single_user && !takes_whole_nodes))
            return fmt::format("node access {}", spelling(access));
        return fmt::format("{}{}", takes_whole_nodes ? "--exclusive" : "--exclusive=user",
                           rules_from_database_ ? "" : ", or its team's node access");
    }

    std::optional<std::string> explain_limit_out_of_reach(const NodeSet& allowed) {
        const bool takes_whole_nodes = job_.sharing == Sharing::nobody;
        if (!site_.controller().enforces_limits ||
            (!takes_whole_nodes &&
             queue::pending_reason(job_, rules_.now()) != PendingReason::limit))
            return std::nullopt;
        std::vector<NodeTraits> traits;
        for (const auto& name :
             fit::suitable_nodes(demand_, resources_, usable(allowed) & in_partitions_)) {
            const Node* node = nodes_.find(name);  // null for a sleeping cloud node
            traits.push_back(node != nullptr ? node->traits : NodeTraits{});
        }
        return why::explain_limit_out_of_reach(site_, job_, traits, sharing_set_by());
    }

    std::string explain_reason(const Job& job) {
        if (job.reason == "Licenses") {
            if (const auto lack = explain_lack_of_licences(site_, job)) return *lack;
        }
        return explain_limit(site_, job)
            .value_or(
                fmt::format("It waits for something other than nodes: Slurm says {}.", job.reason));
    }

    std::optional<std::string> explain_misfit(const NodeSet& may_use) {
        const NodeSet inside = may_use & in_partitions_;
        const auto need = unmet_need(inside);
        if (!need) return std::nullopt;
        const NodeSet elsewhere =
            (demand_.required.empty() ? fit::suitable_nodes(demand_, resources_, in_partitions_)
                                      : demand_.required) -
            may_use;
        const std::string holders = elsewhere.empty() ? "" : ", and " + holders_of(elsewhere);
        if (inside.empty() && !may_use.empty()) {
            return fmt::format("It cannot run there: it may use only {}{}.", may_use.brief(),
                               holders);
        }
        return fmt::format("It cannot run on those: it {}{}.", *need, holders);
    }

    /// Whether the nodes' free GPUs alone would be too few for the job.
    bool lacks_gpus(const NodeSet& nodes) const {
        std::int64_t free = 0;
        const Needs& needs = job_.needs;
        for (const auto& name : nodes) {
            const auto load = resources_.loads().find(name);
            if (load == resources_.loads().end()) continue;
            const GpuCounts& there = load->second.free.gpus;
            const auto has = [&](const auto& entry) {
                return count_matching(there, entry.first) >= entry.second;
            };
            if (!std::ranges::all_of(needs.gpus_per_node, has)) continue;
            free += needs.gpus_per_job.empty()
                        ? total(needs.gpus_per_node)
                        : count_matching(there, needs.gpus_per_job.begin()->first);
        }
        return free < std::max<std::int64_t>(std::int64_t{total(needs.gpus_per_node)} * needs.nodes,
                                             total(needs.gpus_per_job));
    }

    std::string explain_state_of(const NodeSet& could_serve) {
        note_running_jobs();
        const access::BlockedNodes reserved =
            access::find_reserved(site_, native_, nodes_, job_, could_serve);
        NodeSet suitable = could_serve - reserved.nodes;
        if (!reserved.nodes.empty() && unmet_need(suitable)) {
            return fmt::format("It waits for nodes that Slurm keeps: {}.{}{}", reserved.text,
                               reserved.ways_out, other_account(true));
        }
        const access::BlockedNodes draining =
            find_draining(site_, rules_.snapshot(), job_, suitable);
        suitable = suitable - draining.nodes;
        if (!draining.nodes.empty() && unmet_need(suitable)) {
            return fmt::format("It waits for a handover: {}.{}{}", draining.text, draining.ways_out,
                               other_account(true));
        }
        std::string also_reserved;
        for (const access::BlockedNodes* each : {&reserved, &draining}) {
            if (!each->text.empty())
                also_reserved += fmt::format(" Also, {}.{}", each->text, each->ways_out);
        }
        const NodeSet out =
            nodes_where(suitable, [](const Node& node) { return !node.in_service; });
        suitable = suitable - out;
        if (unmet_need(suitable)) {
            return fmt::format("It waits for nodes to return to service: {}.{}{}",
                               describe_outages(nodes_, out), also_reserved, other_account(true));
        }
        const NodeSet in_use = nodes_where(
            suitable, [](const Node& node) { return node.cpus_used + node.gpus_used > 0; });
        if (!in_use.empty() && !fit::fit(demand_, resources_, suitable, Capacity::free)) {
            auto unsuitable = fit::unsuitable_nodes(demand_, resources_, suitable, Capacity::free);
            const auto unused_right = enforced_ ? line_.explain_unused_right(job_) : std::nullopt;
            return explain_busy(job_, in_use, std::move(unsuitable), sharing_set_by(),
                                lacks_gpus(suitable)) +
                   describe_occupants(site_, rules_, job_, in_use) +
                   (unused_right ? " " + *unused_right : "") +
                   explain_lost_gpus(nodes_where(in_use, &Node::uses_gpus_while_empty)) +
                   (out.empty() ? "" : fmt::format(" Also, {}.", describe_outages(nodes_, out))) +
                   also_reserved + other_account(true);
        }
        if (native_.may_hide_some() && job_.reason.starts_with("ReqNodeNotAvail")) {
            return "Slurm says ReqNodeNotAvail. It may keep the nodes for maintenance or another "
                   "reservation that PrivateData hides.";
        }
        if (const auto limit = explain_reached_limit(site_, job_)) return *limit;
        if (const auto lack = explain_lack_of_licences(site_, job_)) return *lack;
        if (const auto reason = line_.erased_reason(job_)) {
            if (*reason == "BadConstraints") return starter::explain_unfit();
            Job as_slurm_saw_it = job_;
            as_slurm_saw_it.reason = *reason;
            return explain_reason(as_slurm_saw_it);
        }
        const NodeSet open = fit::suitable_nodes(demand_, resources_, suitable, Capacity::free);
        if (enforced_) {
            if (const auto place = line_.explain(job_, open)) return *place + also_reserved;
        }
        return fmt::format(
            "There seems to be room on {}, so it waits for its turn or for memory: Slurm says "
            "{}.{}",
            (open.empty() ? suitable : open).brief(), job_.reason, also_reserved);
    }

    /// A sentence about another account of the owner's whose nodes fit the job, if there is one.
    std::string other_account(bool must_have_room) {
        const Viewer& viewer = site_.viewer();
        // The owner's other account may belong to a team that the viewer is not in.
        if (viewer.is_limited && viewer.uid != job_.uid) return "";
        if (!enforced_ || access::nodes_of_own_reservations(native_, job_)) return "";
        for (const auto& account :
             access::other_accounts(site_, rules_.snapshot(), partitions_, job_)) {
            Job key = job_;
            key.account = account;
            const Grant grant = rules_.decision(key).grant;
            // Without the database, an account that seems to be in no team may be in one.
            if (grant == rules_.decision(job_).grant ||
                (!rules_from_database_ && grant.teams.empty()))
                continue;
            NodeSet there = rules_.allowed_nodes(key)->allowed & in_partitions_;
            if (must_have_room) {
                there = there - access::find_reserved(site_, native_, nodes_, key, there).nodes;
                there = there - find_draining(site_, rules_.snapshot(), key, there).nodes;
            }
            const Capacity capacity = must_have_room ? Capacity::free : Capacity::total;
            if (!fit::fit(demand_, resources_, there, capacity)) continue;
            there = fit::suitable_nodes(demand_, resources_, there, capacity);
            return fmt::format(" Submitted with -A {}, it could use {}{}.", account, there.brief(),
                               must_have_room ? ", where there seems to be room" : "");
        }
        return "";
    }

    const Site& site_;
    queue::QueueReviewer& rules_;
    starter::PlaceInLine& line_;
    const Nodes& nodes_;
    const access::SiteReservations& native_;
    const Job& job_;
    bool rules_from_database_, enforced_;
    fit::Resources resources_;
    std::vector<Partition> partitions_;
    NodeSet in_partitions_;
    /// What the job needs, less its partitions. Those are checked against in_partitions_ instead,
    /// because the inventory lacks sleeping cloud nodes and the partitions that PrivateData hides.
    fit::Demand demand_;
};

}  // namespace

std::string explain_wait(const Site& site, queue::QueueReviewer& rules, starter::PlaceInLine& line,
                         const Nodes& nodes, const access::SiteReservations& native, const Job& job,
                         const NodeSet& allowed, bool rules_from_database) {
    WaitExplainer explainer(site, rules, line, nodes, native, job, rules_from_database);
    if (queue::pending_reason(job, rules.now()) != PendingReason::held)
        return explainer.explain(allowed);
    // Slurm accepts a held job whether it fits or not, so sbatch has said nothing of that.
    const auto lack = explainer.explain_lack_of_nodes(allowed);
    return fmt::format("{}It is held ({}). To {}: scontrol release {}", lack ? *lack + " " : "",
                       job.reason, lack ? "release it" : "let it run", job.id);
}

}  // namespace reserve::why
