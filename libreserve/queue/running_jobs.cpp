#include "queue/running_jobs.hpp"

#include <fmt/format.h>

#include "queue/queue_review.hpp"

namespace reserve::queue {

RunningJobs::RunningJobs(std::shared_ptr<const Jobs> jobs) : jobs_(std::move(jobs)) {
    for (const Job& job : *jobs_) {
        if (job.stage != Job::Stage::running) continue;
        for (const auto& node : nodes_named_in(job.nodes)) by_node_[node].push_back(&job);
    }
}

std::vector<const Job*> RunningJobs::foreign_jobs_at(const Site& site, const Snapshot& snapshot,
                                                     const NodeSet& nodes, Time moment) const {
    std::map<const Job*, Names> there;
    for (const auto& node : nodes) {
        if (!by_node_.contains(node) || snapshot.holder(node, moment) == nullptr) continue;
        for (const Job* job : by_node_.at(node)) {
            if (job->end > moment) there[job].push_back(node);
        }
    }
    std::vector<const Job*> found;
    for (const auto& [job, names] : there) {
        if (!forbidden_nodes(snapshot, site.request_of(*job, snapshot), NodeSet(names), moment)
                 .empty())
            found.push_back(job);
    }
    return found;
}

bool requeues_at_start(const State& state, const Booking& booking, Time made_at) {
    constexpr Time longest_write = 60;
    if (made_at > booking.window.start + longest_write) return false;
    const auto home = state.reservations.find(booking.reservation);
    return booking.flags.requeue && home != state.reservations.end() &&
           (home->second.repeats() || home->second.window.start == booking.window.start);
}

Names labels_of(const std::vector<const Job*>& jobs) {
    Names labels;
    labels.reserve(jobs.size());
    for (const Job* job : jobs) labels.push_back(job->label);
    return labels;
}

store::Subject subject_of_requeue(const Site& site, const NodeSet& nodes,
                                  const std::vector<const Job*>& jobs) {
    const auto snapshot = site.current_snapshot();
    store::Subject subject;
    for (const Job* job : jobs) {
        subject.teams = followed_by(std::move(subject.teams), site.teams_of(*job, *snapshot));
        subject.nodes = subject.nodes | (NodeSet::parse(job->nodes) & nodes);
    }
    for (const auto& node : subject.nodes) {
        if (const Booking* holder = snapshot->holder(node, site.now()))
            subject.teams.push_back(holder->team);
    }
    subject.teams = sorted_unique(std::move(subject.teams));
    return subject;
}

std::string describe_stay(const Job& job, const std::string& user, Time now) {
    return fmt::format(
        "{} ({}, {})", job.label, user,
        job.end == forever ? "no time limit" : "ends by " + format_clock(job.end, now));
}

}  // namespace reserve::queue
