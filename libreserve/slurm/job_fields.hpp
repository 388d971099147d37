#pragma once

#include <slurm/slurmdb.h>

#include <algorithm>

#include "cluster/time_limits.hpp"
#include "model/inventory.hpp"
#include "rules/request.hpp"
#include "slurm/versions.hpp"

/// Reads the fields that a job request and a job record have in common. Header-only, for the
/// plugin.
namespace reserve::slurm {

/// The value, unless it is one of Slurm's ways to say "not set".
template <class Number>
int count_or(Number value, int fallback) {
    constexpr auto first_special = sizeof(Number) == 2 ? NO_VAL16 : 0x7fff'ffffU;
    return value == 0 || value >= first_special ? fallback : static_cast<int>(value);
}

/// Of a time limit that is set, which Slurm has in minutes.
inline Time seconds_of(std::uint32_t minutes) {
    return minutes == INFINITE ? forever : Time{minutes} * 60;
}

/// See steering/time_left.hpp.
template <class SlurmJob>
bool has_our_time_limit(const SlurmJob& job) {
    return count_or(job.time_min, 0) != 0 && job.time_min == job.time_limit;
}

/// See Job::gave_no_qos.
template <class SlurmJob>
bool gave_no_qos(const SlurmJob& job) {
    return (job.bitflags & USE_DEFAULT_QOS) != 0;
}

/// Of a QOS or an association.
template <class Record>
Time max_wall_of(const Record& record) {
    return record.max_wall_pj < NO_VAL ? seconds_of(record.max_wall_pj) : forever;
}

inline QosTimes times_of(const slurmdb_qos_rec_t& qos) {
    return {max_wall_of(qos), (qos.flags & QOS_FLAG_PART_TIME_LIMIT) != 0,
            (qos.flags & QOS_FLAG_OVER_PART_QOS) != 0};
}

/// All but the job's numbers of nodes and CPUs, whose fields differ.
template <class SlurmJob>
Needs needs_of(const SlurmJob& job) {
    Needs needs{.partitions = split(or_empty(job.partition)),
                .constraint = std::string(or_empty(job.features)),
                .gpus_per_job = parse_gpus(or_empty(job.tres_per_job))};
    for (const char* gres : {job.tres_per_node, job.tres_per_socket, job.tres_per_task}) {
        needs.gpus_per_node.merge(parse_gpus(or_empty(gres)));
    }
    needs.cpus_per_node = std::max(count_or(job.pn_min_cpus, 1), count_or(job.cpus_per_task, 1));
    if ((job.pn_min_memory & MEM_PER_CPU) == 0) {  // "not set" has that bit too
        needs.memory_mb_per_node = static_cast<std::int64_t>(job.pn_min_memory);
    }
    return needs;
}

/// Counts --gpus-per-task for all of the job's tasks.
template <class SlurmJob>
void add_gpus_of_tasks(Needs& needs, const SlurmJob& job) {
    for (const auto& [type, count] : parse_gpus(or_empty(job.tres_per_task))) {
        const auto all = std::min<std::int64_t>(std::int64_t{count} * count_or(job.num_tasks, 1),
                                                std::numeric_limits<int>::max());
        needs.gpus_per_job.emplace(type, static_cast<int>(all));
    }
}

}  // namespace reserve::slurm
