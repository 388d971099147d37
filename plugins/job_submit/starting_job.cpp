#include "job_submit/starting_job.hpp"

#include <arpa/inet.h>

#include <cstring>
#include <memory>

namespace reserve::job_submit {
namespace {

#if SLURM_AT_LEAST(23, 2)
uid_t owner_of(void* /*record*/, const resource_allocation_response_msg_t& allocation) {
    return allocation.uid;
}
#else
/// 22.05 has no call that gives the owner without a file or the directory service. But the owner
/// comes early in the job as it is packed for squeue, and that release's format is final.
uid_t owner_of(void* record, const resource_allocation_response_msg_t& /*allocation*/) {
    constexpr std::uint16_t protocol_of_22_05 = 38 << 8;
    void* buffer = slurm_init_buf(4096);
    pack_job(record, 0, buffer, protocol_of_22_05, 0, false);
    void* bytes = slurm_xfer_buf_data(buffer);
    const char* next = static_cast<const char*>(bytes);
    std::uint32_t number = 0;
    // Numbers and strings: the array's id, task, tasks and limit; association, container, boot
    // delay, id and owner. A string is its length, then its bytes.
    for (const char field : std::string_view("nnsnnsnnn")) {
        std::memcpy(&number, next, sizeof number);
        number = ntohl(number);
        next += sizeof number + (field == 's' ? number : 0);
    }
    slurm_xfree(&bytes);
    return number;
}
#endif

}  // namespace

std::optional<StartingJob> StartingJob::of(void* record) {
    if (job_alloc_info_ptr(0, record) != SLURM_SUCCESS) return std::nullopt;
    const std::unique_ptr<resource_allocation_response_msg_t,
                          void (*)(resource_allocation_response_msg_t*)>
        allocation(build_job_info_resp(record), slurm_free_resource_allocation_response_msg);
    const auto text = [](const char* field) { return std::string(or_empty(field)); };
    return StartingJob{slurm::job_id_of(*allocation), owner_of(record, *allocation),
                       text(allocation->account),     text(allocation->partition),
                       text(allocation->qos),         text(allocation->resv_name),
                       text(allocation->node_list)};
}

}  // namespace reserve::job_submit
