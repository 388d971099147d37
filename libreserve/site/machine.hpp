#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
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
    /// That this process has used.
    std::function<Duration()> cpu_time = [] {
        return std::chrono::microseconds(std::clock() / (CLOCKS_PER_SEC / 1'000'000));
    };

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

/// Tells what some work with slurmctld has cost the two of us. Behind a long queue its scheduler
/// holds the locks for a second at a time, and waiting for those costs nobody anything. But what
/// slurmctld has to pack for us, we have to unpack, so our own CPU time bounds its share.
class CostMeter {
public:
    explicit CostMeter(const Machine& machine)
        : machine_(machine), began_(machine.stopwatch()), cpu_before_(machine.cpu_time()) {}

    Machine::Duration began() const { return began_; }
    Machine::Duration cost() const {
        return std::min(machine_.stopwatch() - began_, 3 * (machine_.cpu_time() - cpu_before_));
    }

private:
    const Machine& machine_;
    Machine::Duration began_, cpu_before_;
};

}  // namespace reserve::inline site
