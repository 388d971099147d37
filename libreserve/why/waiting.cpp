#include "why/waiting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "access/slurm_access.hpp"
#include "base/choice.hpp"
#include "lists/reservation_list.hpp"
#include "rules/wording.hpp"
#include "starter/readiness.hpp"
#include "steering/markers.hpp"
#include "why/job_and_handovers.hpp"
#include "why/limit_text.hpp"

namespace reserve::why {
namespace {

/// Whether Slurm's reason means that nothing but nodes stands in the job's way.
bool waits_for_nodes(const Job& job, Time now) {
    // Slurm keeps this reason until it next looks at the job.
    if (job.reason == "BeginTime") return job.eligible <= now || starter::seems_paused(job, now);
    return contains({"None", "Resources", "Priority", "BadConstraints", "NodeDown", "Reservation"},
                    job.reason) ||
           job.reason.starts_with("ReqNodeNotAvail") || job.reason.starts_with("Nodes required");
}

std::string describe_outages(const Nodes& nodes, const NodeSet& out) {
    ByNode<std::string> states;
    for (const auto& name : out) states[name] = nodes.find(name)->state_and_reason();
    return lists::describe_broken(states, out);
}

/// The nodes that could serve the job, by what keeps it off them just now.
struct Obstacles {
    Names out_of_service, kept_to_another, full, open;
    Names full_but_empty;  ///< those of `full` whose GPUs are taken though nothing runs

    Obstacles(const Nodes& nodes, const NodeSet& suitable, const Job& job, const Jobs& others) {
        NodeSet used_by_others;
        if (job.sharing == Sharing::same_user) {
            for (const Job& other : others) {
                if (other.stage != Job::Stage::running || other.uid == job.uid) continue;
                used_by_others = used_by_others | nodes_named_in(other.nodes);
            }
        }
        const int gpus =
            std::max(total(job.needs.gpus_per_node), std::min(1, total(job.needs.gpus_per_job)));
        const int cpus = std::max(job.needs.cpus_per_node, job.needs.cpus / job.needs.nodes);
        for (const auto& name : suitable) {
            const Node* node = nodes.find(name);
            if (node == nullptr) {  // a sleeping cloud node
                open.push_back(name);
                continue;
            }
            const bool has_room =
                node->traits.cpus - node->cpus_used >= std::min(cpus, node->traits.cpus) &&
                node->gpus_free >= gpus;
            if (!node->in_service) {
                out_of_service.push_back(name);
            } else if (!has_room || (job.sharing == Sharing::nobody && node->cpus_used > 0)) {
                full.push_back(name);
                if (node->uses_gpus_while_empty()) full_but_empty.push_back(name);
            } else if (node->only_for.value_or(job.uid) != job.uid ||
                       used_by_others.contains(name)) {
                kept_to_another.push_back(name);
            } else {
                open.push_back(name);
            }
        }
    }
};

std::string explain_busy(const Job& job, const Obstacles& nodes, NodeAccess access) {
    const std::string policy =
        access == NodeAccess::shared ? "" : fmt::format(" (node access {})", spelling(access));
    if (!nodes.kept_to_another.empty()) {
        return fmt::format(
            "It waits for a node to itself: there is room on {}, but another user's jobs run "
            "there, and a node takes one user at a time{}.",
            NodeSet(nodes.kept_to_another).brief(),
            policy.empty() ? " (--exclusive=user)" : policy);
    }
    const NodeSet busy(nodes.full);
    const char* verb = busy.size() == 1 ? "is" : "are";
    if (job.sharing == Sharing::nobody) {
        return fmt::format(
            "It waits for a whole node: {} {} in use, and a node takes one job at a time{}.",
            busy.brief(), verb, policy.empty() ? " (--exclusive)" : policy);
    }
    const bool wants_gpus = total(job.needs.gpus_per_node) + total(job.needs.gpus_per_job) > 0;
    return fmt::format("It waits for {}: {} {} full.", wants_gpus ? "free GPUs" : "room",
                       busy.brief(), verb);
}

/// PrivateData can hide a suspended job, so this does not say which of the two it is.
std::string explain_lost_gpus(const Obstacles& nodes) {
    if (nodes.full_but_empty.empty()) return "";
    return fmt::format(
        " But no job is running on {}. Unless a suspended one has the GPUs, Slurm has lost count "
        "of them, and an administrator can run: scontrol reconfigure.",
        NodeSet(nodes.full_but_empty).brief());
}

/// Where one job could start, as things stand.
class Prospects {
public:
    Prospects(Site& site, queue::QueueReviewer& rules, starter::PlaceInLine& line,
              const Nodes& nodes, const access::SiteReservations& native, const Job& job,
              bool rules_are_whole)
        : site_(site),
          rules_(rules),
          line_(line),
          nodes_(nodes),
          native_(native),
          job_(job),
          rules_are_whole_(rules_are_whole),
          enforced_(site.policy().mode == Mode::enforce && site.controller().runs_our_plugin()),
          inventory_(nodes.inventory()),
          partitions_(site.cluster().partitions()),
          in_partitions_(access::nodes_of_partitions(partitions_, job).value_or(nodes.names)),
          required_(nodes_named_in(job.nodelist)),
          any_partition_(job) {
        any_partition_.needs.partitions.clear();
    }

    /// Why it could not start even if all of its nodes were idle.
    std::optional<std::string> explain_lack_of_nodes(const NodeSet& allowed) {
        if (enforced_ && rules_are_whole_) {
            if (const auto coming = explain_coming_nodes(site_, rules_, inventory_, job_))
                return *coming + other_account(false);
        }
        if (allowed.empty() && rules_.decision(job_).verdict == Verdict::reject)
            return "It waits until its team holds nodes again." + other_account(false);
        if (const auto misfit = explain_misfit(reach_within(allowed)))
            return *misfit + other_account(false);
        return explain_own_reservations(narrowed(reach_within(allowed), ""));
    }

    std::string explain(const NodeSet& allowed) {
        if (const auto lack = explain_lack_of_nodes(allowed)) return *lack;
        if (enforced_ && rules_are_whole_ &&
            rules_.review(job_).status == queue::Review::Status::stale) {
            return "It has not been steered since the last change. An administrator can run: "
                   "reservectl sync";
        }
        if (!waits_for_nodes(job_, rules_.now())) return explain_reason(job_);
        NodeSet candidates = narrowed(reach_within(allowed), job_.exclude);
        if (const auto need = unmet_need(inventory_, candidates, needs())) {
            return fmt::format("Its own --exclude leaves it nowhere to run: it {}.", *need);
        }
        if (const auto misfit = explain_own_reservations(candidates)) return *misfit;
        if (const auto own = access::nodes_of_own_reservations(native_, job_))
            candidates = candidates & *own;
        if (const auto later = access::own_reservation_ahead(native_, job_, rules_.now()))
            return fmt::format("It waits for the start of {}.", describe(*later, rules_.now()));
        return explain_obstacles(suitable_nodes(inventory_, candidates, needs()),
                                 rules_.decision(job_).access);
    }

private:
    const Needs& needs() const { return any_partition_.needs; }

    const NodeSet& reach_within(const NodeSet& allowed) const {
        return enforced_ ? allowed : nodes_.names;
    }

    std::optional<std::string> explain_own_reservations(const NodeSet& candidates) const {
        const auto own = access::nodes_of_own_reservations(native_, job_);
        const auto need = own ? unmet_need(inventory_, candidates & *own, needs()) : std::nullopt;
        if (!need) return std::nullopt;
        return fmt::format("It cannot run in Slurm's reservation {}: it {}, and there {}.",
                           join(job_.reservations, " or "), *need, holders_of(*own));
    }

    std::string holders_of(const NodeSet& nodes) const {
        const Viewer& viewer = site_.viewer();
        return describe_holders(rules_.snapshot(), nodes, rules_.now(),
                                viewer.hidden.reservations ? &viewer.teams : nullptr);
    }

    /// By the job's partitions, an excluded list and its --nodelist.
    NodeSet narrowed(const NodeSet& reach, std::string_view exclude) const {
        const NodeSet nodes = (reach & in_partitions_) - nodes_named_in(exclude);
        return std::cmp_greater_equal(required_.size(), needs().nodes) ? nodes & required_ : nodes;
    }

    Obstacles obstacles_on(const NodeSet& suitable) {
        return {nodes_, suitable, job_,
                job_.sharing == Sharing::same_user ? *site_.cluster().jobs() : Jobs{}};
    }

    std::string explain_reason(const Job& job) {
        return explain_limit(site_, job)
            .value_or(
                fmt::format("It waits for something other than nodes: Slurm says {}.", job.reason));
    }

    std::optional<std::string> explain_misfit(const NodeSet& reach) {
        const NodeSet inside = reach & in_partitions_;
        const auto need = queue::unmet_need(inventory_, inside, any_partition_, nodes_.names);
        if (!need) return std::nullopt;
        const NodeSet elsewhere =
            (required_.empty() ? suitable_nodes(inventory_, in_partitions_, needs()) : required_) -
            reach;
        const std::string holders = elsewhere.empty() ? "" : ", and " + holders_of(elsewhere);
        if (inside.empty() && !reach.empty()) {
            return fmt::format("It cannot run there: it may use only {}{}.", reach.brief(),
                               holders);
        }
        return fmt::format("It cannot run on those: it {}{}.", *need, holders);
    }

    std::string explain_obstacles(const NodeSet& could_serve, NodeAccess access) {
        const access::Hindrance reserved =
            access::find_hindrance(site_, native_, nodes_, job_, could_serve);
        NodeSet suitable = could_serve - reserved.nodes;
        if (!reserved.nodes.empty() && unmet_need(inventory_, suitable, needs())) {
            return fmt::format("It waits for nodes that Slurm keeps: {}.{}{}", reserved.text,
                               reserved.ways_out, other_account(true));
        }
        const access::Hindrance draining = find_draining(site_, rules_.snapshot(), job_, suitable);
        suitable = suitable - draining.nodes;
        if (!draining.nodes.empty() && unmet_need(inventory_, suitable, needs())) {
            return fmt::format("It waits for a handover: {}.{}{}", draining.text, draining.ways_out,
                               other_account(true));
        }
        std::string also_reserved;
        for (const access::Hindrance* each : {&reserved, &draining}) {
            if (!each->text.empty())
                also_reserved += fmt::format(" Also, {}.{}", each->text, each->ways_out);
        }
        const Obstacles obstacles = obstacles_on(suitable);
        const NodeSet out(obstacles.out_of_service);
        if (unmet_need(inventory_, suitable - out, needs())) {
            return fmt::format("It waits for nodes to return to service: {}.{}{}",
                               describe_outages(nodes_, out), also_reserved, other_account(true));
        }
        if (std::cmp_less(obstacles.open.size(), needs().nodes) &&
            obstacles.open.size() + out.size() != suitable.size()) {
            return explain_busy(job_, obstacles, access) + explain_lost_gpus(obstacles) +
                   (out.empty() ? "" : fmt::format(" Also, {}.", describe_outages(nodes_, out))) +
                   also_reserved + other_account(true);
        }
        if (native_.may_hide_some() && job_.reason.starts_with("ReqNodeNotAvail")) {
            return "Slurm says ReqNodeNotAvail. It may keep the nodes for maintenance or another "
                   "reservation that PrivateData hides.";
        }
        if (const auto limit = explain_reached_limit(site_, job_)) return *limit;
        if (const auto reason = line_.erased_reason(job_)) {
            if (*reason == "BadConstraints") return starter::explain_unfit();
            Job as_slurm_saw_it = job_;
            as_slurm_saw_it.reason = *reason;
            return explain_reason(as_slurm_saw_it);
        }
        if (enforced_) {
            if (const auto place = line_.explain(job_, NodeSet(obstacles.open)))
                return *place + also_reserved;
        }
        return fmt::format(
            "There seems to be room on {}, so it waits for its turn or for memory: Slurm says "
            "{}.{}",
            NodeSet(obstacles.open).brief(), job_.reason, also_reserved);
    }

    /// A sentence about another account of the owner's whose nodes fit the job, if there is one.
    std::string other_account(bool must_have_room) {
        const Viewer& viewer = site_.viewer();
        if (viewer.is_limited && viewer.uid != job_.uid) return "";  // it may be another team's
        if (!enforced_ || access::nodes_of_own_reservations(native_, job_)) return "";
        const auto parts = steering::ExcludeList::split(job_.exclude);
        for (const auto& account :
             access::other_accounts(site_, rules_.snapshot(), partitions_, job_)) {
            Job key = job_;
            key.account = account;
            const Grant grant = rules_.decision(key).grant;
            // Without the database, an account that seems to be in no team may be in one.
            if (grant == rules_.decision(job_).grant || (!rules_are_whole_ && grant.teams.empty()))
                continue;
            const NodeSet reach = rules_.allowed_nodes(key)->allowed & in_partitions_;
            if (queue::unmet_need(inventory_, reach, any_partition_, nodes_.names)) continue;
            NodeSet there =
                suitable_nodes(inventory_, narrowed(reach, parts ? parts->own : ""), needs());
            if (must_have_room) {
                there = there - access::find_hindrance(site_, native_, nodes_, key, there).nodes;
                there = there - find_draining(site_, rules_.snapshot(), key, there).nodes;
                there = NodeSet(obstacles_on(there).open);
            }
            if (unmet_need(inventory_, there, needs())) continue;
            return fmt::format(" Submitted with -A {}, it could use {}{}.", account, there.brief(),
                               must_have_room ? ", where there seems to be room" : "");
        }
        return "";
    }

    Site& site_;
    queue::QueueReviewer& rules_;
    starter::PlaceInLine& line_;
    const Nodes& nodes_;
    const access::SiteReservations& native_;
    const Job& job_;
    bool rules_are_whole_, enforced_;
    Inventory inventory_;
    std::vector<Partition> partitions_;
    NodeSet in_partitions_, required_;
    /// The inventory lacks sleeping cloud nodes, and partitions that PrivateData hides, so
    /// in_partitions_ stands for this job's.
    Job any_partition_;
};

}  // namespace

std::string explain_wait(Site& site, queue::QueueReviewer& rules, starter::PlaceInLine& line,
                         const Nodes& nodes, const access::SiteReservations& native, const Job& job,
                         const NodeSet& allowed, bool rules_are_whole) {
    Prospects prospects(site, rules, line, nodes, native, job, rules_are_whole);
    if (!job.reason.starts_with("JobHeld") && job.reason != "JobHoldMaxRequeue")
        return prospects.explain(allowed);
    // Slurm accepts a held job whether it fits or not, so sbatch has said nothing of that.
    const auto lack = prospects.explain_lack_of_nodes(allowed);
    return fmt::format("{}It is held ({}). To {}: scontrol release {}", lack ? *lack + " " : "",
                       job.reason, lack ? "release it" : "let it run", job.id);
}

}  // namespace reserve::why
