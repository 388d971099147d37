#include "store/gate_log.hpp"

#include <syslog.h>

#include "base/text.hpp"
#include "store/log_file.hpp"

namespace reserve::store {

void write_gate_log(const std::string& database, const std::string& message) {
    constexpr std::int64_t largest_log = 4 << 20;
    const std::string line = printable(message);
    syslog(LOG_DAEMON | LOG_NOTICE, "%s", line.c_str());
    append_to_log(database + "-gate.log", largest_log, current_time(), line);
}

}  // namespace reserve::store
