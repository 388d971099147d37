#pragma once

#include "steering/admission.hpp"

/// Rule 11: a job that fits none of its nodes now may wait for those that it will have. It gets
/// more when one of its teams' reservations starts, when the last of those ends and it is back in
/// the shared pool, or when another team's ends.
namespace reserve::steering {

/// A job may wait for its team's nodes however far off they are. But nearly every reservation ends
/// some day, and a user who has asked for the wrong nodes wants to be told so now.
constexpr Time longest_wait_for_an_end = Time{7} * 24 * 3600;

struct Chance {
    Time time = 0;
    bool is_worth_waiting_for = true;  ///< by longest_wait_for_an_end
    /// For a job with no --time: the --max-time that it has to be cut to.
    std::optional<Time> time_limit;
};

/// The first moment from `from` on at which the job fits the nodes that it may use then, if there
/// is one among the next few at which those change. One that is worth waiting for goes first.
std::optional<Chance> first_opening(const Steering& steering, const Request& request,
                                    const fit::Demand& demand, const fit::Resources& resources,
                                    Time from);

/// The same for a new job, from its begin time on, and with each time limit that we may give it.
std::optional<Chance> first_chance(const Steering& steering, const Inventory& inventory,
                                   const Submission& job, Time now);

/// To follow "until": "speech gets gpu[1-3] at 2027-01-15T08:00", or which reservation ends then.
std::string describe_opening(const Steering& steering, const Request& request,
                             const fit::Demand& demand, const fit::Resources& resources,
                             Time moment);

}  // namespace reserve::steering
