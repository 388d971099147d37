#pragma once

#include <functional>

#include "base/time.hpp"
#include "model/forecast.hpp"

/// DATABASE-audit.log: a line for each job that is submitted under `mode: audit`. It is no table,
/// because slurmctld must never wait for the database's lock.
namespace reserve::store {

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
