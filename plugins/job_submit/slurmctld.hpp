#pragma once

#include <slurm/slurmdb.h>

#include <cstdarg>

#include "slurm/versions.hpp"

// What slurmctld exports but Slurm's public headers do not declare. No compiler checks these:
// each was compared with the source of, and run on, 22.05, 24.11 and 26.05.
extern "C" {

char* slurm_xstrdup(const char* text);
void* slurm_xrecalloc(void** pointer, size_t count, size_t size, bool clear, bool may_fail,
                      const char* file, int line, const char* function);

/// printf, with %pJ for a job record. The result is to be freed with slurm_xfree.
char* vxstrfmt(const char* format, va_list arguments);

extern slurm_conf_t slurm_conf;
extern char* default_part_name;
bool validate_operator(uid_t uid);

/// Each is 0 for no lock, 1 to read or 2 to write. Before 26.05 Slurm reads only the first five.
struct ControllerLocks {
    int configuration, jobs, nodes, partitions, federation, node_selection;
};
void lock_slurmctld(ControllerLocks locks);
void unlock_slurmctld(ControllerLocks locks);
/// Null if there is no such job.
void* find_job_record(uint32_t job_id);

job_desc_msg_t* copy_job_record_to_job_desc(void* job);
/// ESLURM_JOB_PENDING for a queued job, and ESLURM_ALREADY_DONE for one that has ended.
int job_alloc_info_ptr(uint32_t uid, void* job);
void slurm_free_job_desc_msg(job_desc_msg_t* job);

/// Each is 0 for no lock, or 1 for a read lock.
struct AssociationLocks {
    int associations, file, qos, resources, tres, users, wckeys;
};
extern void* acct_db_conn;
void assoc_mgr_lock(AssociationLocks* locks);
void assoc_mgr_unlock(AssociationLocks* locks);
int assoc_mgr_fill_in_assoc(void* connection, slurmdb_assoc_rec_t* wanted, int enforce,
                            slurmdb_assoc_rec_t** found, bool locked);
int assoc_mgr_fill_in_qos(void* connection, slurmdb_qos_rec_t* wanted, int enforce,
                          slurmdb_qos_rec_t** found, bool locked);

/// Every association, of accounts and of users. Null without accounting.
extern decltype(slurmdb_assoc_rec_t::qos_list) assoc_mgr_assoc_list;
/// Null until slurmctld has accounts, from slurmdbd or its own saved copy.
extern void* assoc_mgr_root_assoc;

/// What srun is told about a running job.
resource_allocation_response_msg_t* build_job_info_resp(void* job);
/// Takes slurmctld's locks. `status` is as waitpid gives it.
void prep_prolog_slurmctld_callback(int status, uint32_t job_id, bool timed_out);
/// 0 while a backup controller stands by.
extern time_t control_time;
#if SLURM_AT_LEAST(23, 11)
extern bool slurmctld_primary;
#else
extern int slurmctld_primary;
#endif

#if !SLURM_AT_LEAST(23, 2)
void pack_job(void* job, uint16_t show_flags, void* buffer, uint16_t protocol, uid_t viewer,
              bool has_qos_lock);
void* slurm_init_buf(uint32_t size);
void* slurm_xfer_buf_data(void* buffer);
#endif

extern time_t last_part_update, last_resv_update;
void* find_resv_name(char* name);

extern void** node_record_table_ptr;
extern int node_record_count;
bitstr_t* node_conf_get_active_bitmap();
char* bitmap2node_name(bitstr_t* nodes);
void slurm_bit_free(bitstr_t** bitmap);
int32_t slurm_bit_set_count(bitstr_t* bitmap);
int64_t slurm_bit_ffs(bitstr_t* bitmap);
int64_t slurm_bit_size(bitstr_t* bitmap);
int slurm_bit_test(bitstr_t* bitmap, int64_t bit);
}
