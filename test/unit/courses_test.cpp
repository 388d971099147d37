// --extra, --max-time, and jobs that wait for the end of a reservation.
#include <fmt/format.h>

#include "steering/admission.hpp"
#include "unit/command_support.hpp"
#include "unit/rules_support.hpp"
#include "unit/zone_support.hpp"

namespace reserve::sim {
namespace {

using deciding::allowed, deciding::member_of, deciding::nodes, deciding::noon,
    deciding::snapshot_of;

/// vision holds gpu[1-2] and speech gpu3. The class has cpu1 for two hours.
State with_class(const FlagChanges& flags, Time length = 2 * an_hour) {
    State state = deciding::two_teams();
    book(state, {.team = "cs101", .nodes = nodes("cpu1"), .duration = length, .flags = flags},
         noon);
    return state;
}

Request lasting(Request request, Time limit) {
    request.time_limit = limit;
    return request;
}

const Inventory& cpus_and_gpus() {
    static const Inventory inventory = [] {
        Inventory all;
        for (const auto& node : nodes("cpu[1-2]")) all[node] = {8, 8000, {}, {}, {"main", "cpu"}};
        for (const auto& node : nodes("gpu[1-4]"))
            all[node] = {8, 8000, {{"a100", 4}}, {}, {"main", "gpu"}};
        return all;
    }();
    return inventory;
}

steering::Submission job_of(const std::string& group, Needs needs = {}, Time limit = an_hour) {
    if (needs.partitions.empty()) needs.partitions = {"main"};
    steering::Submission job{lasting(member_of({group}), limit), needs};
    job.request.partitions = needs.partitions;
    job.time_limit = limit;
    job.may_await_nodes = true;
    return job;
}

steering::Outcome admitted(State state, const steering::Submission& job,
                           const std::string& policy = "") {
    return admit(steering::Steering(snapshot_of(policy, std::move(state))), cpus_and_gpus(), job,
                 noon);
}

const Needs a_gpu{.gpus_per_node = {{"", 1}}};

}  // namespace

TEST_CASE("an extra reservation only adds, and serves its members under any account") {
    State state = with_class({.extra = true});
    CHECK(allowed(snapshot_of("", state), member_of({"cs101"})) == "cpu[1-2],gpu4");
    CHECK(allowed(snapshot_of("", state), member_of({"cs101", "vision"})) == "cpu1,gpu[1-2]");
    CHECK(allowed(snapshot_of("", state), member_of({"guests"})) == "cpu2,gpu4");
    CHECK(allowed(snapshot_of("default_policy: deny", state), member_of({"cs101"})) == "cpu1");

    book(state, {"cs101", nodes("cpu2")}, noon);
    state.teams["cs101"] = {.overflow = true, .node_access = NodeAccess::shared};
    const Snapshot snapshot = snapshot_of("node_access: single_user", state, true);
    const auto under = [](const std::string& account) {
        return Request{{.accounts = {account, "root"}, .other_accounts = {"cs101"}}};
    };
    CHECK(allowed(snapshot, under("cs101")) == "cpu[1-2],gpu4");
    // Neither the course's other node nor its settings come along.
    CHECK(allowed(snapshot, under("vision")) == "cpu1,gpu[1-2]");
    CHECK(allowed(snapshot, under("guests")) == "cpu1,gpu4");
    CHECK(decide(snapshot, under("guests"), noon).access == NodeAccess::single_user);
    CHECK(allowed(snapshot, under("vision"), noon + 2 * an_hour) == "gpu[1-2]");
}

TEST_CASE("--max-time keeps longer jobs off, whoever's they are") {
    const std::string policy = "scavenge: {partitions: [spare]}";
    const Snapshot extra = snapshot_of(policy, with_class({.extra = true, .max_time = an_hour}));
    const Request student = member_of({"cs101"});
    CHECK(allowed(extra, lasting(student, an_hour)) == "cpu[1-2],gpu4");
    CHECK(allowed(extra, lasting(student, an_hour + 60)) == "cpu2,gpu4");
    Request scavenger = member_of({"guests"});
    scavenger.partitions = {"spare"};
    CHECK(allowed(extra, lasting(scavenger, an_hour)) == "cpu[1-2],gpu[1-2,4]");
    CHECK(allowed(extra, lasting(scavenger, a_day)) == "cpu2,gpu[1-2,4]");
    // Other teams' jobs of any length go on sharing one grant.
    CHECK(decide(extra, lasting(member_of({"vision"}), a_day), noon) ==
          decide(extra, member_of({"vision"}), noon));

    const Snapshot plain = snapshot_of("", with_class({.max_time = an_hour}));
    CHECK(allowed(plain, lasting(student, a_day)).empty());
    CHECK_FALSE(decide(plain, lasting(student, a_day), noon).has_lent_all());
}

TEST_CASE("a job that is too long for its only nodes is told, and one with no --time is cut") {
    const State state = with_class({.max_time = an_hour}, forever);
    CHECK_THAT(admitted(state, job_of("cs101", {}, a_day)).message,
               mentions("cpu1 is only for jobs with a time limit of up to 0-01:00:00"));
    steering::Submission no_time = job_of("cs101", {}, forever);
    no_time.time_limit.reset();
    no_time.gives_no_time = true;
    const steering::Outcome cut = admitted(state, no_time);
    CHECK(cut.time_limit == steering::TimeLimit{an_hour});
    CHECK(cut.list == "cpu2,gpu[1-4]");
    CHECK_THAT(cut.message, mentions("no --time") && mentions("0-01:00:00"));

    const State extra = with_class({.extra = true, .max_time = an_hour});
    CHECK_FALSE(admitted(extra, no_time).time_limit);
    CHECK(admitted(extra, no_time, "default_policy: deny").time_limit ==
          steering::TimeLimit{an_hour});
    CHECK_THAT(admitted(extra, job_of("cs101", {}, a_day), "default_policy: deny").message,
               mentions("--time=0-01:00:00 would fit"));
}

TEST_CASE("a job that fits once a reservation ends is queued, if that is within a week") {
    const steering::Outcome in_class = admitted(with_class({}), job_of("cs101", a_gpu));
    CHECK(in_class.awaits_nodes_at == noon + 2 * an_hour);
    CHECK(in_class.list == "gpu[1-3]");
    CHECK(in_class.message.empty());
    steering::Submission job = job_of("cs101", a_gpu);
    job.batch = false;
    CHECK(admitted(with_class({}), job).message ==
          "the job waits until the reservation of cs101 ends at " +
              format_local(noon + 2 * an_hour));

    job = job_of("guests");
    job.nodelist = "cpu1";
    CHECK(admitted(with_class({}, 7 * a_day), job).awaits_nodes_at == noon + 7 * a_day);
    const State long_class = with_class({}, 8 * a_day);
    const std::string end = format_local(noon + 8 * a_day);
    CHECK(admitted(long_class, job).refuse);
    CHECK_THAT(admitted(long_class, job).message,
               mentions("it would fit from " + end) && mentions("--begin=" + end));
    job.begin = noon + 9 * a_day;
    CHECK(admitted(long_class, job).awaits_nodes_at == job.begin);
    job.may_await_nodes = false;
    CHECK_THAT(admitted(long_class, job).message,
               mentions("fit from " + end) && !mentions("--begin"));
}

TEST_CASE("a student's classes hide no date, and no job waits for months for one") {
    State state;
    book(state, {.team = "vision", .nodes = nodes("gpu1"), .duration = 100 * a_day}, noon);
    const auto book_classes = [&](Time first) {
        for (Time start = first; start < first + 20 * a_day; start += 3 * an_hour) {
            book(state,
                 {.team = "cs101",
                  .nodes = nodes("cpu1"),
                  .start = start,
                  .duration = an_hour,
                  .flags = {.extra = true, .max_time = an_hour}},
                 noon);
        }
    };
    steering::Submission job = job_of("vision", {.partitions = {"cpu"}});
    job.request.identity = {"alice", {}, {"vision", "cs101"}, "vision"};
    const std::string date = "it would fit from " + format_local(noon + 100 * a_day);
    book_classes(noon + 30 * a_day);
    CHECK_THAT(admitted(state, job).message, mentions(date));
    book_classes(noon + an_hour);
    CHECK(admitted(state, job).awaits_nodes_at == noon + an_hour);
    job.request.time_limit = a_day;
    CHECK_THAT(admitted(state, job).message, mentions(date));
}

TEST_CASE("ends that do not help a job do not hide the one that does") {
    State state;
    book(state, {.team = "vision", .nodes = nodes("gpu[1-3]"), .duration = 6 * a_day}, noon);
    for (Time start = noon; start < noon + 6 * a_day; start += 2 * an_hour)
        book(state, {.team = "cs101", .nodes = nodes("gpu4"), .start = start, .duration = an_hour},
             noon);
    CHECK(admitted(state, job_of("guests", {.gpus_per_job = {{"", 12}}})).awaits_nodes_at ==
          noon + 6 * a_day);
}

TEST_CASE("a refusal names only nodes of the job's partitions, and says why they are closed") {
    State state = deciding::two_teams();
    book(state, {"vision", nodes("cpu1")}, noon);
    CHECK(admitted(state, job_of("vision", {.partitions = {"gpu"}, .nodes = 3})).message ==
          "the job needs 3 nodes: gpu3 is reserved for speech, gpu4 is outside the nodes of "
          "vision, to which its jobs are kept; team vision may use gpu[1-2]");
    CHECK_THAT(admitted(state, job_of("speech", {.partitions = {"cpu"}})).message,
               mentions("team speech may use no node of partition cpu") && !mentions("gpu") &&
                   !mentions("unreserved"));
}

TEST_CASE_METHOD(CommandLine, "a write and the events say what lasts how long") {
    const std::string times = " from 2027-01-19T10:00 until 2027-01-19T12:00, and 3 more times";
    const std::string series =
        "reserve guests n1 --start 2027-01-19T10:00 --end 12:00 --repeat tue,thu --until "
        "2027-01-28";
    const Printed plain = reservectl(world, series + " --dry-run");
    CHECK_THAT(plain.out,
               mentions("guests will not run on n[2-8]" + times) && !mentions("no longer"));
    CHECK_THAT(plain.errors, mentions("guests will have no node in partition half" + times +
                                      ", so its jobs there will wait") &&
                                 mentions("--extra"));
    const Printed extra = reservectl(world, series + " --extra --max-time 2:00:00");
    CHECK_THAT(
        extra.out,
        mentions("guests's members gain n1" + times) &&
            mentions("jobs with a time limit over 0-02:00:00 will not start on n1" + times) &&
            !mentions("guests will"));
    CHECK_THAT(extra.errors, mentions("Tell the members to give --time"));
    CHECK(listed({"extra", "max_time"}) == "[true,7200]");
    CHECK_THAT(run("export"), mentions("extra: true, max_time: \"0-02:00:00\""));
    CHECK_THAT(run("apply -f - --prune", {.file = run("export")}), mentions("Already so"));
    CHECK_THAT(run("update 1 --no-extra --max-time none"),
               mentions("guests will not run on n[2-8]" + times) && mentions("jobs of any length"));
    CHECK_THAT(refusal("update 1 --max-time 400-0"), mentions("at most 365 days"));

    world.watching = true;
    run("reserve vision n[5-6] --time 30-0");
    world.pass(2);
    CHECK_THAT(run("loan n6 --to speech --time 1-0"),
               mentions("vision will not run on n6 until 2027-01-16T08:00:02"));
    world.pass(2);
    CHECK(events_of(world, EventKind::ended).back().text ==
          "vision has lent n6 to speech until 2027-01-16T08:00:02");
    CHECK_THAT(run("release vision n5"), mentions("vision will no longer run on n5\n"));
}

TEST_CASE("a semester of three courses beside two owners, across a change of the clocks") {
    const InZone berlin("Europe/Berlin");
    const int kind = GENERATE(0, 1);
    World world({.accounting = true,
                 .by_reservation = kind == 1,
                 .needs_starter = true,
                 .sends_notices = true,
                 .own_qos = kind == 0});
    world.watching = true;
    struct Course {
        std::string team, student, nodes, days;
        int hour;
        int classes = 0;
    };
    // alice's and erin's default account is vision, and dave is in the shared pool.
    std::vector<Course> courses{{"cs101", "alice", "n5", "tue,thu", 10},
                                {"ml", "erin", "n[5-6]", "mon,wed", 14},
                                {"stats", "dave", "n2", "fri", 8}};
    const auto run = [&](const std::string& line) {
        const Printed printed = reservectl(world, line);
        INFO(line + "\n" + printed.errors);
        REQUIRE(printed.exit == 0);
    };
    run("reserve vision n[1-2]");
    run("reserve speech n3");
    run("team set cs101 --users alice");
    run("team set ml --accounts speech");
    run("team set stats --accounts guests");
    for (const Course& each : courses) {
        run(fmt::format(
            "reserve {} {} --start 2027-01-18T{:02}:00 --time 2:00:00 --repeat {} --until "
            "2027-04-30 --extra --max-time 1:00:00 --from vision",
            each.team, each.nodes, each.hour, each.days));
    }
    run("release --id 3 --on 2027-03-30");

    const Names days{"sun", "mon", "tue", "wed", "thu", "fri", "sat"};
    const auto submit = [&](const std::string& user, Time limit) {
        return world.submit({.user = user,
                             .account = person(user).accounts.front(),
                             .runtime = limit,
                             .limit = limit});
    };
    for (Time day = parse_time("2027-01-18", 0); day < parse_time("2027-05-01", 0);
         day = start_of_day(day, 1)) {
        const std::string date = format_local(day).substr(0, 10);
        if (date == "2027-03-01") {
            run("update 4 --start 15:00 --end 17:00");
            courses[1].hour = 15;
        }
        for (Course& course : courses) {
            if (!contains(split(course.days), days.at(wall_clock(day).tm_wday))) continue;
            CAPTURE(date, course.team);
            const Time start = parse_time(fmt::format("{}T{:02}:00", date, course.hour), 0);
            world.pass(start - 60 - world.now);
            const NodeSet room = NodeSet::parse(course.nodes);
            CHECK(world.oracle.holder(*room.begin(), world.now) != course.team);
            world.pass(120);
            if (date == "2027-03-30") {
                CHECK(world.oracle.holder(*room.begin(), world.now).empty());
                continue;
            }
            ++course.classes;
            // The long jobs come first, so that they would take the class's nodes if they could.
            std::vector<JobId> others, exercises;
            for (int i = 0; i < 3; ++i) others.push_back(submit(course.student, 3 * an_hour));
            others.push_back(submit("bob", 600));
            for (int i = 0; i < 4; ++i) exercises.push_back(submit(course.student, an_hour));
            world.pass(30);
            const auto is_in_the_room = [&](JobId id) {
                return !(NodeSet::parse(world.record(id).job.nodes) & room).empty();
            };
            CHECK(std::ranges::count_if(exercises, is_in_the_room) >= 2);
            CHECK(std::ranges::none_of(others, is_in_the_room));
        }
    }
    world.settle();
    CHECK(std::vector{courses[0].classes, courses[1].classes, courses[2].classes} ==
          std::vector{29, 30, 15});
    CHECK(world.slurm.jobs.empty());
    CHECK(world.tally.refusals == 0);
    CHECK(events_of(world, EventKind::not_empty).empty());
}

}  // namespace reserve::sim
