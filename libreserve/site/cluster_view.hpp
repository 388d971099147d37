#pragma once

#include "site/cluster_cache.hpp"

namespace reserve::inline site {

/// Slurm as one command, request or round of the watcher sees it. Each part is fetched when it is
/// first needed, and never changes after that. So all the steps of an operation agree with each
/// other, and slurmctld, which takes no submit while it packs an answer, is asked only once.
///
/// To see a change, make another view with renewed(). The methods throw as SlurmReader's do.
class ClusterView {
public:
    explicit ClusterView(ClusterCache& cache) : cache_(&cache) {}

    const Controller& controller() const { return *get<Controller>(Part::controller); }
    std::shared_ptr<const Nodes> nodes() const { return get<Nodes>(Part::nodes); }
    /// With those of `wanted` that Slurm hides, as far as most_hidden_nodes_asked allows.
    std::shared_ptr<const Nodes> nodes_including(const Names& wanted) const;
    /// Those that are queued or running.
    std::shared_ptr<const Jobs> jobs() const { return get<Jobs>(Part::jobs); }
    std::vector<Partition> partitions() const { return list<Partition>(Part::partitions); }
    std::vector<NativeReservation> reservations() const {
        return list<NativeReservation>(Part::reservations);
    }
    std::vector<Qos> qos() const { return list<Qos>(Part::qos); }
    const Accounts& accounts() const { return *get<Accounts>(Part::accounts); }

    bool has_fetched(Part part) const { return slot(part).answer != nullptr; }

    /// A view that has these parts as they are when it is first asked for them, and shares the
    /// rest.
    ClusterView renewed(std::initializer_list<Part> parts) const;
    /// For a caller that knows what its own updates have made of the nodes.
    ClusterView with_nodes(Nodes nodes) const;
    /// For a caller that has the jobs which matter to it, and would not load the whole queue.
    ClusterView with_jobs(Jobs jobs) const;

private:
    struct Slot {
        ClusterCache::Answer answer;
        bool must_be_new = false;
    };

    Slot& slot(Part part) const { return slots_.at(static_cast<std::size_t>(part)); }

    template <class Value>
    std::shared_ptr<const Value> get(Part part) const {
        Slot& own = slot(part);
        if (!own.answer) own.answer = cache_->get(part, own.must_be_new);
        return std::static_pointer_cast<const Value>(own.answer);
    }

    /// A copy, since a caller may change Slurm, and so replace the view, while it goes through it.
    template <class Item>
    std::vector<Item> list(Part part) const {
        return *get<std::vector<Item>>(part);
    }

    ClusterCache* cache_;
    mutable std::array<Slot, part_count> slots_;
};

}  // namespace reserve::inline site
