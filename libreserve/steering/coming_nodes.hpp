#pragma once

#include "steering/admission.hpp"

/// The nodes that a job's teams have coming (rule 11).
namespace reserve::steering {

/// The first moment at which the job's teams get nodes with which it fits, if there is one among
/// their next few.
std::optional<Time> first_arrival_that_fits(const Steering& steering, const Request& request,
                                            const std::function<bool(const NodeSet&)>& fits,
                                            Time now);

/// The same for a new job, unless it fits already.
std::optional<Time> arrival_to_await(const Steering& steering, const Inventory& inventory,
                                     const Submission& job, Time now);

/// "speech gets gpu[1-3] at 2027-01-15T08:00"
std::string describe_arrival(const Steering& steering, const Request& request, Time arrival);

}  // namespace reserve::steering
