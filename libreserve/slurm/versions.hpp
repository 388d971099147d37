#pragma once

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include <cstdlib>

#include "rules/request.hpp"

/// Every difference between Slurm releases. Header-only, so that the plugin can use it without
/// linking libslurm.
#define SLURM_AT_LEAST(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

extern "C" {
void slurm_xfree(void** pointer);
#if SLURM_AT_LEAST(24, 5)
const char* slurm_job_state_reason_string(enum job_state_reason reason);
#else
char* slurm_job_reason_string(enum job_state_reason reason);
#endif
}

/// job_modify's fourth parameter. On 22.05 there is none, and writing to it writes through garbage.
#if SLURM_AT_LEAST(23, 2)
#define JOB_MODIFY_MESSAGE_PARAMETER , char** message
#define JOB_MODIFY_MESSAGE message
#else
#define JOB_MODIFY_MESSAGE_PARAMETER
#define JOB_MODIFY_MESSAGE nullptr
#endif

namespace reserve::slurm {

/// Any update of a job whose list names a removed node fails, and drops the whole list as it does.
constexpr bool removed_nodes_break_updates = SLURM_AT_LEAST(23, 2);

/// AllowAccounts and DenyAccounts cover child accounts, and count only if associations are
/// enforced.
constexpr bool allows_account_trees = SLURM_AT_LEAST(23, 2);

/// -N1 -w a,b means "a or b".
constexpr bool picks_among_nodelist = SLURM_AT_LEAST(23, 2);

/// Only whole tasks count on a node. Unless it counts memory for each CPU, 22.05 starts -n3 -c5 on
/// two nodes of 8 CPUs, with 13 of them.
constexpr bool keeps_tasks_whole = SLURM_AT_LEAST(23, 2);

/// --qos=a,b is valid, and a plugin sees only one of a queued job's.
constexpr bool takes_several_qos = SLURM_AT_LEAST(24, 11);

/// A job with --signal=R:SIGNAL@0 may use the nodes of any reservation, even one that has no
/// MaxStartDelay.
constexpr bool lets_signal_past_reservations = !SLURM_AT_LEAST(24, 11);

/// See repeated_updates.hpp.
constexpr bool updates_sleep_for_slurmdbd = !SLURM_AT_LEAST(24, 11);

/// That file takes precedence over TopologyPlugin, which then reads topology/flat.
constexpr bool reads_topology_yaml = SLURM_AT_LEAST(25, 5);

/// The topology of topology.yaml that a partition names, or "".
inline std::string topology_of([[maybe_unused]] const partition_info_t& partition) {
#if SLURM_AT_LEAST(25, 5)
    return std::string(or_empty(partition.topology_name));
#else
    return {};
#endif
}

/// --exclusive=topo
inline bool wants_whole_block([[maybe_unused]] std::uint16_t shared) {
#ifdef JOB_SHARED_TOPO
    return shared == JOB_SHARED_TOPO;
#else
    return false;
#endif
}

/// ExclusiveTopo=YES
inline bool gives_whole_blocks([[maybe_unused]] const partition_info_t& partition) {
#ifdef PART_FLAG_EXCLUSIVE_TOPO
    return (partition.flags & PART_FLAG_EXCLUSIVE_TOPO) != 0;
#else
    return false;
#endif
}

inline void set_job_id(job_desc_msg_t& update, std::uint32_t id) {
#if SLURM_AT_LEAST(25, 11)
    update.step_id.job_id = id;
#else
    update.job_id = id;
#endif
}

inline std::uint32_t job_id_of(const job_desc_msg_t& job) {
#if SLURM_AT_LEAST(25, 11)
    return job.step_id.job_id;
#else
    return job.job_id;
#endif
}

inline int load_job(job_info_msg_t** jobs, std::uint32_t id) {
    // Without SHOW_LOCAL, libslurm first asks for the federation, in an RPC of its own.
    constexpr std::uint16_t flags = SHOW_ALL | SHOW_LOCAL;
#if SLURM_AT_LEAST(26, 5)
    return slurm_load_job(jobs, slurm_step_id_t{0, id, NO_VAL, NO_VAL}, flags);
#else
    return slurm_load_job(jobs, id, flags);
#endif
}

inline void free_configuration(slurm_conf_t* conf) {
#if SLURM_AT_LEAST(26, 5)
    slurm_free_conf(conf);
#else
    slurm_free_ctl_conf(conf);
#endif
}

inline void free_reservation_name(void* name) {
#if SLURM_AT_LEAST(26, 5)
    slurm_xfree(&name);
#else
    std::free(name);
#endif
}

inline const char* reason_name(std::uint32_t reason) {
#if SLURM_AT_LEAST(24, 5)
    return slurm_job_state_reason_string(static_cast<job_state_reason>(reason));
#else
    return slurm_job_reason_string(static_cast<job_state_reason>(reason));
#endif
}

inline Sharing sharing_of(std::uint16_t shared) {
    switch (shared) {
#ifdef JOB_SHARED_TOPO
        case JOB_SHARED_TOPO:
#endif
        case JOB_SHARED_NONE: return Sharing::nobody;
        case JOB_SHARED_USER: return Sharing::same_user;
        case JOB_SHARED_MCS: return Sharing::same_label;
        default: return Sharing::anyone;
    }
}

inline Sharing sharing_of(const job_info_t& job) {
#if SLURM_AT_LEAST(26, 5)
    switch (job.exclusive) {
        case JOB_EXCLUSIVE_NONE: return Sharing::anyone;
        case JOB_EXCLUSIVE_USER: return Sharing::same_user;
        case JOB_EXCLUSIVE_MCS: return Sharing::same_label;
        default: return Sharing::nobody;
    }
#else
    return sharing_of(job.shared);
#endif
}

inline int notify_job(std::uint32_t id, char* message) {
#if SLURM_AT_LEAST(26, 5)
    return slurm_notify_job(slurm_step_id_t{0, id, NO_VAL, NO_VAL}, message);
#else
    return slurm_notify_job(id, message);
#endif
}

struct NodeLoad {
    std::uint16_t cpus = 0;
    std::uint64_t memory_mb = 0;
};

inline NodeLoad load_of(const node_info_t& node) {
#if SLURM_AT_LEAST(25, 5)
    return {node.alloc_cpus, node.alloc_memory};
#else
    NodeLoad load;
    slurm_get_select_nodeinfo(node.select_nodeinfo, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED,
                              &load.cpus);
    slurm_get_select_nodeinfo(node.select_nodeinfo, SELECT_NODEDATA_MEM_ALLOC, NODE_STATE_ALLOCATED,
                              &load.memory_mb);
    return load;
#endif
}

inline Names controller_prologs(const slurm_conf_t& conf) {
#if SLURM_AT_LEAST(24, 5)
    return {conf.prolog_slurmctld, conf.prolog_slurmctld + conf.prolog_slurmctld_cnt};
#else
    return split(or_empty(conf.prolog_slurmctld), "\n");
#endif
}

inline std::uint16_t prolog_timeout(const slurm_conf_t& conf) {
#if SLURM_AT_LEAST(25, 5)
    return conf.prolog_timeout;
#else
    return conf.prolog_epilog_timeout;
#endif
}

inline std::uint32_t job_id_of(const resource_allocation_response_msg_t& allocation) {
#if SLURM_AT_LEAST(25, 11)
    return allocation.step_id.job_id;
#else
    return allocation.job_id;
#endif
}

inline bool counts_memory(const slurm_conf_t& conf) {
#ifdef CR_MEMORY
    return (conf.select_type_param & CR_MEMORY) != 0;
#else
    return (conf.select_type_param & SELECT_MEMORY) != 0;
#endif
}

inline bool enforces_qos(const slurm_conf_t& conf) {
    constexpr std::uint16_t enforce_qos = 8;  // which is not in the public headers
    return (conf.accounting_storage_enforce & enforce_qos) != 0;
}

inline bool enforces_limits(const slurm_conf_t& conf) {
    constexpr std::uint16_t enforce_limits = 2;  // which is not in the public headers
    return (conf.accounting_storage_enforce & enforce_limits) != 0;
}

inline bool has_basic_priority(const slurm_conf_t& conf) {
    return or_empty(conf.priority_type) == "priority/basic";
}

/// Older releases then take jobs in the order of submission, unless partitions differ in priority.
inline bool ignores_priority(const slurm_conf_t& conf) {
    return !SLURM_AT_LEAST(24, 11) && or_empty(conf.schedtype) == "sched/builtin" &&
           has_basic_priority(conf);
}

/// "No accounting" is a plugin's name on older releases, and null on newer ones.
inline bool has_accounting(const slurm_conf_t& conf) {
    return or_empty(conf.accounting_storage_type).ends_with("slurmdbd");
}

}  // namespace reserve::slurm
