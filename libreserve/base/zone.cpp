#include "base/zone.hpp"

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace reserve::inline base {
namespace {

/// No zone is further from UTC, nor changes twice within twice as long.
constexpr Time furthest_zone = seconds_a_day;

thread_local const Zone* zone_of_thread = nullptr;

std::string zone_folder() {
    const std::string_view folder = or_empty(std::getenv("TZDIR"));
    return folder.empty() ? "/usr/share/zoneinfo/" : std::string(folder) + "/";
}

/// Names come from requests too. cctz would open any path, and remembers every name for ever.
bool is_in_tzdata(const std::string& name) {
    const auto is_allowed = [](char c) {
        return is_letter(c) || is_digit(c) || c == '/' || c == '_' || c == '+' || c == '-';
    };
    std::error_code unreadable;
    return std::ranges::all_of(name, is_allowed) && !name.starts_with('/') &&
           name.find("//") == std::string::npos &&
           std::filesystem::is_regular_file(zone_folder() + name, unreadable);
}

/// Browsers give former names such as Asia/Calcutta, whose files Debian keeps in a package apart.
std::string present_name_of(const std::string& name) {
    if (name == "UTC" || is_in_tzdata(name)) return name;
    std::ifstream source(zone_folder() + "tzdata.zi");
    for (std::string line; std::getline(source, line);) {
        if (line.starts_with("L ") && line.ends_with(" " + name)) return split(line, " ").at(1);
    }
    return name;
}

/// From TZ, or else from where /etc/localtime points. It may be no name at all.
std::string configured_zone_name() {
    const char* variable = std::getenv("TZ");
    std::string name = variable != nullptr ? variable : "/etc/localtime";
    if (name.starts_with(':')) name.erase(0, 1);
    std::error_code not_a_link;
    if (name.starts_with('/') && std::filesystem::is_symlink(name, not_a_link))
        name = std::filesystem::read_symlink(name, not_a_link);
    constexpr std::string_view folder = "zoneinfo/";
    const auto found = name.rfind(folder);
    return found == std::string::npos ? name : name.substr(found + folder.size());
}

/// Containers often have a copy for /etc/localtime, and TZ may spell out rules, as in CET-1CEST.
/// Neither has a name, so this finds a zone whose clocks agree with libc's for the coming year.
Zone zone_like_libcs() {
    const Time now = current_time();
    const auto agrees = [&](const Zone& zone) {
        for (Time moment = now; moment < now + 366 * seconds_a_day; moment += seconds_a_day) {
            if (zone.local(moment) != moment + wall_clock(moment).tm_gmtoff) return false;
        }
        return true;
    };
    // In these names, east is negative.
    Names names{"UTC", fmt::format("Etc/GMT{:+}", -wall_clock(now).tm_gmtoff / 3600)};
    std::ifstream table(zone_folder() + "zone1970.tab");
    for (std::string line; std::getline(table, line);) {
        const Names columns = split(line, "\t");
        if (!line.starts_with('#') && columns.size() > 2) names.push_back(columns[2]);
    }
    for (const auto& name : names) {
        if ((name == "UTC" || is_in_tzdata(name)) && agrees(Zone(name))) return Zone(name);
    }
    throw bad_input("cannot tell the name of this machine's time zone",
                    "Put one in front of the command, such as TZ=Europe/Berlin.");
}

}  // namespace

Zone::Zone(const std::string& name) : name_(present_name_of(name)) {
    cctz::time_zone rules;  // UTC, which needs no file
    if (name_ != "UTC" && !(is_in_tzdata(name_) && cctz::load_time_zone(name_, &rules))) {
        throw bad_input(quote(name_) + " is not a time zone that this machine knows",
                        "Write a name such as Europe/Berlin. The package tzdata has them.");
    }
    rules_ = std::make_shared<const cctz::time_zone>(rules);
}

Zone Zone::current() {
    if (zone_of_thread != nullptr) return *zone_of_thread;
    const std::string name = configured_zone_name();
    return is_in_tzdata(name) ? Zone(name) : zone_like_libcs();
}

LocalTime Zone::local(Time moment) const {
    if (moment == forever) return forever;
    return moment + rules_->lookup(cctz::time_point<cctz::seconds>(cctz::seconds(moment))).offset;
}

Time Zone::moment(LocalTime time) const {
    return rules_->lookup(cctz::civil_second() + time).pre.time_since_epoch().count();
}

int Zone::times_shown(LocalTime time) const {
    using Lookup = cctz::time_zone::civil_lookup;
    const auto kind = rules_->lookup(cctz::civil_second() + time).kind;
    if (kind == Lookup::SKIPPED) return 0;
    return kind == Lookup::UNIQUE ? 1 : 2;
}

ThreadZone::ThreadZone(Zone zone) : zone_(std::move(zone)), outer_(zone_of_thread) {
    zone_of_thread = &zone_;
}

ThreadZone::~ThreadZone() {
    zone_of_thread = outer_;
}

std::tm wall_clock(Time moment) {
    const std::time_t value = zone_of_thread != nullptr ? zone_of_thread->local(moment) : moment;
    std::tm fields{};
    if (zone_of_thread == nullptr) {
        localtime_r(&value, &fields);
    } else {
        gmtime_r(&value, &fields);
        fields.tm_gmtoff = value - moment;
    }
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

}  // namespace reserve::inline base
