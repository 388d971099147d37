#include <filesystem>

#include "cluster/scheduler_settings.hpp"
#include "simulation/people.hpp"
#include "starter/boosts.hpp"
#include "unit/world_support.hpp"

namespace reserve::sim {
namespace {

/// vision holds n1 and speech n2, which is full, and for which more of speech's jobs wait.
struct BlockedSite : World {
    explicit BlockedSite(bool by_reservation, bool has_setting = true, bool sends_notices = true)
        : World({.by_reservation = by_reservation, .sends_notices = sends_notices}) {
        slurm.stops_at_waiting_jobs = true;
        if (has_setting) slurm.settings.scheduler_parameters = {std::string(prompt_scheduling)};
        write(reserving("vision", "n1"));
        write(reserving("speech", "n2"));
        watching = true;
        for (int i = 0; i < 4; ++i) submit({"carol"});
        tick(1);
    }

    void next_second() {
        ++now;
        pass(0);
    }

    void tick(int seconds) {
        for (int i = 0; i < seconds; ++i) next_second();
    }

    /// Empty while it waits.
    const std::string& nodes_of(JobId id) const { return record(id).job.nodes; }

    bool nice_values_are_the_users() const {
        return std::ranges::all_of(slurm.jobs, [](const auto& entry) {
            return entry.second.job.nice == entry.second.asked.nice;
        });
    }

    void let_vision_overflow() { write({edits::SetTeam{.team = "vision", .overflow = true}}); }
};

}  // namespace

TEST_CASE("a team and the shared pool get past another team's queue, and keep their nice values") {
    const bool by_reservation = GENERATE(false, true), sends_notices = GENERATE(false, true);
    BlockedSite site(by_reservation, true, sends_notices);
    const JobId team = site.submit({.user = "alice", .nice = 7}), pool = site.submit({"dave"});
    site.tick(2);
    CHECK(site.nodes_of(team) == "n1");
    CHECK(site.nodes_of(pool) == "n3");
    CHECK(site.nice_values_are_the_users());
}

TEST_CASE("without the scheduler setting no job is touched, and the wait becomes one event") {
    BlockedSite site(false, false);
    const JobId job = site.submit({"alice"});
    site.meanwhile = [&] { REQUIRE(site.nice_values_are_the_users()); };
    site.tick(60);
    CHECK(site.nodes_of(job).empty());
    const auto events = events_of(site, EventKind::team_kept_waiting);
    REQUIRE(events.size() == 1);
    CHECK(events[0].kind == EventKind::team_kept_waiting);
    CHECK(events[0].team == "vision");
    CHECK(events[0].text ==
          "job 5 waits although there seems to be room on vision's n1: Slurm's scheduler does not "
          "get past job 3, which waits for other nodes, and SchedulerParameters lacks "
          "batch_sched_delay=1");
}

TEST_CASE("the time for which slurmctld was down does not count as a team's wait") {
    BlockedSite site(false, false);
    site.submit({"alice"});
    site.tick(6);
    site.take_controller_down(30);
    site.tick(35);
    CHECK(events_of(site, EventKind::team_kept_waiting).empty());
    site.tick(15);
    CHECK(events_of(site, EventKind::team_kept_waiting).size() == 1);
}

TEST_CASE("the starter rests when all its looks are costly, but not after one") {
    BlockedSite site(false, true, false);
    const bool stays_slow = GENERATE(false, true);
    site.meanwhile = [&] { site.stalled += std::chrono::milliseconds(900); };
    site.submit({"carol"});
    site.tick(stays_slow ? 3 : 1);
    site.meanwhile = [] {};
    const JobId job = site.submit({"alice"});
    site.tick(2);
    CHECK(site.nodes_of(job) == (stays_slow ? "" : "n1"));
}

TEST_CASE("the starter does not rest for the time that it has waited for slurmctld's locks") {
    BlockedSite site(false, true, GENERATE(false, true));
    site.meanwhile = [&] {
        site.stalled += std::chrono::milliseconds(900);
        site.idle += std::chrono::milliseconds(900);
    };
    site.submit({"carol"});
    site.tick(3);
    site.meanwhile = [] {};
    const JobId job = site.submit({"alice"});
    site.tick(2);
    CHECK(site.nodes_of(job) == "n1");
}

TEST_CASE("of a team's jobs, those with the highest priority get the room") {
    BlockedSite site(GENERATE(false, true));
    const JobId modest = site.submit({.user = "alice", .nice = 100});
    const JobId first = site.submit({"bob"}), second = site.submit({"alice"});
    site.tick(5);
    CHECK(site.nodes_of(first) == "n1");
    CHECK(site.nodes_of(second) == "n1");
    CHECK(site.nodes_of(modest).empty());
}

TEST_CASE("a boost does not pass a team-mate's job that Slurm would get to by itself") {
    BlockedSite site(false);
    const JobId running = site.submit({"dave"});
    site.tick(2);
    REQUIRE(site.nodes_of(running) == "n3");
    const JobId first = site.slurm.submit({.user = "dave", .nice = -100});
    const JobId second = site.slurm.submit({"dave"});
    site.tick(2);
    CHECK(site.nodes_of(first) == "n3");
    CHECK(site.nodes_of(second) == "n4");
}

TEST_CASE("small jobs do not take the nodes that a large one waits for") {
    BlockedSite site(GENERATE(false, true));
    site.submit({.user = "dave", .nodes = 6});
    const JobId in_the_way = site.submit({.user = "dave", .runtime = 20});
    site.tick(2);
    const JobId large = site.submit({.user = "dave", .nodes = 6}), small = site.submit({"dave"});
    site.tick(10);
    REQUIRE(site.nodes_of(in_the_way) == "n3");
    CHECK(site.nodes_of(small).empty());
    site.tick(12);
    CHECK(site.nodes_of(large) == "n[3-8]");
    CHECK(site.nodes_of(small).empty());
}

TEST_CASE("a job that Slurm turns down is seldom tried again, and holds nobody up") {
    BlockedSite site(GENERATE(false, true));
    site.slurm.at_their_limit = {
        {person("bob").user.uid,
         GENERATE(as<std::string>{}, "AssocMaxJobsLimit", "BurstBufferResources")}};
    const JobId limited = site.submit({"bob"});
    int seconds_boosted = 0;
    for (int i = 0; i < 200; ++i) {
        site.next_second();
        seconds_boosted += site.nice_values_are_the_users() ? 0 : 1;
    }
    CHECK(seconds_boosted <= 20);
    CHECK(events_of(site, EventKind::team_kept_waiting).empty());
    const std::array others{site.submit({"alice"}), site.submit({"alice"})};
    site.tick(2);
    for (const JobId job : others) CHECK(site.nodes_of(job) == "n1");
    site.slurm.at_their_limit.clear();
    site.slurm.finish(others[0], JobRecord::End::finished);
    site.tick(2);
    CHECK(site.nodes_of(limited) == "n1");
}

TEST_CASE("jobs that Slurm finds unfit hold nobody up, even while they are tried again") {
    BlockedSite site(GENERATE(false, true));
    const bool overflows = GENERATE(false, true);
    if (overflows) site.let_vision_overflow();
    for (int i = 0; i < 10; ++i)
        site.slurm.unfit.insert(site.submit({.user = overflows ? "alice" : "dave", .nodes = 6}));
    site.tick(30);
    int seconds_boosted = 0;
    for (int i = 0; i < 40; ++i) {
        const JobId job = site.submit({"dave"});
        site.tick(2);
        REQUIRE(site.nodes_of(job) == "n3");
        site.slurm.finish(job, JobRecord::End::finished);
        site.tick(3);
    }
    for (int i = 0; i < 240; ++i) {
        site.next_second();
        seconds_boosted += site.nice_values_are_the_users() ? 0 : 1;
    }
    CHECK(seconds_boosted <= 60);
    CHECK(events_of(site, EventKind::team_kept_waiting).empty());
    const JobId first = *std::exchange(site.slurm.unfit, {}).begin();
    site.slurm.jobs.at(first).job.on_hold = false;  // as a change to a node does
    site.slurm.jobs.at(first).job.reason = "None";
    site.tick(125);
    CHECK(site.record(first).job.start != 0);
}

TEST_CASE("a sync leaves Slurm's verdict on a scope for the starter to see") {
    BlockedSite site(true);
    site.let_vision_overflow();
    const JobId job = site.submit({"alice"});
    site.slurm.unfit = {job};
    site.next_second();
    site.slurm.schedule();
    REQUIRE(site.record(job).job.reason == "BadConstraints");
    site.sync();
    CHECK(site.record(job).job.reason == "BadConstraints");
    site.slurm.unfit.clear();
    site.tick(3);
    CHECK(site.nodes_of(job) == "n3");
}

TEST_CASE("a limit that plainly holds stays as the job's reason, and is seen to lift") {
    BlockedSite site(false);
    site.slurm.settings.enforces_limits = true;
    site.slurm.limits.qos["normal"].limits = {{"GrpJobs", "", 0}};
    const JobId id = site.submit({"bob"});
    Job& job = site.slurm.jobs.at(id).job;
    job.qos = {"normal"};
    job.reason = "QOSGrpJobsLimit";
    site.slurm.at_their_limit = {{job.uid, job.reason}};
    site.tick(60);
    CHECK(job.reason == "QOSGrpJobsLimit");
    site.slurm.limits = {};
    site.slurm.at_their_limit.clear();
    site.tick(120);
    CHECK(job.nodes == "n1");
}

TEST_CASE("a limit that Slurm finds during a boost is noted, though nothing else changes") {
    BlockedSite site(GENERATE(false, true));
    const JobId id = site.submit({"bob"});
    Job& job = site.slurm.jobs.at(id).job;
    site.slurm.at_their_limit = {{job.uid, "None"}};
    for (int i = 0; i < 5 && job.nice == 0; ++i) site.next_second();
    REQUIRE(job.nice < 0);
    site.next_second();  // the starter sees its boost before Slurm has looked
    site.slurm.at_their_limit[job.uid] = "QOSGrpJobsLimit";
    site.tick(3);
    CHECK(job.nice == 0);
    const auto erased = starter::StarterState::read(site.database()).limits;
    CHECK((erased.contains(id) ? erased.at(id) : job.reason) == "QOSGrpJobsLimit");
}

TEST_CASE("a job that only backfill can shorten for a handover is not reported as kept waiting") {
    BlockedSite site(false, false);
    site.write({edits::Reserve{{.team = "speech",
                                .nodes = NodeSet({"n1"}),
                                .start = site.now + 3600,
                                .take_from = "vision"}}});
    const bool has_time_min = GENERATE(false, true);
    site.slurm.jobs.at(site.submit({.user = "alice", .limit = 600})).job.can_be_shortened =
        has_time_min;
    site.tick(30);
    CHECK(events_of(site, EventKind::team_kept_waiting).empty() == has_time_min);
}

TEST_CASE("a team that overflows fills its own nodes first") {
    BlockedSite site(GENERATE(false, true));
    site.write({edits::SetTeamNodes{"vision", NodeSet::parse("n8")}});  // Slurm prefers n1
    site.let_vision_overflow();
    site.watching = false;  // the oracle of a new job's steering knows of no scopes
    const std::array jobs{site.submit({"alice"}), site.submit({"alice"}), site.submit({"alice"})};
    site.watching = true;
    site.tick(3);
    CHECK(site.nodes_of(jobs[0]) == "n8");
    CHECK(site.nodes_of(jobs[1]) == "n8");
    CHECK(site.nodes_of(jobs[2]) == "n1");
}

TEST_CASE("a team that overflows waits for its own node to register, unless that is dead or full") {
    BlockedSite site(GENERATE(false, true));
    site.let_vision_overflow();
    Node& own = site.slurm.nodes.visible.front();
    own.in_service = false;
    own.is_awaited = true;
    site.watching = false;
    const std::array jobs{site.submit({"alice"}), site.submit({"alice"}), site.submit({"alice"})};
    const JobId pool = site.submit({"dave"});
    site.watching = true;
    site.tick(20);
    CHECK(site.nodes_of(jobs[0]).empty());
    CHECK(site.nodes_of(jobs[1]).empty());
    CHECK(site.nodes_of(jobs[2]) == "n3");
    CHECK(site.nodes_of(pool) == "n3");

    own.is_awaited = false;
    own.in_service = GENERATE(true, false);
    site.tick(2);
    CHECK(site.nodes_of(jobs[0]) == (own.in_service ? "n1" : "n4"));
    CHECK(site.nodes_of(jobs[1]) == site.nodes_of(jobs[0]));
}

TEST_CASE("a job that needs held and unheld nodes has both in reach whenever backfill comes") {
    BlockedSite site(true);
    site.let_vision_overflow();
    const JobId job = site.submit({"alice"});
    site.slurm.jobs.at(job).job.needs.nodes = 7;
    site.slurm.left_to_backfill = {job};
    site.tick(2);
    for (int second = 0; second < 120; ++second) {
        site.next_second();
        REQUIRE(site.record(job).job.reservations == Names{"reservectl_all"});
    }
    site.slurm.left_to_backfill.clear();
    site.tick(1);
    CHECK(site.nodes_of(job) == "n[1,3-8]");
}

TEST_CASE("a team that overflows does not jump the shared pool's queue") {
    BlockedSite site(GENERATE(false, true));
    site.let_vision_overflow();
    site.submit({.user = "dave", .nodes = 6});
    site.submit({.user = "dave", .nodes = 6, .runtime = 20});
    site.watching = false;
    site.submit({"alice"});
    site.submit({"alice"});
    const JobId pool = site.submit({.user = "dave", .nodes = 6}), team = site.submit({"alice"});
    site.watching = true;
    site.tick(30);
    CHECK(site.nodes_of(pool) == "n[3-8]");
    CHECK(site.nodes_of(team).empty());
}

TEST_CASE("no stream of backfilled jobs delays the wide job of a team that overflows") {
    BlockedSite site(true);
    const bool backfills = site.slurm.settings.backfills = GENERATE(false, true);
    site.write(reserving("vision", "n3"));
    site.let_vision_overflow();
    site.watching = false;
    for (int cpu = 0; cpu < 2; ++cpu) {
        site.submit({.user = "dave", .nodes = 5});
        site.submit({.user = "alice", .exclude = "n3", .runtime = 200, .limit = 200});
    }
    const JobId wide = site.submit({.user = "alice", .nodes = 2});
    std::vector<JobId> small(10);
    for (JobId& id : small) id = site.submit({.user = "alice", .runtime = 60, .limit = 60});
    site.watching = true;
    site.tick(195);
    const auto has_run = [&](JobId id) { return site.record(id).job.stage != Job::Stage::queued; };
    CHECK(std::ranges::count_if(small, has_run) == (backfills ? 6 : 0));
    site.tick(15);
    CHECK(site.nodes_of(wide) == "n[1,3]");
    CHECK(site.nice_values_are_the_users());
}

TEST_CASE("whichever step of a boost goes wrong, the job starts and gets its nice value back") {
    const bool strikes_the_undoing = GENERATE(false, true);
    const bool watcher_returns = GENERATE(false, true);
    const bool sends_notices = GENERATE(false, true);
    const int steps = at_every_step([&](const Fault& fault) {
        BlockedSite site(false, true, sends_notices);
        const JobId job = site.submit({.user = "alice", .nice = 7});
        const auto strikes = site.faults.strikes;
        if (strikes_the_undoing) site.next_second();
        REQUIRE(site.nice_values_are_the_users() != strikes_the_undoing);
        site.fault_for = [&](std::string_view process) {
            return process == "watcher" ? std::optional(fault) : std::nullopt;
        };
        site.next_second();
        site.fault_for = [](auto) { return std::nullopt; };
        if (watcher_returns) {
            site.tick(45);
            CHECK(site.nodes_of(job) == "n1");
        } else {
            site.kill_watcher();
            site.tick(31);
            site.sync();
        }
        CHECK(site.nice_values_are_the_users());
        return site.faults.strikes != strikes;
    });
    CHECK(steps > 5);
}

TEST_CASE("a nice value that someone sets during a boost stays") {
    BlockedSite site(false);
    const JobId job = site.submit({"alice"});
    site.next_second();
    REQUIRE(site.record(job).job.nice < 0);
    site.slurm.update(job, {.nice = 50}, true);
    site.tick(5);
    CHECK(site.record(job).job.nice == 50);
}

TEST_CASE("while notices come, jobs start with no load of the whole queue") {
    BlockedSite site(GENERATE(false, true));
    for (int i = 0; i < 1500; ++i) site.slurm.submit({"carol"});
    site.tick(7);
    site.rpcs.clear();
    const JobId first = site.slurm.submit({.user = "alice", .runtime = 4});
    const JobId second = site.slurm.submit({"alice"}), third = site.slurm.submit({"bob"});
    site.tick(8);
    for (const JobId job : {first, second, third}) CHECK(site.record(job).job.start != 0);
    CHECK(site.rpcs["show jobs"] == 0);
    CHECK(site.rpcs["show job"] < 20);
}

TEST_CASE(
    "a boosted job is kept off the node that an earlier one waits for, whatever a sync does") {
    BlockedSite site(false);
    site.write({edits::SetTeamNodes{"vision", NodeSet::parse("n1,n3")}});
    site.submit({"alice"});
    site.tick(2);
    Job& earlier = site.slurm.jobs.at(site.submit({.user = "alice", .exclude = "n3"})).job;
    earlier.needs.cpus = earlier.needs.cpus_per_node = 2;
    const JobId later = site.submit({"bob"});
    site.next_second();
    site.sync();
    site.tick(2);
    CHECK(site.nodes_of(later) == "n3");
}

TEST_CASE("a job that is cancelled with no notice holds nobody up for long") {
    BlockedSite site(GENERATE(false, true));
    for (int i = 0; i < 1500; ++i) site.slurm.submit({"carol"});
    site.slurm.submit({.user = "dave", .nodes = 6});
    site.slurm.submit({"dave"});
    const JobId large = site.slurm.submit({.user = "dave", .nodes = 6});
    const JobId small = site.slurm.submit({"dave"});
    site.tick(7);
    REQUIRE(site.nodes_of(small).empty());
    site.slurm.finish(large, JobRecord::End::cancelled);
    site.tick(2);
    CHECK(site.nodes_of(small) == "n4");
}

TEST_CASE("jobs that wait for a licence get no update until one is free, and hold nobody up") {
    BlockedSite site(GENERATE(false, true));
    site.slurm.licences = 1;
    const JobId holder = site.submit({.user = "dave", .licences = 1});
    site.tick(3);
    for (Time i = 1; i <= 200; ++i)
        site.slurm.submit({.user = "dave", .limit = 60 * i, .licences = 1});
    site.job_updates = 0;
    site.tick(10);
    CHECK(site.job_updates == 0);
    const JobId other = site.submit({"dave"});
    site.slurm.finish(holder, JobRecord::End::finished);
    site.tick(3);
    CHECK_FALSE(site.nodes_of(other).empty());
    CHECK_FALSE(site.nodes_of(holder + 1).empty());
    CHECK(site.job_updates <= 4);
}

TEST_CASE("under bf_licenses no job is boosted past one that waits for the same licence") {
    BlockedSite site(false);
    const bool protects = GENERATE(false, true);
    if (protects) site.slurm.settings.scheduler_parameters.emplace_back("bf_licenses");
    site.slurm.licences = 2;
    site.submit({.user = "dave", .licences = 1});
    site.tick(3);
    site.submit({.user = "dave", .licences = 2});
    const JobId small = site.submit({.user = "alice", .licences = 1}),
                plain = site.submit({"alice"});
    site.tick(5);
    CHECK(site.nodes_of(small).empty() == protects);
    CHECK(site.nodes_of(plain) == "n1");
}

TEST_CASE("under assoc_limit_stop a job at a limit on resources keeps its team's later jobs back") {
    BlockedSite site(false);
    const bool stops = GENERATE(false, true);
    if (stops) site.slurm.settings.scheduler_parameters.emplace_back("assoc_limit_stop");
    site.slurm.at_their_limit = {{person("bob").user.uid, "AssocGrpBilling"}};
    site.submit({"bob"});
    site.tick(6);
    const JobId later = site.submit({"alice"});
    site.tick(3);
    CHECK(site.nodes_of(later).empty() == stops);
}

TEST_CASE("updates that lead to no start are bounded, whatever a user's jobs ask for") {
    BlockedSite site(false);
    site.slurm.at_their_limit = {{person("dave").user.uid, "AssocGrpCPURunMinutesLimit"}};
    for (Time i = 1; i <= 300; ++i) site.slurm.submit({.user = "dave", .limit = 60 * i});
    site.job_updates = 0;
    site.tick(30);
    const JobId job = site.submit({"alice"});
    site.tick(2);
    CHECK(site.nodes_of(job) == "n1");
    CHECK(site.job_updates <= 2 * (32 + 32 + 1));
}

TEST_CASE("a job with the highest priority stops no boost until it is ready, and is then named") {
    BlockedSite site(false);
    const bool is_ready = GENERATE(false, true);
    JobRecord& top = site.slurm.jobs.at(site.submit({"carol"}));
    top.job.priority = 0xffff'fffd;
    if (!is_ready) top.not_before = top.job.eligible = site.now + 3600;
    const JobId job = site.submit({"alice"});
    site.tick(15);
    CHECK(site.nodes_of(job).empty() == is_ready);
    const auto events = events_of(site, EventKind::team_kept_waiting);
    REQUIRE(events.size() == (is_ready ? 1 : 0));
    if (is_ready) CHECK(events[0].text.find("set by an administrator") != std::string::npos);
}

TEST_CASE("a job that was outranked for long starts as soon as the job in its way has gone") {
    BlockedSite site(false);
    const JobId top = site.submit({"carol"});
    site.slurm.jobs.at(top).job.priority = 0xffff'fffd;
    const JobId first = site.submit({"alice"}), second = site.submit({"bob"});
    site.tick(GENERATE(100, 110, 120));
    REQUIRE(site.nodes_of(first).empty());
    site.slurm.finish(top, JobRecord::End::cancelled);
    site.tick(3);
    CHECK(site.nodes_of(first) == "n1");
    CHECK(site.nodes_of(second) == "n1");
}

TEST_CASE("jobs start though the boosts cannot be written down, or the database cannot be read") {
    BlockedSite site(false);
    if (GENERATE(false, true)) {
        std::filesystem::create_directory(site.database() + "-boosts.new");
    } else {
        store::Store(site.database(), store::Connection::Use::write)
            .connection()
            .execute("ALTER TABLE reservations RENAME TO lost");
    }
    site.tick(10);
    const JobId job = site.slurm.submit({"alice"});
    site.tick(3);
    CHECK(site.nodes_of(job) == "n1");
    CHECK(site.nice_values_are_the_users());
}

TEST_CASE("a boost that is being replaced is ours under either value") {
    BlockedSite site(false);
    const std::string database = site.database();
    starter::StarterState{.boosts = {{"1", {7, -300, 0, -200}}, {"2", {7, -300, 0}}}}.write(
        database);
    const starter::StarterState notes = starter::StarterState::read(database);
    CHECK(starter::own_priority({.id = 1, .priority = 1307, .nice = -300}, notes) == 1000);
    CHECK(starter::own_priority({.id = 1, .priority = 1207, .nice = -200}, notes) == 1000);
    CHECK(starter::boost_on({.id = 2, .nice = -200}, notes) == nullptr);
    CHECK(starter::boost_on({.id = 2, .nice = 0}, notes) == nullptr);
}

}  // namespace reserve::sim
