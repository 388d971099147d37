#include "base/wall_clock.hpp"

#include "base/error.hpp"

namespace reserve::inline base {
namespace {

/// No zone is further from UTC, nor changes twice within twice as long.
constexpr Time furthest_zone = 24 * 3600;

thread_local const Zone* zone_of_thread = nullptr;

}  // namespace

std::tm wall_clock(Time moment) {
    std::time_t value = moment;
    std::tm fields{};
    if (zone_of_thread == nullptr) {
        localtime_r(&value, &fields);
        return fields;
    }
    const auto next = zone_of_thread->upper_bound(moment);
    const Time offset = (next == zone_of_thread->begin() ? next : std::prev(next))->second;
    value += moment == forever ? 0 : offset;
    gmtime_r(&value, &fields);
    fields.tm_gmtoff = offset;
    return fields;
}

Zone local_zone(Time now) {
    constexpr Time year = Time{365} * 86'400, step = Time{14} * 86'400;
    const auto offset_at = [](Time moment) { return Time{wall_clock(moment).tm_gmtoff}; };
    const Time first = now - 20 * year;
    Zone zone{{first, offset_at(first)}};
    for (Time moment = first; moment < now + 80 * year; moment += step) {
        const Time old = zone.rbegin()->second;
        Time before = moment, after = moment + step;
        if (offset_at(after) == old) continue;
        while (after - before > 1) {
            const Time middle = before + (after - before) / 2;
            (offset_at(middle) == old ? before : after) = middle;
        }
        zone[after] = offset_at(after);
    }
    return zone;
}

ThreadZone::ThreadZone(Zone zone) : zone_(std::move(zone)) {
    const auto is_too_far = [](const auto& each) {
        return each.second <= -furthest_zone || each.second >= furthest_zone;
    };
    if (zone_.empty() || std::ranges::any_of(zone_, is_too_far))
        throw bad_input("that is not a time zone");
    zone_of_thread = &zone_;
}

ThreadZone::~ThreadZone() {
    zone_of_thread = nullptr;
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

}  // namespace reserve::inline base
