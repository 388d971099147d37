#include <cmath>

#include "unit/world_support.hpp"
#include "usage/report.hpp"

namespace reserve::sim {
namespace {

/// vision holds n1, and a job of its own has run there for 8 seconds, with the watcher looking.
struct MeteredSite : World {
    MeteredSite() {
        write(reserving("vision", "n1"));
        watching = true;
        tick(30);
        job = submit({.user = "alice"});
        pass(0);
        tick(8);
    }

    Shares node_seconds() const {
        const auto rows = usage::usage_report({.database = database()}, {.start = 0}, now).rows;
        REQUIRE(rows.size() == 1);
        return (rows.front().hours * 3600).nodes;
    }

    long used() const { return std::lround(node_seconds().team); }

    /// No report on the way may take back what an earlier one gave.
    void tick(int seconds) {
        for (int i = 0; i < seconds; ++i) {
            ++now;
            pass(0);
            REQUIRE(used() >= reported);
            reported = used();
        }
    }

    void end_job() { slurm.jobs.at(job).job.end = now; }

    JobId job = 0;
    long reported = 0;
};

}  // namespace

TEST_CASE_METHOD(MeteredSite, "a job that ends unseen has used only what was seen of it") {
    const int length = GENERATE(15, 60, 130);
    end_job();
    SECTION("slurmctld is down") {
        take_controller_down(length + 1);
    }
    SECTION("the watcher is stalled") {
        watching = false;
    }
    SECTION("both") {
        take_controller_down(length / 2);
        watching = false;
    }
    tick(length);
    watching = true;
    tick(30);
    CHECK(used() == 8);
    CHECK(node_seconds().unobserved >= length);
    CHECK(std::lround(node_seconds().held()) == now - beginning);
}

TEST_CASE_METHOD(MeteredSite, "a watcher that is killed takes nothing back") {
    kill_watcher();
    end_job();
    tick(15);
    watching = true;
    tick(30);
    CHECK(used() > 0);
    CHECK(used() <= 8);
}

TEST_CASE_METHOD(MeteredSite,
                 "a job that runs throughout counts for a stall, but not for an outage") {
    const bool is_outage = GENERATE(false, true);
    if (is_outage) take_controller_down(60);
    watching = is_outage;
    tick(59);
    watching = true;
    tick(10);
    end_job();
    tick(1);
    CHECK(used() == (is_outage ? 8 + 10 : 8 + 70));
}

}  // namespace reserve::sim
