#include "starter/main_scheduler.hpp"

#include <algorithm>

#include "cluster/scheduler_settings.hpp"
#include "starter/boosts.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {

MainScheduler::MainScheduler(const Site& site, const Preemption& preemption)
    : preemption_(preemption), stops_at_licences_(stops_at_licences(site.controller())) {
    // For the jobs that start in the same pass, and those that we have yet to hear of.
    constexpr std::int64_t margin = 50;
    const std::int64_t depth = queue_depth(site.controller());
    const bool gets_slow = steering::puts_jobs_in_reservations(site.policy()) &&
                           !remembers_full_reservations(site.controller());
    depth_ = std::max<std::int64_t>(
        1, (gets_slow ? std::min(depth, usual_queue_depth) : depth) - margin);
}

void MainScheduler::note_ready(const QueueIndex::Line& line) {
    if (!line.first().reservations.empty()) in_reservations_.push_back(&line);
}

/// From 24.11 a waiting job of these two reservations keeps all others off the unreserved nodes.
bool MainScheduler::stops_jobs_in_none(const Job& job) const {
    return contains(job.reservations, steering::marker::wide_reservation) ||
           contains(job.reservations, steering::marker::pool_reservation) ||
           (stops_at_licences_ && job.reason == "Licenses");
}

void MainScheduler::note_waiting(const QueueIndex::Line& line, const Job& job, Stop stop,
                                 std::size_t count) {
    const auto [place, is_new] = places_.try_emplace(&line, waiting_.size());
    Waiting& waiting =
        is_new ? waiting_.emplace_back(Waiting{&line, &job, stop, 0}) : waiting_[place->second];
    if (stop > waiting.stop) std::tie(waiting.job, waiting.stop) = std::pair(&job, stop);
    waiting.tests += count * job.needs.partitions.size();
}

bool MainScheduler::is_stopped_by(const Waiting& waiting, const Job& job,
                                  const std::string& reservation) const {
    if (waiting.stop != Stop::its_nodes) return waiting.stop == Stop::everything;
    const Job& other = *waiting.job;
    if (other.reservations.empty() || other.leader != 0) return preemption_.share_nodes(other, job);
    return contains(other.reservations, reservation);
}

Obstacle MainScheduler::obstacle_to(const QueueIndex::Line& line, const Job& job,
                                    const std::string& reservation,
                                    std::int64_t own_priority) const {
    using Rank = Obstacle::Rank;
    std::optional<Obstacle> found;
    // The hardest to get past, and another team's before its own.
    const auto consider = [&](const Obstacle& obstacle) {
        const auto weight = [](const Obstacle& each) {
            return std::pair(!each.has_same_nodes, each.rank != Rank::none);
        };
        if (!found || weight(obstacle) > weight(*found)) found = obstacle;
    };
    std::size_t tests = 0, outranking_tests = 0;
    const Job *first = nullptr, *stopper = nullptr;
    for (const QueueIndex::Line* each : in_reservations_) {
        if (!reservation.empty()) break;
        const Job& other = each->first();
        if (preemption_.goes_before(job, other)) continue;
        tests += each->jobs.size() * other.needs.partitions.size();
        if (first == nullptr) first = &other;
        if (&other != &job && stops_jobs_in_none(other)) stopper = &other;
    }
    for (const Waiting& waiting : waiting_) {
        const Job& other = *waiting.job;
        const bool preempts = preemption_.goes_before(other, job);
        const bool is_in_one = !other.reservations.empty();
        if (!is_in_one && !reservation.empty() && !preempts &&
            !preemption_.goes_before_within(other, job))
            continue;
        // A boosted job goes into a reservation if others are, so those count as on a level.
        const bool is_level = is_in_one == !reservation.empty();
        const Rank rank =
            preempts && preemption_.is_by_qos() ? Rank::qos
            : (preempts || is_level) && preemption_.tier_of(other) > preemption_.tier_of(job)
                ? Rank::tier
            : is_level && is_out_of_reach(other, own_priority, job) ? Rank::priority
                                                                    : Rank::none;
        if (is_stopped_by(waiting, job, reservation))
            consider({&other, rank, waiting.line->allowed_nodes->sum == line.allowed_nodes->sum});
        if (first == nullptr) first = &other;
        if (is_level || !is_in_one) tests += waiting.tests;
        if (rank == Rank::tier || rank == Rank::qos) outranking_tests += waiting.tests;
        if (rank != Rank::none && outranking_tests >= depth_ + usual_queue_depth / 2)
            consider({&other, rank});
    }
    if (stopper != nullptr) consider({stopper});
    if (tests >= depth_) consider({first});
    return found.value_or(Obstacle{});
}

}  // namespace reserve::starter
