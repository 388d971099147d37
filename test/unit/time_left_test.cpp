#include "steering/time_left.hpp"
#include "steering/markers.hpp"
#include "sync/time_limits.hpp"
#include "unit/world_support.hpp"
#include "upkeep/barriers.hpp"

namespace reserve::sim {
namespace {

constexpr Time a_minute = 60;

Booking held_by(const std::string& team, Window window) {
    return {.team = team, .window = window, .flags = {.drain = true}};
}

/// vision holds n[1-2], and hands them over in an hour.
struct Draining : World {
    Draining() {
        write(reserving("vision", "n[1-2]"));
        hand_over("n[1-2]", handover);
    }

    void hand_over(const char* nodes, Time start) {
        write({edits::Reserve{{.team = "speech",
                               .nodes = NodeSet::parse(nodes),
                               .start = start,
                               .take_from = "vision"}}});
    }
    JobId queue_with_our_limit(Time limit) {
        const JobId id = submit({.user = "alice", .limit = limit});
        slurm.jobs.at(id).job.has_our_time_limit = true;
        return id;
    }
    sync::TimeLimits::Plan plan() {
        sync::TimeLimits::Plan result;
        run([&](Site& site) {
            auto rules = queue::QueueReviewer::live(site, site.state_for_deciding());
            result = limits.plan(site, rules, *site.current_jobs(), 0);
        });
        return result;
    }

    Time handover = now + an_hour;
    sync::TimeLimits limits;
};

}  // namespace

TEST_CASE("a job with no --time gets the room that there is, and never more than is usual") {
    using steering::TimeLimit, steering::time_limit_for;
    CHECK(time_limit_for(forever, an_hour) == TimeLimit{an_hour, true});
    CHECK(time_limit_for(an_hour, a_day) == TimeLimit{an_hour, false});
    CHECK(time_limit_for(forever, forever) == TimeLimit{forever, false});
    CHECK(time_limit_for(a_day, 0) == TimeLimit{a_day, true});
    CHECK(time_limit_for(forever, 0) == TimeLimit{365 * a_day, true});
    CHECK(steering::parse_time_left_request(steering::time_left_request(forever)) == forever);
    CHECK_FALSE(steering::parse_time_left_request(steering::resteer_request({})));
}

TEST_CASE("the longest gap is of one week, and has no end if the nodes do not drain all of it") {
    std::vector<Booking> bookings{held_by("vision", {0, 10 * an_hour})};
    for (Time day = 0; day < 20 * a_day; day += a_day) {
        const bool before_a_break = day == 15 * a_day;
        bookings.push_back(held_by("class", {day + 10 * an_hour, day + 12 * an_hour}));
        if (before_a_break) day += a_day;
        bookings.push_back(
            held_by("vision", {bookings.back().window.end, day + a_day + 10 * an_hour}));
    }
    bookings.back().window.end = forever;
    CHECK(upkeep::longest_gap(bookings, "class", a_day, 1) == 2 * an_hour);
    CHECK(upkeep::longest_gap(bookings, "vision", a_day, 1) == 22 * an_hour);
    CHECK(upkeep::longest_gap(bookings, "vision", 21 * an_hour, 1) == forever);
    CHECK(upkeep::longest_gap(bookings, "vision", a_day, 10 * a_day) == forever);
    CHECK(upkeep::longest_gap(bookings, "vision", 2 * a_day, 10 * a_day) == 46 * an_hour);
    CHECK(upkeep::longest_gap(bookings, "vision", a_day, 17 * a_day) == 22 * an_hour);
    CHECK(upkeep::longest_gap(bookings, "vision", a_day, 19 * a_day) == forever);
    CHECK(upkeep::longest_gap(bookings, "", a_day, 1) == 0);

    std::erase_if(bookings, [](const Booking& each) { return each.team == "vision"; });
    CHECK(upkeep::longest_gap(bookings, "", a_day, 1) == 22 * an_hour);
}

TEST_CASE_METHOD(Draining, "a job has until the handover that leaves it too few nodes") {
    write(reserving("vision", "n3"));
    const JobId small = submit({.user = "alice", .limit = forever});
    const JobId large = submit({.user = "alice", .nodes = 2, .limit = forever});
    CHECK_FALSE(plan().requests.contains(small));
    hand_over("n3", now + 2 * an_hour);
    const auto requests = plan().requests;
    CHECK(requests.at(small).room == 118 * a_minute);
    CHECK(requests.at(large).room == 58 * a_minute);
}

TEST_CASE_METHOD(Draining, "at each look that it asks for, a waiting job's limit still fits") {
    const JobId id = queue_with_our_limit(58 * a_minute);
    Time& limit = slurm.jobs.at(id).job.least_time;
    int updates = 0;
    for (auto next = plan(); next.next_look != forever; next = plan()) {
        CHECK(now + limit < handover);
        if (next.requests.contains(id)) {
            limit = next.requests.at(id).room;
            ++updates;
        }
        CHECK(now + limit >= handover - 3 * a_minute);
        REQUIRE(next.next_look > now);
        now = next.next_look;
    }
    CHECK(updates <= 50);
    CHECK(handover - now == steering::least_time_left - 1);
    CHECK(plan().requests.at(id).room == 0);
}

TEST_CASE_METHOD(Draining,
                 "in a long queue only the first are renewed, but none keeps a short limit") {
    for (int i = 0; i < 300; ++i) queue_with_our_limit(2 * an_hour);
    const JobId requeued = queue_with_our_limit(15 * a_minute);
    const auto requests = plan().requests;
    CHECK(requests.size() == 201);
    CHECK(requests.begin()->first == 1);
    CHECK(requests.at(requeued).room == 58 * a_minute);
}

TEST_CASE_METHOD(Draining, "a job whose limit the plugin says is its own is asked about once") {
    const JobId id = submit({.user = "alice", .limit = forever});
    submit({.user = "alice", .limit = a_day});
    const auto requests = plan().requests;
    REQUIRE(requests.size() == 1);
    run([&](Site& site) { CHECK_FALSE(limits.send(site, id, requests.at(id))); });
    now += a_minute;
    CHECK(plan().requests.empty());
    CHECK(plan().requests.empty());
}

}  // namespace reserve::sim
