#pragma once

#include "fit/fit.hpp"
#include "steering/steering.hpp"

/// A barrier keeps off every job that would still be running at the handover, and a job that gave
/// no --time mostly would. If it has nowhere else to go, it gets the time that is left.
///
/// Slurm shows such a job just as one that asked for the same limit, so the plugin puts a note in
/// it at submit. While its limit is one that we have set, its --time-min is set to the same. That
/// means nothing to Slurm, but it lets sync, `why` and `check` tell, which see no notes.
namespace reserve::steering {

/// With less time left than this, the job waits for the next gap between handovers.
constexpr Time least_time_left = Time{10} * 60;

/// A limit that is this much under the time left lets the job start for a minute or more.
constexpr Time time_to_start = 90;

/// The longest time limit, in whole minutes, that is `margin` under the time left.
inline Time limit_within(Time left, Time margin = time_to_start) {
    return std::max<Time>(0, (left - margin) / 60 * 60);
}

/// The handover by which a job has to end, because it does not fit `allowed` without the nodes that
/// change hands by then. The answer has all of those nodes, and the longest of their later gaps.
/// Nothing if the job has somewhere else to go for all of `stay`, or does not fit at all.
std::optional<Barrier> barrier_in_the_way(const Steering& steering, const Inventory& inventory,
                                          fit::Demand job, const NodeSet& allowed,
                                          const Window& stay);

/// What a job that gave no --time is to have.
struct TimeLimit {
    Time length = forever;
    bool is_ours = false;  ///< so its --time-min is to be the same

    bool operator==(const TimeLimit&) const = default;
};

/// `usual` is the limit that Slurm gives the job. `room` is the longest with which it can start
/// now, or 0 if it is to wait for the next gap.
TimeLimit time_limit_for(Time usual, Time room);

/// "gpu[1-3] change hands at 2027-01-15T08:00"
std::string describe_handover(const Barrier& barrier);

/// What a job with no --time is told.
std::string describe_time_given(const Barrier& barrier, Time room);

/// For a job that is too long for the time left: "--time=1:58:00 would fit now, and
/// --time=21:58:00 a later gap". Empty if no limit would.
std::string describe_limits_that_fit(const Barrier& barrier, Time now);

}  // namespace reserve::steering
