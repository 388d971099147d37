#include "write/concerned_jobs.hpp"

#include <algorithm>

namespace reserve::write {
namespace {

// Past these, asking piece by piece costs more than asking for everything.
constexpr std::size_t most_users = 20, most_new_jobs = 200, most_moments = 8,
                      most_changed_nodes = 500;

/// Now, and when the change's bookings start and end.
std::set<Time> moments_of(const ChangeSet& change, Time now) {
    std::set<Time> moments{now};
    for (const auto& node : change.booked_nodes()) moments.merge(change.moments_of(node, now));
    moments.erase(forever);
    return moments;
}

/// Any other change, such as to a team's members or of the last booking, can alter what a job must
/// carry although its allowed nodes stay the same. So can a team's first or last --max-time, which
/// decides the native reservation that its jobs are in.
bool only_moves_nodes(const ChangeSet& change, const State& before, const State& after) {
    const auto limits_time = [](const auto& entry) {
        return entry.second.flags.max_time != forever;
    };
    return !change.empty() && std::ranges::none_of(change.added.reservations, limits_time) &&
           std::ranges::none_of(change.removed.reservations, limits_time) &&
           !before.bookings.empty() && !after.bookings.empty() && before.teams == after.teams &&
           before.settings == after.settings;
}

}  // namespace

ConcernedJobs::ConcernedJobs(Site& site, const State& before, const State& after,
                             ChangeId last_change, const NodeSet& nodes)
    : site_(site), queue_owners_(queue::QueueOwners::read(site.policy().database)) {
    if (!queue_owners_) return;
    const auto change = ChangeSet::between(before, after);
    changed_nodes_ = change.booked_nodes();
    moments_ = moments_of(change, site.now());
    if (queue_owners_->change != last_change || !only_moves_nodes(change, before, after) ||
        changed_nodes_.size() > most_changed_nodes || moments_.size() > most_moments) {
        queue_owners_.reset();
        return;
    }
    was_ = site.snapshot(before, nodes);
    is_ = site.snapshot(after, nodes);
}

/// Slurm numbers jobs in order, so those that have come since sync listed the queue's owners can be
/// asked for by id.
bool ConcernedJobs::add_new_users() {
    const JobId last = site_.ask().last_job_id();
    if (last < queue_owners_->last_job || last - queue_owners_->last_job > most_new_jobs)
        return false;
    while (queue_owners_->last_job < last) {
        for (const Job& job : site_.ask().job(++queue_owners_->last_job))
            queue_owners_->users.insert(job.uid);
    }
    return true;
}

/// A user can edit a queued job, so this gives a job for each account that they could use, not the
/// jobs that they have.
Jobs ConcernedJobs::possible_owners(uid_t uid) {
    Jobs owners{{.uid = uid}};
    if (is_->accounting()) {
        const auto [first, last] = site_.accounts().of_user.equal_range(uid);
        for (auto each = first; each != last; ++each) {
            owners.push_back({.uid = uid, .account = each->second.account});
            owners.back().needs.partitions = split(each->second.partition);
        }
    } else {
        const Identity identity = site_.request_of(owners.front(), *is_).identity;
        for (const auto& name : followed_by(
                 followed_by(was_->teams_of(identity), is_->teams_of(identity)), identity.groups))
            owners.push_back({.uid = uid, .account = name});
    }
    return owners;
}

bool ConcernedJobs::moves(const Job& job, Time moment) {
    const Policy& policy = site_.policy();
    std::set<Time> time_limits{forever};  // one of each kind that a --max-time tells apart
    for (const Snapshot* side : {&*was_, &*is_})
        time_limits.insert(side->max_times().begin(), side->max_times().end());
    const auto moves_as = [&](const Names& partitions, const Names& qos, Sharing sharing) {
        return std::ranges::any_of(time_limits, [&](Time limit) {
            const auto grant_in = [&](const Snapshot& snapshot) {
                Request request{
                    site_.request_of(job, snapshot).identity, partitions, qos, {}, sharing};
                request.time_limit = limit;
                return decide(snapshot, request, moment).grant;
            };
            const Grant had = grant_in(*was_), has = grant_in(*is_);
            return had != has || permitted(*was_, had, changed_nodes_, moment) !=
                                     permitted(*is_, has, changed_nodes_, moment);
        });
    };
    const auto& [partitions, qos] = policy.scavenge;
    const auto moves_under = [&](const std::string& own_qos) {
        return moves_as({}, {own_qos}, Sharing::anyone);
    };
    return moves_as({}, {}, Sharing::anyone) || std::ranges::any_of(is_->own_qos(), moves_under) ||
           (!policy.overflow_partitions.empty() &&
            moves_as(policy.overflow_partitions, {}, Sharing::same_user)) ||
           (!(partitions.empty() && qos.empty()) && (moves_as(partitions, qos, Sharing::anyone) ||
                                                     moves_as(partitions, qos, Sharing::nobody)));
}

bool ConcernedJobs::concerns(uid_t uid) {
    const auto [known, is_new] = concerns_.try_emplace(uid);
    if (!is_new) return known->second;
    return known->second = std::ranges::any_of(possible_owners(uid), [&](const Job& job) {
               return std::ranges::any_of(moments_,
                                          [&](Time moment) { return moves(job, moment); });
           });
}

std::shared_ptr<const Jobs> ConcernedJobs::load() {
    std::vector<uid_t> users;
    if (queue_owners_ && add_new_users()) {
        for (const uid_t uid : queue_owners_->users) {
            if (users.size() <= most_users && concerns(uid)) users.push_back(uid);
        }
        if (users.size() > most_users) queue_owners_.reset();
    } else {
        queue_owners_.reset();
    }
    if (!queue_owners_) return site_.current_jobs();
    Jobs jobs;
    for (const uid_t uid : users)
        std::ranges::move(site_.ask().jobs_of(uid), std::back_inserter(jobs));
    std::ranges::sort(jobs, {}, &Job::id);
    return std::make_shared<const Jobs>(std::move(jobs));
}

void ConcernedJobs::carry_queue_owners_over(ChangeId id) {
    if (!queue_owners_ || id != queue_owners_->change + 1) return;
    queue_owners_->change = id;
    queue::save_queue_owners(site_.policy().database, queue_owners_);
}

}  // namespace reserve::write
