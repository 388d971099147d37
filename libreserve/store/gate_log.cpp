#include "store/gate_log.hpp"

#include <fcntl.h>
#include <syslog.h>

#include <cstdio>

#include "base/descriptor.hpp"
#include "base/file_stamp.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace reserve {

void write_gate_log(const std::string& database, const std::string& message) {
    constexpr std::int64_t largest_log = 4 << 20;
    const std::string line = printable(message), path = database + "-gate.log";
    syslog(LOG_DAEMON | LOG_NOTICE, "%s", line.c_str());
    if (FileStamp::of(path).size > largest_log) rename(path.c_str(), (path + ".old").c_str());
    const Descriptor file(
        open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0640));
    if (file) dprintf(file.get(), "%s %s\n", format_utc(current_time()).c_str(), line.c_str());
}

}  // namespace reserve
