#pragma once

#include "starter/runnable_jobs.hpp"

namespace reserve::starter {

/// Slurm looks for jobs that are past their time limit only every 30 seconds.
constexpr Time time_to_end_a_job = 60;

/// One for each short job that has outstayed `max_time` while a job of the holder waited for its
/// node. That takes an administrator's help, such as a longer time limit or a suspension.
std::vector<LongWait> find_long_waits(const QueueView& view);

}  // namespace reserve::starter
