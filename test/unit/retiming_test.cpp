// `update --start` and `--end` on a series.
#include "unit/command_support.hpp"
#include "unit/zone_support.hpp"

namespace reserve::sim {
namespace {

/// It is Friday 15 January 2027, 09:00. The clocks go forward on 28 March.
struct Timetable : InZone, CommandLine {
    Timetable() : InZone("Europe/Berlin") {}

    void book(const std::string& rest = "--repeat tue,thu") {
        run("reserve guests n[1-2] --start 2027-01-19T07:45 --end 09:00 --until 2027-04-01 " +
            rest);
    }
    /// "01-19T07:45 01-19T09:00" for each time that the team has the node.
    Names times(const std::string& node = "n1", const std::string& team = "guests") const {
        Names lines;
        const State state = world.store().state();
        for (const Booking& each : state.bookings_of(node)) {
            if (each.team == team && each.window.end > world.now && each.window.end != forever)
                lines.push_back(format_local(each.window.start).substr(5) + " " +
                                format_local(each.window.end).substr(5));
        }
        return lines;
    }
};

}  // namespace

TEST_CASE_METHOD(Timetable, "update moves or stretches every occurrence that is to come") {
    const auto [words, start, end] = GENERATE(table<std::string, std::string, std::string>(
        {{"--start 07:30", "07:30", "09:00"},
         {"--start 07:30 --end 08:45", "07:30", "08:45"},
         {"--start 14:00 --end 16:00", "14:00", "16:00"},
         {"--start 2027-01-19T07:30", "07:30", "09:00"},
         {"--start 2027-01-19T10:00 --end 2027-01-19T11:00", "10:00", "11:00"},
         {"--end 2027-01-19T09:30", "07:45", "09:30"},
         {"--end 08:30", "07:45", "08:30"},
         {"--end +30", "07:45", "09:30"},
         {"--end -15", "07:45", "08:45"}}));
    CAPTURE(words);
    book();
    run("release --id 1 --on 2027-01-21");
    const Names before = times();
    run("update 1 " + words);
    Names expected;
    for (const auto& line : before)
        expected.push_back(join({line.substr(0, 6) + start, line.substr(0, 6) + end}, " "));
    CHECK(expected.size() == 21);
    CHECK(times() == expected);
    CHECK(times("n2") == expected);
    const std::string exported = run("export");
    CHECK_THAT(exported, mentions("start: \"2027-01-19T" + start + "\", end: \"2027-01-19T" + end +
                                  "\", until: \"2027-04-01\", except: [\"2027-01-21\"]"));
    CHECK_THAT(run("apply -f - --prune", {.file = exported}), mentions("Already so"));
    if (words.find(" +") == std::string::npos && words.find(" -1") == std::string::npos)
        CHECK_THAT(run("update 1 " + words), mentions("Already so"));
    run("undo 3");
    CHECK(times() == before);
}

TEST_CASE_METHOD(Timetable, "an occurrence that is on stays, and a repeated update cuts nothing") {
    book();
    const std::string words = "update 1 --start 2027-01-19T07:30 --end 2027-01-19T09:00";
    run(words);
    world.pass(4 * a_day - an_hour);  // Tuesday 08:00
    CHECK_THAT(run(words), mentions("Already so"));
    CHECK_THAT(reservectl(world, "update 1 --start 10:00 --end 11:00").errors,
               mentions("the occurrence that is on now stays as it is until 2027-01-19T09:00"));
    CHECK(times().at(0) == "01-19T07:30 01-19T09:00");
    CHECK(times().at(1) == "01-21T10:00 01-21T11:00");
    CHECK(times().size() == 22);
}

TEST_CASE_METHOD(Timetable, "a weekly series can go to another day, with its exceptions") {
    book("--repeat weekly");
    run("release --id 1 --on 2027-01-26");
    run("update 1 --start 2027-01-20T07:45");
    CHECK(Names{times().at(0), times().at(1), times().back()} ==
          Names{"01-20T07:45 01-20T09:00", "02-03T07:45 02-03T09:00", "03-31T07:45 03-31T09:00"});
    run("update 1 --start 2027-01-18T22:00 --end 01:00");
    CHECK(times().back() == "03-29T22:00 03-30T01:00");
    run("update 1 --start 00:30");
    CHECK(times().back() == "03-29T00:30 03-29T01:00");
    CHECK(times().size() == 10);
}

TEST_CASE_METHOD(Timetable, "a date alone, or an end past the next occurrence, shortens a series") {
    book();
    run("update 1 --start 2027-01-26");
    run("update 1 --end 2027-03-02T12:00");
    run("update 1 --end -7-0");
    CHECK(Names{times().front(), times().back()} ==
          Names{"01-26T07:45 01-26T09:00", "02-23T07:45 02-23T09:00"});
    run("update 1 --start 2027-01-21T07:45");
    CHECK(times().front() == "01-21T07:45 01-21T09:00");
}

TEST_CASE_METHOD(Timetable, "new times that cannot be had change nothing") {
    book();
    run("reserve speech n2 --start 2027-03-30T07:00 --time 40");
    const Names before = times();
    CHECK_THAT(refusal("update 1 --start 07:30"),
               mentions("exit 3") && mentions("n2 is held by speech from 2027-03-30T07:00"));
    CHECK_THAT(refusal("update 1 --start 10:00"), mentions("give both --start and --end"));
    CHECK_THAT(refusal("update 1 --end +3-0"), mentions("would run into the next"));
    CHECK_THAT(refusal("update 1 --start 08:00 --end never"), mentions("needs an end"));
    CHECK_THAT(refusal("update 1 --start now"), mentions("--start HH:MM --end HH:MM"));
    CHECK_THAT(refusal("update 1 --start 2027-05-04T08:00"), mentions("after the last day"));
    CHECK(times() == before);
}

TEST_CASE_METHOD(Timetable, "a series that was taken from a team trades its hours with that team") {
    run("reserve vision n[1-2]");
    book("--repeat tue,thu --from vision");
    run("reserve speech n2 --from guests --start 2027-01-21T07:45 --end 09:00");
    CHECK(reservectl(world, "update 2 --start 10:00 --end 11:00").errors.find("go back") ==
          std::string::npos);
    CHECK(times("n1", "vision").at(1) == "01-19T11:00 01-21T10:00");
    CHECK(times("n1").at(1) == "01-21T10:00 01-21T11:00");
    CHECK(times("n2").at(1) == "01-26T10:00 01-26T11:00");
}

}  // namespace reserve::sim
