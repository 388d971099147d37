#include "base/wall_clock.hpp"

namespace reserve {
namespace {

/// No zone is further from UTC, nor changes twice within twice as long.
constexpr Time furthest_zone = 24 * 3600;

}  // namespace

std::tm wall_clock(Time moment) {
    const std::time_t value = moment;
    std::tm fields{};
    localtime_r(&value, &fields);
    return fields;
}

// mktime does not tell that a time comes twice, and which it picks depends on its last call.
std::vector<Time> moments_showing(std::tm fields) {
    const Time in_utc = timegm(&fields);
    std::vector<Time> moments;
    for (const Time side : {in_utc - furthest_zone, in_utc + furthest_zone}) {
        const Time offset = wall_clock(side).tm_gmtoff, moment = in_utc - offset;
        if (wall_clock(moment).tm_gmtoff == offset && (moments.empty() || moments[0] != moment))
            moments.push_back(moment);
    }
    return moments;
}

Time moment_showing(const std::tm& fields) {
    if (const auto moments = moments_showing(fields); !moments.empty()) return moments.front();
    std::tm copy = fields;
    const Time in_utc = timegm(&copy);
    return in_utc - wall_clock(in_utc - furthest_zone).tm_gmtoff;
}

Time start_of_day(Time moment, int days_later) {
    std::tm fields = wall_clock(moment);
    fields.tm_mday += days_later;
    fields.tm_hour = fields.tm_min = fields.tm_sec = 0;
    return moment_showing(fields);
}

Time start_of_month(Time moment, int months_later) {
    std::tm fields = wall_clock(moment);
    fields.tm_mon += months_later;
    fields.tm_mday = 1;
    fields.tm_hour = fields.tm_min = fields.tm_sec = 0;
    return moment_showing(fields);
}

}  // namespace reserve
