#include "starter/main_scheduler.hpp"

#include <algorithm>

#include "steering/markers.hpp"

namespace reserve::starter {
namespace {

/// Half of default_queue_depth, since a job counts once for each of its partitions.
constexpr std::size_t safe_depth = 50;

}  // namespace

void MainScheduler::Ahead::add(const Job& job) {
    if (count++ == 0) first = &job;
}

MainScheduler::MainScheduler(std::vector<Partition> partitions) {
    for (auto& partition : partitions) partitions_[partition.name] = std::move(partition);
}

int MainScheduler::tier_of(const Job& job) const {
    int tier = 0;
    for (const auto& name : job.needs.partitions) {
        const auto found = partitions_.find(name);
        if (found != partitions_.end()) tier = std::max(tier, found->second.priority_tier);
    }
    return tier;
}

void MainScheduler::note_ready(const Job& job) {
    if (job.reservations.empty()) return;
    in_reservations_.add(job);
    if (contains(job.reservations, steering::marker::wide_reservation) ||
        contains(job.reservations, steering::marker::pool_reservation)) {
        claims_unheld_nodes_ = &job;
    }
}

void MainScheduler::note_waiting(const Job& job, bool for_nodes) {
    (job.reservations.empty() ? waiting_in_none_ : waiting_in_reservations_).add(job);
    if (!for_nodes) return;
    for (const auto& name : job.reservations) stops_reservation_.emplace(name, &job);
    for (const auto& name : job.needs.partitions) {
        waits_in_partition_.emplace(name, &job);
        if (job.reservations.empty() || job.leader != 0) stops_partition_.emplace(name, &job);
    }
}

bool MainScheduler::share_nodes(const std::string& partition, const Job& job) const {
    return std::ranges::any_of(job.needs.partitions, [&](const std::string& own) {
        const auto [entry, is_new] = overlaps_.try_emplace({partition, own}, true);
        if (is_new && partitions_.contains(partition) && partitions_.contains(own)) {
            entry->second = !(partitions_.at(partition).nodes & partitions_.at(own).nodes).empty();
        }
        return entry->second;
    });
}

const Job* MainScheduler::hides(const Job& job, const std::string& reservation) const {
    for (const auto& [partition, other] : stops_partition_) {
        const bool comes_first = reservation.empty() || !other->reservations.empty();
        if (comes_first && share_nodes(partition, job)) return other;
    }
    if (!reservation.empty()) {
        if (stops_reservation_.contains(reservation)) return stops_reservation_.at(reservation);
        return waiting_in_reservations_.count >= safe_depth ? waiting_in_reservations_.first
                                                            : nullptr;
    }
    // From 24.11 such a job, if it waits, keeps all others off the unreserved nodes.
    if (claims_unheld_nodes_ != nullptr && claims_unheld_nodes_ != &job)
        return claims_unheld_nodes_;
    if (in_reservations_.count + waiting_in_none_.count < safe_depth) return nullptr;
    return has_jobs_in_reservations() ? in_reservations_.first : waiting_in_none_.first;
}

const Job* MainScheduler::outranks(const Job& job) const {
    const int tier = tier_of(job);
    for (const auto& [partition, other] : waits_in_partition_) {
        const auto found = partitions_.find(partition);
        if (found != partitions_.end() && found->second.priority_tier > tier &&
            share_nodes(partition, job)) {
            return other;
        }
    }
    return nullptr;
}

}  // namespace reserve::starter
