#include "usage/report.hpp"

#include <cmath>

#include "condo_support.hpp"
#include "output/json.hpp"
#include "output/table.hpp"
#include "support/scratch.hpp"
#include "unit/zone_support.hpp"
#include "usage/sampling.hpp"

using namespace condo;

namespace {

using Figures = std::vector<long>;  // team, others, down, idle, unobserved

constexpr Time a_day = 86'400;

Figures figures_of(const Shares& shares, double factor = 1) {
    Figures figures;
    for (const double each :
         {shares.team, shares.others, shares.down, shares.idle, shares.unobserved}) {
        figures.push_back(std::lround(each * factor));
    }
    return figures;
}

/// vision has gpu1, with four h100, from `today` on.
struct Meter {
    Scratch scratch;
    Policy policy{.database = scratch.path("db")};
    store::Store store{policy.database, store::Connection::Use::create};
    Inventory inventory{{"gpu1", {.gpus = {{"h100", 4}}}}, {"cpu1", {}}};
    bool stalled = false;  ///< whether the watcher has not looked since its last sample

    Meter() {
        store.connection().execute("PRAGMA synchronous = OFF");
        store.save_seen_nodes(inventory);
        hold(0, "[{team: vision, nodes: gpu1}]");
    }
    void hold(Time after, const std::string& list) {
        const auto edit = [&](State& state, Time now) {
            apply_text(state, "reservations: " + list, {true}, now);
        };
        store.commit({}, edit, [&] { return today + after; });
    }
    void look(Time after, int busy, std::optional<Time> watched_since = today, bool calm = true) {
        usage::Observation seen{{today + after}, {}, inventory};
        NodeActivity node{{{"h100", 4}}, {{"h100", busy}}};
        if (busy > 0) node.jobs.push_back({true});
        count_node(seen.sample.counts, "vision", node);
        if (calm) seen.settled = seen.sample.counts;
        const usage::Watch watch{.since = watched_since,
                                 .seen_at = stalled ? 0 : today + after - 1};
        usage::record_usage(store, seen, watched_since ? &watch : nullptr);
    }
    Figures gpu_seconds(Time after, const usage::ReportQuery& query = {.start = 0}) const {
        const auto rows = usage::usage_report(policy, query, today + after).rows;
        REQUIRE(rows.size() == 1);
        return figures_of(rows.front().hours.gpus, 3600);
    }
};

}  // namespace

TEST_CASE("a node's GPUs divide between the team, others, down and idle") {
    const auto count = [](const NodeActivity& node) {
        UsageByKey counts;
        count_node(counts, "t", node);
        return counts;
    };
    const auto mixed = count({{{"a", 8}}, {{"a", 3}}, {{true, {{"", 1}}}, {false, {{"a", 2}}}}});
    CHECK(figures_of(mixed.at({"t", "a"}).gpus) == Figures{1, 2, 0, 5, 0});
    CHECK(figures_of(mixed.at({"t", "a"}).nodes) == Figures{1, 0, 0, 0, 0});

    const auto draining = count({{{"", 4}}, {{"", 1}}, {{false}}, false});
    CHECK(figures_of(draining.at({"t", "gpu"}).gpus) == Figures{0, 1, 3, 0, 0});
    CHECK(figures_of(draining.at({"t", "gpu"}).nodes) == Figures{0, 1, 0, 0, 0});

    const auto two_types = count({{{"a", 1}, {"b", 2}}, {{"a", 1}}, {{true}}});
    CHECK(figures_of(two_types.at({"t", "a"}).gpus) == Figures{1, 0, 0, 0, 0});
    CHECK(two_types.at({"t", "a"}).nodes.held() == 0);
    CHECK(two_types.at({"t", "b"}).nodes.held() == 1);

    CHECK(figures_of(count({.in_service = false}).at({"t", ""}).nodes) == Figures{0, 0, 1, 0, 0});
}

TEST_CASE_METHOD(Meter, "a watcher's samples add up to the jobs' lengths") {
    look(0, 0);
    look(10, 3);
    look(100, 0);
    look(200, 0);
    CHECK(gpu_seconds(200) == Figures{270, 0, 0, 530, 0});
    CHECK(gpu_seconds(200, {today + 60, today + 120}) == Figures{120, 0, 0, 120, 0});
    const auto steps = usage::usage_report(policy, {.start = today, .step = 120}, today + 200).rows;
    REQUIRE(steps.size() == 2);
    CHECK(steps[1].period == Window{today + 120, today + 200});
    CHECK(figures_of(steps[1].hours.nodes, 3600) == Figures{0, 0, 0, 80, 0});
}

TEST_CASE_METHOD(Meter, "time that nobody watched is unobserved, never idle") {
    CHECK(gpu_seconds(50) == Figures{0, 0, 0, 0, 200});
    look(0, 0);
    SECTION("after the last sample") {}
    SECTION("while the watcher was stopped") {
        stalled = true;
        look(30, 0, today + 30);
    }
    SECTION("after the watcher, until a single sync") {
        look(30, 0, std::nullopt);
    }
    SECTION("while the watcher hung") {
        stalled = true;
        look(usage::longest_watched_gap + 1, 0);
    }
    CHECK(gpu_seconds(1000) == Figures{0, 0, 0, 0, 4000});
}

TEST_CASE_METHOD(Meter, "single syncs observe only what two of them have in common") {
    look(0, 1, std::nullopt);
    look(100, 3, std::nullopt);
    CHECK(gpu_seconds(100) == Figures{100, 0, 0, 100, 200});
    look(200, 0, std::nullopt, false);
    look(201 + usage::longest_sampled_gap, 0, std::nullopt);
    CHECK(gpu_seconds(1000) == Figures{100, 0, 0, 100, 3800});
}

TEST_CASE_METHOD(Meter, "a sample from the past counts nothing twice") {
    look(0, 4);
    look(100, 4);
    look(50, 0);
    look(110, 4);
    CHECK(gpu_seconds(110) == Figures{440, 0, 0, 0, 0});
}

TEST_CASE_METHOD(Meter, "what was held between two samples comes from the history") {
    look(0, 0);
    hold(100, "[{team: speech, nodes: 'gpu1,cpu1', end: '2027-01-15T08:05Z'}]");
    hold(500, "[{team: vision, nodes: gpu1, start: '2027-01-15T08:10Z'}]");
    stalled = true;
    if (GENERATE(false, true)) look(1000, 0);
    const usage::UsageReport report = usage::usage_report(policy, {}, today + 1000);
    REQUIRE(report.rows.size() == 3);
    CHECK(report.rows[0].key == UsageKey{"speech", ""});
    CHECK(figures_of(report.rows[0].hours.nodes, 3600) == Figures{0, 0, 0, 0, 200});
    CHECK(figures_of(report.rows[1].hours.gpus, 3600) == Figures{0, 0, 0, 0, 800});
    CHECK(gpu_seconds(1000, {.team = "Vision"}) == Figures{0, 0, 0, 0, 4 * (100 + 400)});
}

TEST_CASE_METHOD(Meter, "sums stay exact and rows stay few over the years") {
    const auto rows = [&] { return store.connection().integer("SELECT count(*) FROM usage"); };
    Time at = 0;
    for (int round = 0; round < 40; ++round, at += 80 * a_day + 4321) {
        stalled = true;
        look(at, 2);
        stalled = false;
        look(at + 100, 2);
        CHECK(rows() <= static_cast<Time>(store::max_usage_rows));
    }
    CHECK(gpu_seconds(at) == Figures{8000, 0, 0, 8000, 4 * at - 16'000});
    stalled = true;
    look(at += 20 * 365 * a_day, 0);
    CHECK(rows() <= static_cast<Time>(store::max_usage_rows));
    CHECK(gpu_seconds(at, {.start = today + at - 3650 * a_day}).back() == 4 * 3650 * a_day);
}

TEST_CASE_METHOD(Meter, "a report comes as a table, JSON and CSV") {
    for (Time at = 0; at <= 1800; at += 100) look(at, 1);
    const usage::UsageReport report = usage::usage_report(policy, {.start = today}, today + 3600);
    CHECK(report.table().str({false, true}) ==
          "vision|h100|gpu-hours|4.00|0.50|0.00|0.00|1.50|2.00|25%|0.00|0.00|0.00|0.00\n"
          "vision|h100|node-hours|1.00|0.50|0.00|0.00|0.00|0.50|100%|0.00|0.00|0.00|0.00\n");
    CHECK_THAT(output::to_text(report.json(), false),
               mentions(R"("gpu_hours":{"held":4.0,"used_by_team":0.5,"used_by_others":0.0,)"));
    CHECK_THAT(output::to_csv(report.wide_table(), true),
               mentions("\nvision,h100,2027-01-15T08:00:00Z,2027-01-15T09:00:00Z,4.000000,0.5"));
    CHECK_THROWS_WITH(usage::usage_report(policy, {.start = today + 1}, today),
                      mentions("the present"));
    CHECK_THROWS_WITH(usage::usage_report(policy, {.step = 60}, today),
                      mentions("over 1000 steps"));
}

TEST_CASE_METHOD(Meter, "a statement has the calendar's months, and a total for each team") {
    const InZone zone("Europe/Berlin");
    hold(0, "[{team: vision, nodes: 'gpu1,cpu1'}]");
    const Window spring{parse_time("2031-02-01", 0), parse_time("2031-04-01", 0)};
    const usage::UsageReport statement = usage::usage_report(
        policy, {.start = spring.start, .end = spring.end, .by_month = true}, spring.end);
    std::vector<long> hours;
    for (const auto& row : statement.rows) hours.push_back(std::lround(row.hours.nodes.held()));
    CHECK(hours == std::vector<long>{672, 743, 672, 743});  // the clocks go forward in March
    CHECK(statement.table().rows.back().at(1) == "total");
    CHECK(statement.table().rows.back().at(4) == "2830.00");
    CHECK(statement.wide_table().rows.back().at(4) == "5660.000000");
    CHECK_THAT(output::to_text(statement.json(), false),
               mentions(R"("totals":[{"team":"vision","gpu_hours":{"held":5660)"));
    CHECK(usage::usage_report(policy, {.by_month = true}, spring.end + 9 * a_day).period.start ==
          parse_time("2031-03-01", 0));
}

TEST_CASE("text stays text in CSV") {
    CHECK(output::to_csv({{}, {{"=1+1", "a,\"b\"", "x\ny", ""}}}, false) ==
          "'=1+1,\"a,\"\"b\"\"\",x\\x0ay,\n");
}
