#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "base/file_stamp.hpp"
#include "base/lock_file.hpp"
#include "base/time.hpp"
#include "config/unix_users.hpp"
#include "steering/job_notices.hpp"

namespace reserve::inline site {

/// What the operations ask of the machine that they run on. The simulator has answers of its own.
struct Machine {
    using Duration = std::chrono::steady_clock::duration;

    std::function<Time()> clock = current_time;
    /// For measuring how long something took.
    std::function<Duration()> stopwatch = [] {
        return std::chrono::steady_clock::now().time_since_epoch();
    };
    std::function<void(Duration)> pause = [](Duration time) { std::this_thread::sleep_for(time); };
    std::function<FileStamp(const std::string&)> stamp_of = FileStamp::of;
    config::Directory users;
    std::function<std::unique_ptr<steering::NoticeReceiver>(const std::string& database)>
        receive_notices = steering::receive_notices;

    /// False if others still hold it after that long.
    bool lock(LockFile& file, LockFile::Kind kind, Duration patience) const {
        constexpr std::chrono::milliseconds step(10);
        for (Duration waited{}; !file.try_lock(kind); waited += step) {
            if (waited >= patience) return false;
            pause(step);
        }
        return true;
    }
};

}  // namespace reserve::inline site
