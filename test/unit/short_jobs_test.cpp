// Rule 15.
#include <fmt/format.h>

#include "check/check.hpp"
#include "config/manifest_writer.hpp"
#include "config/policy_file.hpp"
#include "steering/markers.hpp"
#include "unit/world_support.hpp"

using namespace reserve;
using namespace reserve::sim;

namespace {

/// Vision holds n[1-3], and long jobs fill the unreserved nodes.
struct LendingSite : World {
    explicit LendingSite(bool by_reservation = false)
        : World({.accounting = true,
                 .by_reservation = by_reservation,
                 .needs_starter = true,
                 .sends_notices = true,
                 .short_jobs = true}) {
        write(reserving("vision", "n[1-3]"));
        watching = true;
        pass(1);
        for (int i = 0; i < 2; ++i) submit({.user = "dave", .nodes = 5, .runtime = seconds_a_day});
        pass(1);
    }

    JobId submit_short(Time runtime = 600) {
        return submit({.user = "dave", .runtime = runtime, .limit = 600});
    }
    void run_for(Time seconds) {
        for (; seconds > 0; --seconds) pass(1);
    }
    /// Of each job, with "-" for one that waits.
    std::string nodes_of(const std::vector<JobId>& ids) {
        run_for(3);
        Names nodes;
        for (const JobId id : ids)
            nodes.push_back(record(id).job.nodes.empty() ? "-" : record(id).job.nodes);
        return join(nodes, " ");
    }
    std::vector<JobId> submit_several(int count, Time runtime = 600) {
        std::vector<JobId> ids(count);
        for (JobId& id : ids) id = submit_short(runtime);
        return ids;
    }
    void keep_idle(const std::string& count) {
        write(edit_of("update", {{"id", "1"}, {"keep_idle", count}}, {}, now));
    }
};

}  // namespace

TEST_CASE("short jobs borrow in order, and fill one node before the next") {
    LendingSite site(GENERATE(false, true));
    const JobId too_long = site.submit({.user = "dave", .runtime = 60, .limit = 660});
    CHECK(site.nodes_of(site.submit_several(7)) == "n1 n1 n2 n2 n3 n3 -");
    CHECK(site.nodes_of({too_long}) == "-");
    CHECK(site.gate_log.empty());
}

TEST_CASE("a short job opens a node of the team that has the most to spare") {
    LendingSite site;
    site.write({edits::ReleaseNodes{"vision", NodeSet::parse("n[2-3]")}});
    site.write(reserving("speech", "n[2-3]"));
    CHECK(site.nodes_of(site.submit_several(1)) == "n2");
}

TEST_CASE("an owner that comes and goes costs the waiting short jobs no update") {
    LendingSite site(GENERATE(false, true));
    site.submit_several(200, 100);
    site.run_for(10);
    const int before = site.job_updates;
    const JobId wide = site.submit({.user = "alice", .nodes = 3, .runtime = 50});
    const Time came = site.now;
    while (site.record(wide).job.stage == Job::Stage::queued && site.now < came + 200)
        site.run_for(1);
    CHECK(site.now - came <= 95);
    site.run_for(60);
    CHECK(site.job_updates - before <= 2 * 8);  // to start a job on each CPU, and to end its boost
}

TEST_CASE("an offer that the watcher leaves behind is good for nothing once the owner waits") {
    LendingSite site(GENERATE(false, true));
    const auto others = site.submit_several(5, 100);
    site.run_for(3);
    const JobId id = site.submit_short();
    site.slurm.left_to_backfill.insert(id);
    site.run_for(1);
    REQUIRE(steering::has_offer(site.record(id).job.exclude));
    site.kill_watcher();
    site.submit({.user = "alice", .nodes = 3});
    site.slurm.stops_at_waiting_jobs = false;
    site.pass(steering::longest_offer + 1);
    site.slurm.left_to_backfill.clear();
    CHECK(site.nodes_of({id}) == "-");
    CHECK_THAT(join(site.gate_log), mentions("refused job " + std::to_string(id)));
    CHECK_FALSE(steering::has_offer(site.record(id).job.exclude));
}

TEST_CASE("an offer that slurmctld has forgotten costs an srun nothing") {
    LendingSite site;
    const JobId id = site.submit({.user = "dave", .limit = 600, .batch = false});
    site.slurm.left_to_backfill.insert(id);
    site.run_for(1);
    site.slurm.restart();
    site.slurm.left_to_backfill.clear();
    site.schedule();
    site.run_gates();
    CHECK(site.nodes_of({id}) == "n1");
    CHECK(site.gate_log.empty());
}

TEST_CASE("an offer that Slurm does not take up is taken back, and others get the room") {
    LendingSite site(GENERATE(false, true));
    site.keep_idle("2");
    const auto ids = site.submit_several(3);
    site.slurm.left_to_backfill.insert(ids[0]);
    site.run_for(12);
    CHECK(site.nodes_of(ids) == "- n1 n1");
    CHECK_FALSE(steering::has_offer(site.record(ids[0]).job.exclude));
    CHECK(site.record(ids[0]).job.nice == 0);
}

TEST_CASE("--keep-idle leaves nodes empty, and clears one after the holder has taken them") {
    LendingSite site;
    site.keep_idle("1");
    CHECK(site.store().state().reservations.at(1).flags.keep_idle == 1);
    const auto first = site.submit_several(2, 50), second = site.submit_several(2, 100);
    const auto later = site.submit_several(4);
    CHECK(site.nodes_of({first[0], first[1], second[0], second[1]}) == "n1 n1 n2 n2");
    CHECK(site.nodes_of({later[0]}) == "-");
    CHECK(site.nodes_of({site.submit({.user = "alice", .runtime = seconds_a_day})}) == "n3");
    site.slurm.finish(first[0], JobRecord::End::finished);
    CHECK(site.nodes_of(later) == "n3 - - -");
    site.run_for(100);
    CHECK(site.nodes_of(later) == "n3 n1 n1 -");
    CHECK_THAT(refusal_of([&] { site.keep_idle("-1"); }), mentions("from 0 to"));
}

TEST_CASE("a short job that outstays max_time while the owner waits is an event") {
    LendingSite site;
    const auto ids =
        site.submit_several(6, seconds_a_day);  // as if their time limits were then raised
    site.run_for(700);
    CHECK(events_of(site, EventKind::short_job_overdue).empty());
    const JobId owner = site.submit({.user = "alice"});
    site.run_for(600);
    CHECK(events_of(site, EventKind::short_job_overdue).empty());
    site.run_for(70);
    const Events events = events_of(site, EventKind::short_job_overdue);
    REQUIRE(events.size() == 1);
    CHECK(events.front().team == "vision");
    CHECK_THAT(
        events.front().text,
        mentions(fmt::format("job {} has waited longer than max_time for vision's n1: short job {}",
                             owner, ids[0])));
}

TEST_CASE("a write says what short jobs gain and lose, and a manifest keeps --keep-idle") {
    LendingSite site;
    const auto said = [&](const edits::Edit& edit) {
        return join(site.write(edit).impact.teams, "; ");
    };
    CHECK_THAT(said(reserving("speech", "n4")), mentions("short jobs may borrow n4 when idle"));
    CHECK(said(edit_of("update", {{"id", "1"}}, {{"lend", false}}, site.now)) ==
          "scavengers will no longer run on n[1-3]; short jobs will no longer run on n[1-3]");
    CHECK_THAT(said({edits::ReleaseNodes{"speech"}}), !mentions("short jobs"));
    CHECK_THAT(
        said(edit_of("reserve", {{"team", "speech"}, {"nodes", "n4"}, {"keep_idle", "1"}}, {},
                     site.now)),
        mentions(
            "short jobs may borrow n4 when idle, but not the nodes that --keep-idle leaves empty"));

    site.keep_idle("2");
    const std::string text =
        config::write_manifest(config::manifest_of(site.store().state(), site.now));
    site.write({edits::Undo{site.store().last_change()}});
    CHECK(site.store().state().reservations.at(1).flags.keep_idle == 0);
    site.write({edits::Apply{config::parse_manifest(text, "m.yaml")}});
    CHECK(site.store().state().booking_at("n1", site.now)->flags.keep_idle == 2);
}

TEST_CASE("a job that has borrowed is in nobody's way, until its node is lent no more") {
    LendingSite site;
    REQUIRE(site.nodes_of(site.submit_several(1)) == "n1");
    const auto in_the_way = [&](const edits::Edit& edit) {
        return site.write(edit).impact.foreign_jobs.size();
    };
    const auto findings = [&] {
        check::Findings found;
        const State state = site.store().state();
        site.run([&](Site& each) { check::check_handovers(each, state, found); });
        return found.all.size();
    };
    CHECK(in_the_way(reserving("vision", "n[1-3]")) == 0);
    CHECK(findings() == 0);
    CHECK(in_the_way(edit_of("update", {{"id", "1"}}, {{"lend", false}}, site.now)) == 1);
    CHECK(findings() == 1);
}

TEST_CASE("OverTimeLimit counts, and so does each partition of a job with no --time") {
    const Policy policy{.short_jobs = {3600}};
    const steering::TermsByPartition terms{{"main", {}},
                                           {"debug", {.max_time = 1800}},
                                           {"lax", {.over_time = 600}},
                                           {"loose", {.over_time = forever}}};
    const auto is_short = [&](const char* partitions, std::optional<Time> limit) {
        return steering::is_short(policy, terms, split(partitions), limit);
    };
    CHECK(is_short("main", 3600));
    CHECK_FALSE(is_short("main", 3660));
    CHECK_FALSE(is_short("main", {}));
    CHECK(is_short("main,lax", 3000));
    CHECK_FALSE(is_short("main,lax", 3060));
    CHECK_FALSE(is_short("loose", 60));
    CHECK_FALSE(is_short("unknown", 60));
    CHECK(is_short("debug", 1800));
    CHECK_FALSE(is_short("debug,main", 1800));
    CHECK(is_short("debug,main", 1200));
}

TEST_CASE("check names what keeps short jobs from borrowing") {
    LendingSite site;
    const auto found = [&] {
        check::Findings findings;
        site.run([&](Site& each) { check::check_short_jobs(each, findings); });
        Names messages;
        for (const auto& each : findings.all) messages.push_back(each.message);
        return join(messages, "; ");
    };
    CHECK(found().empty());
    site.slurm.settings.over_time = 600;
    CHECK_THAT(found(), mentions("OverTimeLimit"));
    site.slurm.settings.prep_plugins.clear();
    CHECK_THAT(found(), mentions("needs the gate"));
    site.slurm.settings.preempt_type = "preempt/qos";
    site.slurm.settings.preempts = true;
    site.slurm.qos = {{"normal", {"low"}}, {"low"}};
    CHECK_THAT(found(),
               mentions("QOS normal never borrow a node, since they may preempt those of QOS low"));
}

TEST_CASE("max_time is read as Slurm's times are") {
    const auto read = [](const std::string& text) {
        return config::parse_policy("short_jobs: {max_time: " + text + "}", "f")
            .short_jobs.max_time;
    };
    CHECK(read("\"4:00:00\"") == 4 * 3600);
    CHECK(read("240") == 4 * 3600);
    CHECK(read("0") == 0);
    for (const char* text : {"\"0:30\"", "UNLIMITED", "soon", "[1]", "", "~"})
        CHECK_THROWS_AS(read(text), Error);
}

TEST_CASE("an offer's list keeps the user's part, and no other list looks like one") {
    using steering::ExcludeList;
    for (const char* own : {"", "n1"}) {
        for (const char* ours : {"", "n[2-3],m1"}) {
            const std::string list = ExcludeList{own, ours, true}.str();
            const ExcludeList parts = ExcludeList::split(list).value();
            CHECK((parts.own == own && parts.ours == ours && parts.is_offer));
            CHECK_FALSE(steering::has_offer(ExcludeList{own, ours}.str(true)));
        }
    }
}
