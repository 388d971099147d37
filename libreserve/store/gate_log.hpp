#pragma once

#include <string>

namespace reserve::store {

/// Writes a line to syslog and to DATABASE-gate.log, as far as it can. It may wait for the disk.
void write_gate_log(const std::string& database, const std::string& message);

}  // namespace reserve::store
