#include "queue/barred_jobs.hpp"

#include <algorithm>

#include "steering/markers.hpp"
#include "steering/time_left.hpp"

namespace reserve::queue {

std::shared_ptr<const Barrier> BarredJobs::barrier_of(const Job& job) {
    constexpr std::size_t most_of_a_kind = 64;
    const steering::Steering& steering = rules_.steering();
    const Time now = rules_.now();
    const Window stay = job.has_our_time_limit ? Window{now} : stay_of(job, now);
    const auto& barriers = steering.barriers();
    const auto reached =
        std::ranges::lower_bound(barriers, stay.end, {}, &Barrier::time) - barriers.begin();
    // The site's reservation decides where such a job runs, and with MAINT no barrier binds it.
    if (reached == 0 || !steering::ReservationNames(job.reservations).site.empty()) return nullptr;

    const auto allowed = rules_.allowed_nodes(job);
    const auto [drains, is_new] = has_draining_nodes_.try_emplace(allowed->sum);
    if (is_new) drains->second = !steering.behind_barriers({now}, allowed->allowed).empty();
    if (!drains->second) return nullptr;

    auto& alike =
        known_[{allowed->sum, std::hash<std::string>{}(job.exclude), job.nodelist, reached}];
    for (const auto& [needs, barrier] : alike) {
        if (needs == job.needs) return barrier;
    }
    if (!inventory_) inventory_ = site_.view().nodes()->inventory();
    fit::Demand demand = demand_of(job, rules_.snapshot().nodes());
    // In a list that is as it was submitted, the allowed nodes are the user's own part.
    if (!steering::ExcludeList::split(job.exclude)) demand.excluded = nodes_named_in(job.exclude);
    auto found = steering::barrier_in_the_way(steering, *inventory_, std::move(demand),
                                              allowed->allowed, stay);
    if (alike.size() == most_of_a_kind) alike.clear();
    return alike
        .emplace_back(job.needs,
                      found ? std::make_shared<const Barrier>(std::move(*found)) : nullptr)
        .second;
}

}  // namespace reserve::queue
