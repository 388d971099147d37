#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "base/time.hpp"

/// The two ways in which the programs that keep running decide when to do something again.
namespace reserve::inline base {

/// After work that succeeded. What is costly for us is costly for slurmctld too, so the larger the
/// cluster, the less often it is done.
struct Pace {
    using Duration = std::chrono::steady_clock::duration;

    int times_its_cost;
    Duration least, most;

    constexpr Duration after(Duration cost) const {
        return std::clamp(times_its_cost * cost, least, most);
    }
};

/// After a failure: `seconds`, doubled so many times, but no more than `most`.
constexpr Time doubled(Time seconds, std::int64_t times, Time most) {
    for (; times > 0 && seconds > 0 && seconds < most; --times) seconds *= 2;
    return std::min(seconds, most);
}

}  // namespace reserve::inline base
