#include "steering/short_jobs.hpp"

namespace reserve::steering {

Time longest_short_limit(const Policy& policy, const TermsByPartition& terms,
                         const Names& partitions) {
    Time over_time = partitions.empty() ? forever : 0;
    for (const auto& name : partitions) {
        const auto found = terms.find(name);
        over_time = std::max(over_time, found != terms.end() ? found->second.over_time : forever);
    }
    return std::max<Time>(0, policy.short_jobs.max_time - over_time) / 60 * 60;
}

bool is_short(const Policy& policy, const TermsByPartition& terms, const Names& partitions,
              std::optional<Time> time_limit) {
    if (!time_limit || *time_limit > policy.short_jobs.max_time) return false;
    const Time longest = longest_short_limit(policy, terms, partitions);
    if (longest == 0 || *time_limit > longest) return false;
    // For a job with no --time, Slurm shows the MaxTime of one of its partitions, and then gives it
    // that of the one where it starts.
    const auto max_time_of = [&](const std::string& name) { return terms.at(name).max_time; };
    return std::ranges::count(partitions, *time_limit, max_time_of) == 0 ||
           max_time_of(std::ranges::max(partitions, {}, max_time_of)) <= longest;
}

void Offers::note(JobId job, NodeSet nodes, Time now) {
    const std::lock_guard lock(mutex_);
    offers_.erase(job);
    if (nodes.empty()) return;
    std::erase_if(offers_, [&](const auto& entry) { return entry.second.is_over(now); });
    offers_[job] = {std::move(nodes), now};
}

NodeSet Offers::take(JobId job, Time now) {
    const std::lock_guard lock(mutex_);
    const auto offer = offers_.extract(job);
    return offer && !offer.mapped().is_over(now) ? std::move(offer.mapped().nodes) : NodeSet{};
}

}  // namespace reserve::steering
