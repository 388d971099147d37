#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

/// The plugin's side of steering/job_notices.hpp. The hooks only add to a set in memory, which a
/// thread of our own sends.
namespace reserve::job_submit {

/// Nothing is sent before the first call.
void send_notices_for(const std::string& database);

void notice_submit(uid_t user);
void notice_edit(void* record);
void notice_start_or_end(void* record);

/// Of a job in any state.
std::uint32_t id_of_record(void* record);

}  // namespace reserve::job_submit
