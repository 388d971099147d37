// Just enough of slurmctld for the job_submit plugin to run: eight nodes, and no accounting.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "common/log.hpp"
#include "job_submit/slurmctld.hpp"

using SlurmList = decltype(assoc_mgr_assoc_list);
using SlurmIterator = decltype(slurm_list_iterator_create(nullptr));

extern "C" {

slurm_conf_t slurm_conf;
char* default_part_name;
void* acct_db_conn;
void* assoc_mgr_root_assoc;
decltype(assoc_mgr_assoc_list) assoc_mgr_assoc_list;
time_t last_part_update, last_resv_update, control_time;
decltype(slurmctld_primary) slurmctld_primary;
void** node_record_table_ptr;
int node_record_count;

char* slurm_xstrdup(const char* text) {
    return text != nullptr ? strdup(text) : nullptr;
}

void slurm_xfree(void** pointer) {
    std::free(*pointer);
    *pointer = nullptr;
}

void* slurm_xrecalloc(void** pointer, size_t count, size_t size, bool, bool, const char*, int,
                      const char*) {
    return *pointer = std::realloc(*pointer, count * size);
}

void slurm_info(const char*, ...) {}

void slurm_error(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    std::vfprintf(stderr, format, arguments);
    va_end(arguments);
}

/// The test's job records are job requests.
job_desc_msg_t* copy_job_record_to_job_desc(void* job) {
    return new job_desc_msg_t(*static_cast<job_desc_msg_t*>(job));
}

void slurm_free_job_desc_msg(job_desc_msg_t* job) {
    delete job;
}

char* vxstrfmt(const char*, va_list) {
    return strdup("JobId=1");
}

char* bitmap2node_name(bitstr_t*) {
    return strdup("n[1-8]");
}

// clang-format off
bool validate_operator(uid_t) { return false; }
int job_alloc_info_ptr(uint32_t, void*) { return ESLURM_JOB_PENDING; }
void lock_slurmctld(ControllerLocks) { std::abort(); }
void unlock_slurmctld(ControllerLocks) { std::abort(); }
void* find_job_record(uint32_t) { std::abort(); }
void* find_resv_name(char*) { return nullptr; }
bitstr_t* node_conf_get_active_bitmap() { return nullptr; }
void slurm_bit_free(bitstr_t**) {}
int32_t slurm_bit_set_count(bitstr_t*) { std::abort(); }
int64_t slurm_bit_size(bitstr_t*) { std::abort(); }
int slurm_bit_test(bitstr_t*, int64_t) { std::abort(); }
int64_t slurm_bit_ffs(bitstr_t*) { std::abort(); }
int slurm_list_count(SlurmList) { std::abort(); }
SlurmIterator slurm_list_iterator_create(SlurmList) { std::abort(); }
void* slurm_list_next(SlurmIterator) { std::abort(); }
void slurm_list_iterator_destroy(SlurmIterator) { std::abort(); }
void assoc_mgr_lock(AssociationLocks*) { std::abort(); }
void assoc_mgr_unlock(AssociationLocks*) { std::abort(); }
int assoc_mgr_fill_in_assoc(void*, slurmdb_assoc_rec_t*, int, slurmdb_assoc_rec_t**, bool) { std::abort(); }
int assoc_mgr_fill_in_qos(void*, slurmdb_qos_rec_t*, int, slurmdb_qos_rec_t**, bool) { std::abort(); }
resource_allocation_response_msg_t* build_job_info_resp(void*) { std::abort(); }
void slurm_free_resource_allocation_response_msg(resource_allocation_response_msg_t*) { std::abort(); }
void prep_prolog_slurmctld_callback(int, uint32_t, bool) { std::abort(); }
void pack_job(void*, uint16_t, void*, uint16_t, uid_t, bool) { std::abort(); }
void* slurm_init_buf(uint32_t) { std::abort(); }
void* slurm_xfer_buf_data(void*) { std::abort(); }
// clang-format on
}
