#include "store/logs.hpp"

#include <fcntl.h>
#include <syslog.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <sstream>

#include "base/choice.hpp"
#include "base/descriptor.hpp"
#include "base/file_stamp.hpp"

namespace reserve::store {
namespace {

/// Adds a line that starts with the time, and returns whether it could. A log of over `largest`
/// bytes first becomes PATH.old.
bool append_to_log(const std::string& path, std::int64_t largest, Time time,
                   const std::string& line) {
    if (FileStamp::of(path).size > largest) rename(path.c_str(), (path + ".old").c_str());
    const Descriptor file(
        open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0640));
    return file && dprintf(file.get(), "%s %s\n", format_utc(time).c_str(), line.c_str()) > 0;
}

/// TIME KIND, then the other fields after tabs, which `printable` keeps out of them.
std::optional<AuditRecord> parse_audit_line(const std::string& line) try {
    std::istringstream input(line);
    std::string time, kind, lost;
    AuditRecord record;
    std::getline(input, time, ' ');
    for (std::string* field :
         {&kind, &record.user, &record.account, &record.partitions, &record.forecast.detail, &lost})
        std::getline(input, *field, '\t');
    const auto count = parse_count(lost);
    if (!count || !input.eof()) return std::nullopt;
    record.time = parse_time(time, 0);
    record.forecast.kind = parse_choice<Forecast::Kind>(kind, "outcome");
    record.lost_before = static_cast<std::size_t>(*count);
    return record;
} catch (const Error&) {
    return std::nullopt;
}

}  // namespace

void write_gate_log(const std::string& database, const std::string& message) {
    constexpr std::int64_t largest_log = 4 << 20;
    const std::string line = printable(message);
    syslog(LOG_DAEMON | LOG_NOTICE, "%s", line.c_str());
    append_to_log(database + "-gate.log", largest_log, current_time(), line);
}

std::string audit_log_path(const std::string& database) {
    return database + "-audit.log";
}

bool write_audit_record(const std::string& database, const AuditRecord& record) {
    constexpr std::int64_t largest_log = 64 << 20;
    Names fields{spelling(record.forecast.kind),
                 record.user,
                 record.account,
                 record.partitions,
                 record.forecast.detail,
                 std::to_string(record.lost_before)};
    for (auto& field : fields) field = printable(field);
    return append_to_log(audit_log_path(database), largest_log, record.time, join(fields, "\t"));
}

std::size_t read_audit_records(const std::string& database,
                               const std::function<void(const AuditRecord&)>& take) {
    std::size_t unreadable = 0;
    for (const auto& path : {audit_log_path(database) + ".old", audit_log_path(database)}) {
        std::ifstream file(path);
        if (!file && errno == ENOENT) continue;
        for (std::string line; std::getline(file, line);) {
            if (const auto record = parse_audit_line(line)) {
                take(*record);
            } else {
                ++unreadable;
            }
        }
        if (!file.eof())
            throw failure("cannot read " + printable(path) + ": " + system_error_text());
    }
    return unreadable;
}

}  // namespace reserve::store
