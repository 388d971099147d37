#include "starter/limit_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/scheduler_settings.hpp"
#include "starter/boosts.hpp"

namespace reserve::starter {

std::map<std::string, std::int64_t> licences_in(const std::string& text) {
    std::map<std::string, std::int64_t> counts;
    if (text.find('|') != std::string::npos) return counts;
    for (const auto& item : split(text, ",;")) {
        const Names parts = split(item, ":*=");
        if (!parts.empty())
            counts[parts[0]] += parts.size() > 1 ? parse_count(parts[1]).value_or(0) : 1;
    }
    return counts;
}

LimitCheck::LimitCheck(const QueueView& view, const StarterState& state)
    : site_(view.site), preemption_(view.preemption), room_(view.room), state_(state) {
    constexpr std::size_t most_users_looked_up = 20;
    room_.allow_lookups(most_users_looked_up);
    // These may well be free by Slurm's next pass, and a job that waits for them must keep its
    // turn.
    for (const auto& licences : view.index.aftermath().licences) {
        for (const auto& [name, count] : licences_in(licences)) taken_licences_[name] -= count;
    }
}

std::optional<LimitCheck::Verdict> LimitCheck::limit_on(const QueueIndex::Entry& entry) {
    constexpr int most_tried = 4;  // of jobs that are alike
    const Job& job = *entry.job;
    const Limits* limits = room_.limits_of(job);
    const auto reached = limits != nullptr ? reached_limit(job, site_.name_of(job.uid), *limits,
                                                           preemption_.partitions())
                                           : std::nullopt;
    const bool is_said = entry.line->reason == queue::PendingReason::limit;
    const std::string* erased = erased_limit(job, state_);
    std::string reason = !is_said ? "" : erased != nullptr ? *erased : job.reason;

    const std::size_t with_time = entry.likeness() ^ std::hash<Time>{}(job.least_time);
    const bool goes_by_time = queue::LimitReason(reason).depends_on_time ||
                              said_.contains(with_time) ||
                              (reached && reached->limit.setting == "MaxWall");
    const std::size_t likeness = goes_by_time ? with_time : entry.likeness();
    if (!is_said && !reached && !said_.contains(likeness)) return std::nullopt;
    Verdict verdict{.key = fmt::format("limit-{:x}", likeness),
                    .fingerprint = room_.fingerprint_of_limits(job)};
    const auto backoff = state_.backoffs.find(verdict.key);
    const bool was_said_again =
        (erased == nullptr && boost_on(job, state_) != nullptr) ||
        (backoff != state_.backoffs.end() && backoff->second.fingerprint == verdict.fingerprint);
    const bool can_be_counted = reason == "Licenses"
                                    ? !licences_in(job.licences).empty()
                                    : limits != nullptr && queue::LimitReason(reason).is_counted;
    if (can_be_counted && !reached && !was_said_again && !said_.contains(likeness))
        return std::nullopt;  // it has lifted since

    if (is_said) said_.try_emplace(likeness, reason);
    if (said_.contains(likeness)) reason = said_.at(likeness);
    // Slurm skips a job at a limit on the number of jobs, or on time, before it looks for nodes.
    const bool is_on_resources =
        reached ? !reached->limit.resource.empty() : queue::LimitReason(reason).is_on_resources;
    verdict.stops_others = is_on_resources && stops_at_limits(site_.controller());
    // An update would clear the reason in squeue, so none is made where Slurm and the counts agree.
    verdict.is_worth_a_try = ++seen_[likeness] <= most_tried && !(reached && !reason.empty());
    return verdict;
}

bool LimitCheck::would_be_at_a_limit(Job job, const std::string& qos) {
    const Limits* limits = room_.limits_of(job);
    job.qos = {qos};
    return limits != nullptr &&
           reached_limit(job, site_.name_of(job.uid), *limits, preemption_.partitions());
}

LimitCheck::Licences LimitCheck::licences_for(const Job& job) {
    Licences found = Licences::enough;
    for (const auto& [name, count] : licences_in(job.licences)) {
        const auto& free = room_.free_licences();
        if (kept_licences_.contains(name)) return Licences::kept;
        if (free.contains(name) && free.at(name) - taken_licences_[name] < count)
            found = Licences::too_few;
    }
    // Licences are the cluster's, so the job comes before any team's later ones.
    if (found == Licences::too_few && stops_at_licences(site_.controller())) {
        for (const auto& entry : licences_in(job.licences)) kept_licences_.insert(entry.first);
    }
    return found;
}

void LimitCheck::take_licences(const Job& job) {
    for (const auto& [name, count] : licences_in(job.licences)) taken_licences_[name] += count;
}

}  // namespace reserve::starter
