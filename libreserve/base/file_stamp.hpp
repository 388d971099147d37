#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <ctime>
#include <string>

namespace reserve::inline base {

/// Enough of stat() to notice that a file was edited, replaced, removed or had its owner changed.
/// All zero for a file that cannot be reached.
struct FileStamp {
    std::uint64_t inode = 0;
    std::int64_t size = 0, changed_seconds = 0, changed_nanoseconds = 0;

    static FileStamp of(const std::string& path) {
        struct stat status {};
        if (stat(path.c_str(), &status) != 0) return {};
        return {status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    }

    /// File times move in ticks, so another edit right after this one could leave the same stamp.
    bool is_settled() const {
        constexpr std::int64_t second = 1'000'000'000, several_ticks = second / 20;
        timespec now{};
        clock_gettime(CLOCK_REALTIME, &now);
        const auto seconds = now.tv_sec - changed_seconds;
        return seconds > 1 || seconds < -1 ||
               seconds * second + now.tv_nsec - changed_nanoseconds > several_ticks;
    }

    bool operator==(const FileStamp&) const = default;
};

}  // namespace reserve::inline base
