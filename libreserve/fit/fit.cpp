#include "fit/fit.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/assert.hpp"
#include "model/state.hpp"

namespace reserve::fit {
namespace {

bool looks_at_jobs(Capacity capacity) {
    return capacity >= Capacity::free;
}

bool has_enough(const OtherGres& there, const OtherGres& wanted) {
    return std::ranges::all_of(wanted, [&](const auto& entry) {
        const auto found = there.find(entry.first);
        return found != there.end() && found->second >= entry.second;
    });
}

/// What one node can give a job.
struct Candidate {
    const std::string* name;
    const NodeTraits* traits = nullptr;  ///< null for a node that we know nothing of
    std::optional<Reason> reason;        ///< why it can give nothing
    Share most;
    int most_gpus = std::numeric_limits<int>::max();  ///< that it has the CPUs and memory for
};

/// Holds nodes against one job, in the order of their names. The job's lists are read once, so that
/// a node costs about the same however long a user has made them.
class NodeTest {
public:
    NodeTest(const Demand& job, const Resources& resources, Capacity capacity, const Window& window)
        : job_(job),
          needs_(job.needs),
          resources_(resources),
          capacity_(capacity),
          inventory_(resources.inventory()),
          loads_(resources.loads()),
          partitions_(needs_.partitions.begin(), needs_.partitions.end()),
          least_cpus_(least_cpus_on_a_node(needs_)),
          least_gpus_(least_gpus_on_a_node(needs_)) {
        for (const auto& each : resources.reserved()) {
            if (each.window.overlaps(window)) reserved_.push_back(&each.nodes);
        }
        if (!is_plain_constraint(needs_.constraint)) return;
        for (auto& feature : split(needs_.constraint, "&|,")) features_.insert(std::move(feature));
        const bool any_will_do = needs_.constraint.find('|') != std::string::npos;
        features_needed_ =
            any_will_do ? std::min<std::size_t>(features_.size(), 1) : features_.size();
    }

    Candidate operator()(const std::string& name) {
        Candidate node{&name, inventory_.find(name)};
        if (job_.excluded.contains(name)) node.reason = Reason::excluded;
        if (!node.reason && node.traits != nullptr) node.reason = test_hardware(node);
        const auto has_it = [&](const NodeSet* nodes) { return nodes->contains(name); };
        if (!node.reason && std::ranges::any_of(reserved_, has_it)) node.reason = Reason::reserved;
        if (!node.reason && node.traits != nullptr && capacity_ != Capacity::total)
            node.reason = test_load(node);
        return node;
    }

    bool is_jobs_partition(const std::string& name) const { return partitions_.contains(name); }
    std::size_t partition_count() const { return partitions_.size(); }

private:
    using NameSet = std::unordered_set<std::string>;

    static std::size_t count_among(const Names& names, const NameSet& wanted) {
        return std::ranges::count_if(names,
                                     [&](const auto& name) { return wanted.contains(name); });
    }

    /// The same test serves for all that a node has, and for what is free of it.
    std::optional<Reason> shortage_in(int cpus, const GpuCounts& gpus) const {
        for (const auto* wanted : {&needs_.gpus_per_node, &needs_.gpus_per_job}) {
            for (const auto& entry : *wanted) {
                if (count_matching(gpus, entry.first) == 0) return Reason::gpu_type;
            }
        }
        for (const auto& [type, count] : needs_.gpus_per_node) {
            if (count_matching(gpus, type) < count) return Reason::gpus_per_node;
        }
        return cpus < least_cpus_ ? std::optional(Reason::cpus_per_node) : std::nullopt;
    }

    /// Under --mem-per-cpu, a CPU for which no memory is left is of no use.
    int cpus_with_memory(int cpus, std::int64_t memory_mb) const {
        if (!resources_.counts_memory() || needs_.memory_mb_per_cpu == 0) return cpus;
        return static_cast<int>(std::min<std::int64_t>(cpus, memory_mb / needs_.memory_mb_per_cpu));
    }

    int gpus_with_cpus_and_memory(const Share& share) const {
        std::int64_t most = std::numeric_limits<int>::max();
        if (needs_.cpus_per_gpu != 0) most = share.cpus / needs_.cpus_per_gpu;
        if (resources_.counts_memory() && needs_.memory_mb_per_gpu != 0)
            most = std::min(most, share.memory_mb / needs_.memory_mb_per_gpu);
        return static_cast<int>(most);
    }

    std::optional<Reason> test_hardware(Candidate& node) const {
        const NodeTraits& traits = *node.traits;
        if (!partitions_.empty() && count_among(traits.partitions, partitions_) == 0)
            return Reason::partition;
        if (features_needed_ > 0 && count_among(traits.features, features_) < features_needed_)
            return Reason::feature;
        if (const auto shortage = shortage_in(traits.cpus, traits.gpus)) return shortage;
        node.most = {cpus_with_memory(traits.cpus, traits.memory_mb), traits.memory_mb};
        if (!needs_.gpus_per_job.empty()) node.most.gpus = traits.gpus;
        node.most_gpus = gpus_with_cpus_and_memory(node.most);
        // Slurm tests --mem against the node's even where it does not count memory.
        if (traits.memory_mb < needs_.memory_mb_per_node || node.most.cpus < least_cpus_ ||
            node.most_gpus < least_gpus_)
            return Reason::memory_per_node;
        if (needs_.other_gres.empty()) return std::nullopt;
        // The inventory does not have these, so we know them only of the nodes in service.
        const auto load = resources_.loads().find(*node.name);
        return load == resources_.loads().end() ||
                       has_enough(load->second.node->other_gres, needs_.other_gres)
                   ? std::nullopt
                   : std::optional(Reason::other_gres);
    }

    std::optional<Reason> test_load(Candidate& node) {
        const Resources::Load* load = loads_.find(*node.name);
        if (load == nullptr) return Reason::out_of_service;
        if (!looks_at_jobs(capacity_)) return std::nullopt;

        const bool preempts = load->has_scavengers && capacity_ == Capacity::free_or_preemptable;
        const bool scavengers_stay = load->has_scavengers && !preempts;
        const bool ends_up_empty = load->users.empty() && (preempts || load->node->cpus_used == 0);
        Share& most = node.most = preempts ? load->after_preempting() : load->free;
        if (load->node->completing || shortage_in(most.cpus, most.gpus) ||
            !has_enough(most.other_gres, needs_.other_gres) ||
            (job_.sharing == Sharing::nobody && (scavengers_stay || !ends_up_empty)))
            return Reason::busy;

        const auto is_own = [&](uid_t user) { return user == job_.uid; };
        if (!is_own(load->only_for.value_or(job_.uid)) ||
            (job_.sharing == Sharing::same_user &&
             (scavengers_stay || !std::ranges::all_of(load->users, is_own))))
            return Reason::other_user;

        most.cpus = cpus_with_memory(most.cpus, most.memory_mb);
        node.most_gpus = gpus_with_cpus_and_memory(most);
        const auto memory = least_memory_on_a_node(needs_, load->usable_memory(), least_gpus_);
        return resources_.counts_memory() && most.memory_mb < memory
                   ? std::optional(Reason::memory_in_use)
                   : std::nullopt;
    }

    const Demand& job_;
    const Needs& needs_;
    const Resources& resources_;
    Capacity capacity_;
    NodeCursor<NodeTraits> inventory_;
    NodeCursor<Resources::Load> loads_;
    NameSet partitions_, features_;
    int least_cpus_, least_gpus_;
    std::size_t features_needed_ = 0;
    std::vector<const NodeSet*> reserved_;
};

/// What a job still lacks, as it is given nodes of one partition.
class Allocation {
public:
    Allocation(const Demand& job, const Resources& resources, Capacity capacity)
        : job_(job),
          keeps_shares_(looks_at_jobs(capacity)),
          cpus_short_(job.needs.cpus),
          gpus_short_(job.needs.gpus_per_job) {
        // Only for the free capacities are the largest nodes taken first, so only there does
        // reaching the job's most nodes prove anything. For a job with no -N, Slurm may show as its
        // most nodes a guess that leaves GPUs out.
        const int most = job.needs.most_nodes;
        if (keeps_shares_ &&
            total(gpus_short_) <= std::int64_t{most} * resources.most_gpus_on_a_node())
            most_nodes_ = most;
    }

    void add(const Candidate& node) {
        if (!lack() || nodes_ >= most_nodes_) return;
        ++nodes_;
        const Needs& needs = job_.needs;
        const int for_whole_tasks = node.most.cpus - node.most.cpus % needs.cpus_per_task;
        Share share{job_.sharing == Sharing::nobody
                        ? node.most.cpus
                        : std::max(needs.cpus_per_node, std::min(cpus_short_, for_whole_tasks))};
        if (keeps_shares_) share.gpus = needs.gpus_per_node;
        GpuCounts left = gpus_short_.empty() ? GpuCounts{} : node.most.gpus;
        int gpus = 0;
        for (auto& [type, count] : gpus_short_) {
            const int taken = take_gpus(left, type, std::min(count, node.most_gpus - gpus));
            count -= taken;
            gpus += taken;
            if (keeps_shares_) share.gpus[type] = std::max(share.gpus[type], taken);
        }
        gpus = std::max(gpus, total(needs.gpus_per_node));
        share.cpus = std::max(share.cpus, gpus * needs.cpus_per_gpu);
        cpus_short_ -= std::min({cpus_short_, share.cpus, for_whole_tasks});
        if (!keeps_shares_) return;
        share.memory_mb = memory_for(needs, node.most.memory_mb, share.cpus, gpus);
        share.other_gres = needs.other_gres;
        shares_[*node.name] = std::move(share);
    }

    std::optional<Reason> lack() const {
        if (nodes_ < job_.needs.nodes) return Reason::too_few_nodes;
        if (cpus_short_ > 0) return Reason::too_few_cpus;
        return total(gpus_short_) > 0 ? std::optional(Reason::too_few_gpus) : std::nullopt;
    }

    const ByNode<Share>& shares() const { return shares_; }

private:
    const Demand& job_;
    bool keeps_shares_;
    int nodes_ = 0, most_nodes_ = std::numeric_limits<int>::max(), cpus_short_;
    GpuCounts gpus_short_;
    ByNode<Share> shares_;
};

/// A job runs in only one of its partitions, so each is filled by itself. All are filled in one
/// pass over the nodes, since slurmctld may be waiting.
class AllocationByPartition {
public:
    AllocationByPartition(const Demand& job, const NodeTest& test, Allocation empty)
        : job_(job), test_(test), empty_(std::move(empty)) {}

    void add(const Candidate& node) {
        if (test_.partition_count() < 2) return add_to({}, node);
        for (const auto& name : node.traits->partitions) {
            if (test_.is_jobs_partition(name)) add_to(name, node);
        }
    }

    bool fits() const {
        return complete_ >=
               (job_.in_every_partition ? std::max<std::size_t>(1, test_.partition_count()) : 1);
    }

    /// `furthest` is the reason to give if no node could be added.
    Result result(Reason furthest) const {
        if (!fits()) {
            for (const auto& entry : allocations_)
                furthest = std::max(furthest, entry.second.lack().value_or(furthest));
            return {furthest};
        }
        if (allocations_.size() > 1) {  // Slurm tries them in the job's order
            for (const auto& name : job_.needs.partitions) {
                const auto found = allocations_.find(name);
                if (found != allocations_.end() && !found->second.lack())
                    return {.shares = found->second.shares()};
            }
        }
        return {.shares = allocations_.begin()->second.shares()};
    }

private:
    using Allocations = std::map<std::string_view, Allocation>;

    void add_to(std::string_view partition, const Candidate& node) {
        Allocation& allocation = allocations_.try_emplace(partition, empty_).first->second;
        if (!allocation.lack()) return;
        allocation.add(node);
        if (!allocation.lack()) ++complete_;
    }

    const Demand& job_;
    const NodeTest& test_;
    const Allocation empty_;
    Allocations allocations_;
    std::size_t complete_ = 0;
};

/// Why the job cannot have enough of its --nodelist, if so.
std::optional<Reason> test_required(const Demand& job, NodeTest test, const NodeSet& nodes) {
    std::size_t present = 0, usable = 0;
    Reason furthest = Reason::excluded;
    for (const auto& name : job.required) {
        if (!nodes.contains(name)) continue;
        ++present;
        const auto reason = test(name).reason;
        furthest = std::max(furthest, reason.value_or(furthest));
        if (!reason) ++usable;
    }
    if (usable >= job.picks) return std::nullopt;
    return present < job.picks ? Reason::required_nodes : furthest;
}

NodeSet select_nodes(const Demand& job, const Resources& resources, NodeTest test,
                     const NodeSet& nodes, const std::function<bool(const std::string&)>& is_wanted,
                     std::size_t most) {
    const bool is_confined = std::cmp_greater_equal(job.required.size(), job.needs.nodes) &&
                             fit(job, resources, job.required, Capacity::total, {0, 0});
    Names names;
    for (const auto& name : is_confined ? job.required : nodes) {
        if (names.size() == most) break;
        if ((!is_confined || nodes.contains(name)) && !test(name).reason &&
            (!is_wanted || is_wanted(name)))
            names.push_back(name);
    }
    return NodeSet(std::move(names));
}

}  // namespace

Result fit(const Demand& job, const Resources& resources, const NodeSet& nodes, Capacity capacity,
           const Window& window) {
    RESERVE_ASSERT(job.picks <= job.required.size() && job.needs.cpus_per_task > 0);
    NodeTest test(job, resources, capacity, window);
    if (job.picks > 0) {
        if (const auto reason = test_required(job, test, nodes)) return {reason};
    }

    AllocationByPartition allocation(job, test, Allocation(job, resources, capacity));
    const bool is_confined = job.picks < job.required.size();
    Reason furthest = Reason::excluded;
    std::vector<Candidate> with_room;
    for (const auto& name : is_confined ? job.required : nodes) {
        if (is_confined && !nodes.contains(name)) continue;
        Candidate node = test(name);
        if (node.reason) {
            furthest = std::max(furthest, *node.reason);
        } else if (node.traits == nullptr) {
            return {};
        } else if (looks_at_jobs(capacity)) {
            with_room.push_back(std::move(node));
        } else {
            allocation.add(node);
            if (allocation.fits()) return {};  // most jobs end here, at their first node
        }
    }

    // The job's --nodelist first, then the roomiest in what it is most likely to be short of.
    const bool by_gpus = !job.needs.gpus_per_job.empty();
    std::ranges::stable_sort(with_room, std::greater{}, [&](const Candidate& each) {
        return std::tuple(job.required.contains(*each.name), by_gpus ? total(each.most.gpus) : 0,
                          each.most.cpus);
    });
    for (const Candidate& node : with_room) allocation.add(node);
    return allocation.result(furthest);
}

NodeSet suitable_nodes(const Demand& job, const Resources& resources, const NodeSet& nodes,
                       Capacity capacity, const Window& window) {
    return select_nodes(job, resources, {job, resources, capacity, window}, nodes, {}, SIZE_MAX);
}

NodeSet first_suitable_nodes(const Demand& job, const Resources& resources, const NodeSet& nodes,
                             const std::function<bool(const std::string&)>& is_wanted,
                             std::size_t most) {
    return select_nodes(job, resources, {job, resources, Capacity::total, {}}, nodes, is_wanted,
                        most);
}

std::map<Reason, NodeSet> unsuitable_nodes(const Demand& job, const Resources& resources,
                                           const NodeSet& nodes, Capacity capacity) {
    NodeTest test(job, resources, capacity, {});
    std::map<Reason, Names> names;
    for (const auto& name : nodes) {
        if (const auto reason = test(name).reason) names[*reason].push_back(name);
    }
    return {names.begin(), names.end()};
}

bool is_plain_constraint(std::string_view constraint) {
    const auto has = [&](const char* signs) {
        return constraint.find_first_of(signs) != std::string_view::npos;
    };
    return !has("[(*!") && !(has("|") && has("&,"));
}

}  // namespace reserve::fit
