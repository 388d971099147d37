#include "base/zone.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "support/catch.hpp"
#include "unit/zone_support.hpp"

// libslurm exports these, but its headers do not declare them.
extern "C" {
std::time_t slurm_parse_time(const char* text, int past);
int slurm_time_str2secs(const char* text);
}

namespace reserve::clocks {
namespace {

constexpr Time new_year = 1'798'761'600, hour = 3600, day = 24 * hour;  // 2027-01-01T00:00:00Z

Names every_zone() {
    Names zones;
    std::ifstream table("/usr/share/zoneinfo/zone1970.tab");
    for (std::string line; std::getline(table, line);) {
        if (!line.starts_with('#')) zones.push_back(split(line, "\t").at(2));
    }
    return zones;
}

/// The first second of each new offset in 2027.
std::vector<Time> changes_of_the_clocks() {
    std::vector<Time> changes;
    for (Time low = new_year; low < new_year + 365 * day; low += day) {
        const auto offset = wall_clock(low).tm_gmtoff;
        if (wall_clock(low + day).tm_gmtoff == offset) continue;
        Time change = low;
        while (wall_clock(change).tm_gmtoff == offset) change += 900;
        changes.push_back(change);
    }
    return changes;
}

std::string shown_with_offset(Time moment, Time offset) {
    return format_utc(moment + offset).substr(0, 16);
}

}  // namespace

TEST_CASE("in every zone, a skipped time is refused and a doubled one shows its offset") {
    std::size_t skips = 0, repeats = 0;
    for (const auto& name : every_zone()) {
        const InZone zone(name);
        for (const Time change : changes_of_the_clocks()) {
            CAPTURE(name, format_utc(change));
            const Time before = wall_clock(change - 1).tm_gmtoff,
                       after = wall_clock(change).tm_gmtoff;
            const std::string typed = shown_with_offset(change + 600, std::min(before, after));
            if (after > before) {
                ++skips;
                CHECK_THROWS_WITH(parse_time(typed, new_year), mentions("the clocks skip"));
            } else {
                ++repeats;
                CHECK(parse_time(typed, new_year) == change + 600 - (before - after));
                CHECK(format_local(parse_time(typed, new_year)).size() == typed.size() + 6);
            }
            for (Time moment = change - 2 * hour; moment < change + 2 * hour; moment += 1500)
                REQUIRE(parse_time(format_local(moment), new_year) == moment);
        }
    }
    // About a hundred zones change their clocks; how many depends on the release of tzdata.
    CHECK(skips > 20);
    CHECK(repeats > 20);
}

TEST_CASE("a thread in another zone shows and reads times as libc does in that zone") {
    const std::string name =
        GENERATE("Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "Asia/Kolkata");
    std::map<Time, std::string> shown;
    {
        const InZone there(name);
        CHECK(Zone::current().name() == name);
        for (Time moment = new_year; moment < new_year + 25'000 * day; moment += 2'000'003)
            shown[moment] = format_local(moment);
        for (const Time change : changes_of_the_clocks()) {
            for (const Time moment : {change - 1, change}) shown[moment] = format_local(moment);
        }
    }
    const InZone here("America/Chicago");
    const std::string own = format_local(new_year);
    {
        const ThreadZone borrowed{Zone(name)};
        const auto differs = [](const auto& each) {
            return format_local(each.first) != each.second ||
                   parse_time(each.second, new_year) != each.first;
        };
        CHECK(std::ranges::count_if(shown, differs) == 0);
    }
    CHECK(format_local(new_year) == own);
}

TEST_CASE("only the names of tzdata are zones") {
    for (const char* name : {"", "Europe", "Europe//Berlin", "../zoneinfo/UTC", "zone1970.tab",
                             "/usr/share/zoneinfo/UTC", "libc:localtime"})
        CHECK_THROWS_WITH(Zone(name), mentions("not a time zone"));
}

TEST_CASE("a zone that TZ does not name gets the name of one with the same clocks") {
    const InZone zone(GENERATE("CET-1CEST,M3.5.0,M10.5.0/3", "IST-5:30", "XYZ+3", "",
                               ":/usr/share/zoneinfo/Asia/Tokyo"));
    for (const Time moment : {current_time(), current_time() + 183 * day})
        CHECK(Zone::current().local(moment) - moment == wall_clock(moment).tm_gmtoff);
}

TEST_CASE("a day whose midnight is skipped starts with its first moment") {
    const InZone zone("America/Santiago");
    CHECK(format_local(parse_time("2027-09-05", new_year)) == "2027-09-05T01:00");
}

TEST_CASE("a time of day that comes twice is the next one") {
    const InZone zone("Europe/Berlin");
    const Time between = parse_time("2027-10-31T02:45+02:00", 0);
    CHECK(format_local(parse_time("02:30", between)) == "2027-10-31T02:30+01:00");
}

TEST_CASE("Slurm's parser reads times as ours does") {
    const InZone zone(GENERATE("UTC", "Europe/Berlin", "Australia/Lord_Howe"));
    // Slurm reads its own clock, so these keep clear of the present minute and day.
    const std::tm soon = wall_clock(current_time() + 40 * day + 5 * hour);
    const auto dated = [&](const char* pattern) {
        const int month = soon.tm_mon + 1, year = soon.tm_year % 100;
        return fmt::vformat(pattern, fmt::make_format_args(month, soon.tm_mday, year));
    };
    const Names texts{"2031-07-15",
                      "2031-07-15T08:00",
                      "2031-01-05T23:59:59",
                      "2031-07-15 08:00",
                      "07/15/31",
                      "07/15/31-08:00",
                      "7/5/31-8:05:09",
                      "07.15.31",
                      "071531",
                      "071531-08:00",
                      "07/15/31-8:00 PM",
                      "07/15/31-12:10am",
                      "07/15/31-noon",
                      "2031-07-15Tteatime",
                      "2031-07-15Tfika",
                      "2031-07-15Tmidnight",
                      "uts1900000000",
                      dated("{0:02}/{1:02}"),
                      dated("{0}.{1}"),
                      dated("{0:02}{1:02}"),
                      dated("{0}/{1}-18:00"),
                      dated("{0}/{1}/{2:02}")};
    for (const auto& text : texts) {
        CAPTURE(text);
        CHECK(parse_time(text, current_time()) == slurm_parse_time(text.c_str(), 0));
    }
    for (const char* text :
         {"now", "NOW+90", "now+5minutes", "now+3hour", "now-2days", "now+4weeks"}) {
        CAPTURE(text);
        const Time before = std::time(nullptr), slurms = slurm_parse_time(text, 0);
        CHECK(slurms >= parse_time(text, before));
        CHECK(slurms <= parse_time(text, current_time()));
    }
    for (const Time moment : {new_year + 12 * hour, new_year + 200 * day + 7})
        CHECK(slurm_parse_time(format_local(moment).c_str(), 0) == moment);
}

TEST_CASE("Slurm's parser reads durations as ours does") {
    for (const std::string text :
         {"90", "5:30", "12:00:00", "2-0", "1-12", "1-12:30", "21-03:04:05", "100:00:00"}) {
        CAPTURE(text);
        CHECK(parse_duration(text) == slurm_time_str2secs(text.c_str()));
        CHECK(slurm_time_str2secs(format_duration(parse_duration(text)).c_str()) ==
              parse_duration(text));
    }
}

TEST_CASE("looking back, a time or a date with no year is the last such") {
    const InZone zone("UTC");
    const Time now = parse_time("2027-03-10T12:00", 0);
    CHECK(format_local(parse_past_time("18:00", now)) == "2027-03-09T18:00");
    for (const char* text : {"12/31", "12.31", "1231"})
        CHECK(format_local(parse_past_time(text, now)) == "2026-12-31T00:00");
}

}  // namespace reserve::clocks
