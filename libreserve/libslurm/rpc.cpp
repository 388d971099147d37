#include "libslurm/rpc.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "base/error.hpp"

namespace reserve::libslurm {
namespace {

bool means_no_answer(int code) {
    const bool from_socket = code > 0 && code < SLURM_UNEXPECTED_MSG_ERROR;
    return from_socket || code == ESLURM_IN_STANDBY_MODE ||
           (code >= SLURM_COMMUNICATIONS_CONNECTION_ERROR &&
            code <= SLURM_COMMUNICATIONS_SHUTDOWN_ERROR) ||
           (code >= SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR &&
            code < ESLURM_INVALID_PARTITION_NAME) ||
           code == SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT ||
           code == SLURM_PROTOCOL_SOCKET_ZERO_BYTES_SENT;
}

}  // namespace

int error_code(int result) {
    return result == SLURM_ERROR && errno != 0 ? errno : result;
}

void check_rpc(int result, std::string_view action) {
    const int code = error_code(result);
    if (code == SLURM_SUCCESS) return;
    const std::string cause = slurm_strerror(code);
    if (means_no_answer(code)) {
        throw Error(ErrorKind::unreachable, "cannot reach slurmctld: " + cause,
                    "See whether it is up: scontrol ping");
    }
    const bool refused = code == ESLURM_ACCESS_DENIED || code == ESLURM_USER_ID_MISSING;
    throw Error(
        refused ? ErrorKind::not_permitted : ErrorKind::failed,
        fmt::format("Slurm would not {}: {}", action, cause),
        refused && action.starts_with("show") ? "PrivateData in slurm.conf hides this." : "");
}

int error_code_of_tasks(int result, job_array_resp_msg_t* answer) {
    int code = error_code(result);
    const Reply<job_array_resp_msg_t> reply(answer, slurm_free_job_array_resp);
    for (std::uint32_t i = 0; code == SLURM_SUCCESS && reply && i < reply->job_array_count; ++i)
        code = static_cast<int>(reply->error_code[i]);
    return code;
}

}  // namespace reserve::libslurm
