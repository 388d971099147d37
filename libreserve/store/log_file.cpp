#include "store/log_file.hpp"

#include <fcntl.h>

#include <cstdio>

#include "base/descriptor.hpp"
#include "base/file_stamp.hpp"

namespace reserve::store {

bool append_to_log(const std::string& path, std::int64_t largest, Time time,
                   const std::string& line) {
    if (FileStamp::of(path).size > largest) rename(path.c_str(), (path + ".old").c_str());
    const Descriptor file(
        open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0640));
    return file && dprintf(file.get(), "%s %s\n", format_utc(time).c_str(), line.c_str()) > 0;
}

}  // namespace reserve::store
