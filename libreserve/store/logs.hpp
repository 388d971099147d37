#pragma once

#include <functional>

#include "base/time.hpp"
#include "model/forecast.hpp"

/// The logs beside the database. They are no tables, because slurmctld must never wait for the
/// database's lock.
namespace reserve::store {

/// Writes a line to syslog and to DATABASE-gate.log, as far as it can. It may wait for the disk.
void write_gate_log(const std::string& database, const std::string& message);

/// A line of DATABASE-audit.log, for a job that is submitted under `mode: audit`.
struct AuditRecord {
    Time time = 0;
    Forecast forecast;
    std::string user, account, partitions;
    std::size_t lost_before = 0;  ///< records since the last one that could not be written
};

std::string audit_log_path(const std::string& database);

/// Returns whether it could. It may wait for the disk.
bool write_audit_record(const std::string& database, const AuditRecord& record);

/// Oldest first. Returns how many lines it could not read, as a full disk leaves them.
std::size_t read_audit_records(const std::string& database,
                               const std::function<void(const AuditRecord&)>& take);

}  // namespace reserve::store
