#pragma once

#include <memory>
#include <optional>
#include <string>

#include "slurm/versions.hpp"

/// What every call of libslurm needs.
namespace reserve::libslurm {

template <class Message>
using Reply = std::unique_ptr<Message, void (*)(Message*)>;

inline char* c_string_or_null(std::optional<std::string>& text) {
    return text ? text->data() : nullptr;
}

/// Most calls return -1 and set errno, but some return the code.
int error_code(int result);
/// Throws "Slurm would not ACTION", or an Error of kind `unreachable`, unless the call succeeded.
void check_rpc(int result, std::string_view action);
/// The call's own error, or else its first task's. Frees the answer, which may be null.
int error_code_of_tasks(int result, job_array_resp_msg_t* answer);

}  // namespace reserve::libslurm
