#include "queue/pending_reason.hpp"

#include <algorithm>

#include "steering/node_scope.hpp"

namespace reserve::queue {

PendingReason pending_reason(const Job& job, Time now) {
    using enum PendingReason;
    // Each stands for the reasons that begin so.
    static constexpr std::pair<std::string_view, PendingReason> table[] = {
        {"Priority", nodes},
        {"None", nodes},
        {"Resources", nodes},
        {"ReqNodeNotAvail", nodes},
        {"NodeDown", nodes},
        {"Nodes required", nodes},
        {"ReservationDeleted", other},
        {"Reservation", nodes},
        {"BeginTime", nodes},  // Slurm keeps this reason until it next looks at the job
        {"Cleaning", scheduler},
        {"JobArrayTaskLimit", scheduler},
        {"SchedDefer", scheduler},
        {"BadConstraints", bad_constraints},
        {"QOS", limit},
        {"Assoc", limit},
        {"Max", limit},
        {"Licenses", limit},
        {"JobHeld", held},
        {"JobHoldMaxRequeue", held},
        {"DependencyNeverSatisfied", other},
        {"Dependency", later},
    };
    PendingReason reason = other;
    for (const auto& [start, meaning] : table) {
        if (!job.reason.starts_with(start)) continue;
        reason = meaning;
        break;
    }
    const bool begins_later = job.eligible > now && !seems_delayed_by_us(job, now);
    return begins_later && !job.on_hold ? later : reason;
}

LimitReason::LimitReason(std::string_view reason) {
    const auto has_any = [&](std::initializer_list<std::string_view> words) {
        return std::ranges::any_of(
            words, [&](auto word) { return reason.find(word) != std::string_view::npos; });
    };
    depends_on_time = has_any({"Minutes", "Wall"});
    is_on_resources = has_any({"QOS", "Assoc", "Max"}) && !has_any({"Jobs", "Wall"});
    is_counted = has_any({"Jobs", "Cpu", "Mem", "GRES"}) && !has_any({"Min", "Wall", "PerNode"});
}

bool seems_delayed_by_us(const Job& job, Time now) {
    // A new second may begin between the plugin's reading of the clock and Slurm's.
    const Time delay = job.eligible - job.submitted;
    return job.eligible > now &&
           (delay == steering::overflow_delay || delay == steering::overflow_delay - 1);
}

}  // namespace reserve::queue
