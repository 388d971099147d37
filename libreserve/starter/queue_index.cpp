#include "starter/queue_index.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "starter/boosts.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {

using queue::PendingReason;

namespace {

std::string singleton_key(const Job& job) {
    return fmt::format("{} {}", job.uid, job.name);
}

/// "12" and "15" of "afterok:12(unfulfilled),after:15_3+10(unfulfilled)", and a singleton's key.
Names dependencies_of(const Job& job) {
    Names keys;
    if (job.stage != Job::Stage::queued || job.reason != "Dependency") return keys;
    for (const auto& part : split(job.dependency, ":,?")) {
        const std::string word = part.substr(0, part.find_first_of("_+("));
        if (parse_count(word)) keys.push_back(word);
        if (word == "singleton") keys.push_back(singleton_key(job));
    }
    return keys;
}

}  // namespace

std::size_t QueueIndex::Entry::demand_key() const {
    if (known_demand) return *known_demand;
    const Needs& needs = job->needs;
    std::string more = fmt::format("{} {}", needs.memory_mb_per_gpu, needs.cpus_per_gpu);
    for (const auto& [name, count] : needs.other_gres) more += fmt::format(" {}:{}", name, count);
    known_demand = std::hash<std::string>{}(
        fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", more, join(needs.partitions),
                    needs.constraint, describe(needs.gpus_per_node), describe(needs.gpus_per_job),
                    needs.all_memory, needs.nodes, needs.most_nodes, needs.cpus,
                    needs.cpus_per_node, needs.cpus_per_task, needs.memory_mb_per_node,
                    needs.memory_mb_per_cpu, static_cast<int>(job->sharing), job->nodelist));
    return *known_demand;
}

std::size_t QueueIndex::Entry::likeness() const {
    if (!known_likeness) {
        known_likeness = std::hash<std::string>{}(fmt::format(
            "{} {} {} {} {}", demand_key(), job->uid, job->account, join(job->qos), job->licences));
    }
    return *known_likeness;
}

std::size_t QueueIndex::Entry::shape() const {
    return likeness() ^ std::hash<Time>{}(job->least_time) * 31 ^
           std::hash<std::string>{}(job->exclude) * 37 ^ std::hash<const Line*>{}(line);
}

void QueueIndex::replace_all(const std::shared_ptr<const Jobs>& jobs, Machine::Duration loaded_at) {
    entries_.clear();
    array_tasks_.clear();
    dependent_.clear();
    unfile_all();
    entries_.reserve(jobs->size());
    for (const Job& job : *jobs) add({jobs, &job}, loaded_at);
    std::erase_if(last_priorities_,
                  [&](const auto& each) { return !entries_.contains(each.first); });
}

void QueueIndex::put(Job job, Machine::Duration loaded_at) {
    erase(job.id);
    if (job.stage != Job::Stage::over) add(std::make_shared<const Job>(std::move(job)), loaded_at);
}

void QueueIndex::add(std::shared_ptr<const Job> job, Machine::Duration loaded_at) {
    ++version_;
    const JobId id = job->id;
    if (job->array.tasks.size() == 1) array_tasks_[start_name(*job)] = id;
    for (auto& key : dependencies_of(*job)) dependent_.emplace(std::move(key), id);
    entries_[id] = {std::move(job), loaded_at};
    unfiled_.push_back(id);
}

void QueueIndex::erase(JobId id) {
    const auto found = entries_.find(id);
    if (found == entries_.end()) return;
    ++version_;
    const Job& job = *found->second.job;
    if (job.array.tasks.size() == 1 && named(start_name(job)) == &job)
        array_tasks_.erase(start_name(job));
    for (auto& key : dependencies_of(job)) dependent_.erase({std::move(key), id});
    unfile(found->second);
    entries_.erase(found);
}

void QueueIndex::unfile(Entry& entry) {
    const Job& job = *entry.job;
    if (entry.line != nullptr) {
        std::exchange(entry.line, nullptr)->jobs.erase(entry.place);
        short_jobs_.erase(entry.place);
        offered_.erase(entry.place);
    }
    borrowers_.erase({job.start, job.id});
    running_version_ += running_.erase(job.id);
    begin_times_.erase({job.eligible, job.id});
    scopes_to_check_.erase(job.id);
}

void QueueIndex::unfile_all() {
    ++version_;
    ++running_version_;
    is_filed_ = false;
    lines_.clear();
    running_.clear();
    short_jobs_.clear();
    offered_.clear();
    borrowers_.clear();
    begin_times_.clear();
    scopes_to_check_.clear();
    unfiled_.clear();
    for (auto& [id, entry] : entries_) {
        entry.line = nullptr;
        unfiled_.push_back(id);
    }
}

/// A job that Slurm holds has the priority 0. A short one keeps the place that it had before that,
/// or all that fit only lent nodes would borrow last.
std::int64_t QueueIndex::priority_to_file(const Job& job, bool is_short,
                                          const StarterState& state) {
    if (!is_short) return own_priority(job, state);
    std::int64_t& last = last_priorities_[job.id];
    if (!job.on_hold) last = own_priority(job, state);
    return last;
}

void QueueIndex::file(queue::QueueReviewer& reviewer, const Preemption& preemption,
                      const StarterState& state) {
    const Time now = reviewer.now();
    is_filed_ = true;
    for (auto each = begin_times_.begin(); each != begin_times_.end() && each->first <= now; ++each)
        unfiled_.push_back(each->second);
    // A long queue has few users, and asking the rules would be most of the cost.
    std::unordered_map<std::string, Line*> by_request;
    for (; !unfiled_.empty(); unfiled_.pop_back()) {
        const auto found = entries_.find(unfiled_.back());
        if (found == entries_.end()) continue;
        ++version_;
        Entry& entry = found->second;
        const Job& job = *entry.job;
        unfile(entry);
        const bool is_queued = job.stage == Job::Stage::queued;
        const PendingReason reason =
            is_queued ? reason_to_act_on(job, now, state) : PendingReason::other;
        const std::string kind = fmt::format("{} {} {} {} {} {}", join(job.needs.partitions),
                                             join(job.qos), join(job.reservations), job.licences,
                                             static_cast<int>(reason), job.leader != 0);
        const Time limit = reviewer.snapshot().max_times().empty() ? 0 : job.time_limit.value_or(0);
        Line*& line =
            by_request[fmt::format("{} {} {} {} {} {}", kind, job.uid, job.account,
                                   static_cast<int>(job.sharing), job.gave_no_qos, limit)];
        if (line == nullptr) {
            const Decision decision = reviewer.decision(job);
            const bool scavenges = decision.rule == Rule::scavenger;
            line = &lines_[{decision.grant, scavenges ? "scavenger " + kind : kind}];
            if (!line->allowed_nodes) {
                *line = {reviewer.steering().place(decision.grant, now), reason, scavenges,
                         steering::overflows(decision.grant),
                         may_borrow(reviewer.snapshot().policy(), decision.grant)};
            }
        }
        entry.scavenges = line->scavenges;
        if (!is_queued) {
            running_[job.id] = &entry;
            if (steering::has_offer(job.exclude)) borrowers_.emplace(job.start, job.id);
            ++running_version_;
            continue;
        }
        const bool is_short =
            line->may_borrow && queue::can_be_boosted(job) && reviewer.is_short(job);
        const bool in_array = !job.array.tasks.empty();
        // Slurm takes the tasks that have records of their own before the rest of their array.
        const std::uint32_t task = !in_array                  ? 0
                                   : job.label.ends_with(']') ? UINT32_MAX
                                                              : job.array.tasks.front();
        entry.place = {-preemption.tier_of(job),
                       -priority_to_file(job, is_short, state),
                       job.submitted,
                       in_array ? job.array.id : job.id,
                       task,
                       job.id};
        entry.line = line;
        line->jobs.emplace(entry.place, &entry);
        if (is_short && (line->is_ready() || is_held_for_want_of_nodes(job, now)))
            short_jobs_.emplace(entry.place, &entry);
        if (steering::has_offer(job.exclude)) offered_.emplace(entry.place, &entry);
        if (job.eligible > now && reason == PendingReason::later)
            begin_times_.emplace(job.eligible, job.id);
        if (line->overflows || contains(job.reservations, steering::marker::pool_reservation))
            scopes_to_check_.insert(job.id);
    }
}

const QueueIndex::Entry* QueueIndex::find(JobId id) const {
    const auto found = entries_.find(id);
    return found != entries_.end() ? &found->second : nullptr;
}

const Job* QueueIndex::named(const std::string& name) const {
    const auto task = array_tasks_.find(name);
    const Entry* entry =
        find(task != array_tasks_.end() ? task->second
                                        : static_cast<JobId>(parse_count(name).value_or(0)));
    return entry != nullptr && start_name(*entry->job) == name ? entry->job.get() : nullptr;
}

std::vector<const Job*> QueueIndex::boosted(const StarterState& state) const {
    std::vector<const Job*> jobs;
    for (const auto& entry : state.boosts) {
        const Job* job = named(entry.first);
        if (job != nullptr && boost_on(*job, state) != nullptr) jobs.push_back(job);
    }
    return jobs;
}

std::vector<const QueueIndex::Line*> QueueIndex::lines() const {
    std::vector<const Line*> lines;
    for (const auto& entry : lines_) {
        if (!entry.second.jobs.empty()) lines.push_back(&entry.second);
    }
    return lines;
}

std::set<JobId> QueueIndex::dependents_of(const Job& job) const {
    std::set<JobId> ids;
    if (dependent_.empty()) return ids;
    for (const auto& key :
         {std::to_string(job.id), std::to_string(job.array.id), singleton_key(job)}) {
        for (auto each = dependent_.lower_bound({key, 0});
             each != dependent_.end() && each->first == key; ++each)
            ids.insert(each->second);
    }
    return ids;
}

bool QueueIndex::has_dependencies_left(const Job& job) const {
    return std::ranges::any_of(dependencies_of(job), [&](const std::string& key) {
        return find(static_cast<JobId>(parse_count(key).value_or(0))) != nullptr;
    });
}

bool is_held_for_want_of_nodes(const Job& job, Time now) {
    return queue::pending_reason(job, now) == PendingReason::bad_constraints && !job.cleaning_up &&
           job.dependency.empty() && job.eligible <= now;
}

PendingReason reason_to_act_on(const Job& job, Time now, const StarterState& state) {
    using enum PendingReason;
    const PendingReason reason = queue::pending_reason(job, now);
    if (job.cleaning_up) return other;
    if (job.on_hold) return reason == held ? later : other;
    if (reason == nodes || reason == scheduler)
        return erased_limit(job, state) != nullptr ? limit : nodes;
    if (reason == limit || reason == later) return reason;
    return boost_on(job, state) != nullptr ? limit : other;
}

}  // namespace reserve::starter
