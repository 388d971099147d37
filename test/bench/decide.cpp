// `decide` on 10,000 nodes, for a member of each team in turn. The argument is the number of teams.
#include "rules/decide.hpp"

#include <benchmark/benchmark.h>

namespace {

using namespace reserve;

void decide_for_each_team(benchmark::State& timer) {
    constexpr Time now = 1'800'000'000;
    const auto teams = static_cast<std::size_t>(timer.range(0));
    const NodeSet nodes = NodeSet::parse("n[00001-10000]");
    const auto team = [&](std::size_t number) { return "team" + std::to_string(number % teams); };
    State state;
    for (std::size_t i = 0; i < nodes.size() * 4 / 5; ++i)
        state.add_booking(nodes.names()[i], {team(i), {now, forever}});
    const Snapshot snapshot({}, std::move(state), nodes, true);
    std::vector<Request> requests;
    for (std::size_t i = 0; i < teams; ++i) {
        requests.push_back({{"someone", {team(i), "faculty", "root"}}, {"all"}});
        if (decide(snapshot, requests.back(), now).grant.teams != Names{team(i)})
            return timer.SkipWithError("a member did not get the team's nodes");
    }
    for (std::size_t i = 0; timer.KeepRunning(); ++i)
        benchmark::DoNotOptimize(decide(snapshot, requests[i % teams], now));
}

BENCHMARK(decide_for_each_team)->Arg(10)->Arg(100)->Arg(500)->MinTime(0.05);

}  // namespace

BENCHMARK_MAIN();
