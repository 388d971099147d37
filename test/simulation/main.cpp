#include <fmt/format.h>

#include "simulation/months.hpp"

namespace {

using namespace reserve;

constexpr const char* help = R"(Usage: simulate [--seed N] [--seeds COUNT] [--days D] [--trace]

Drives the real code through COUNT (4) random histories of D (365) days, from seed N (0) on. With
--seed alone it replays that one, and --trace prints all that happens.
)";

std::optional<std::int64_t> number_after(const Names& words, std::string_view option) {
    const auto found = std::ranges::find(words, option);
    if (found == words.end()) return std::nullopt;
    const auto number = found + 1 == words.end() ? std::nullopt : parse_count(found[1]);
    if (!number) throw std::invalid_argument(help);
    return number;
}

}  // namespace

int main(int argc, char** argv) try {
    const Names words(argv + 1, argv + argc);
    for (const auto& word : words) {
        if (!parse_count(word) && !contains({"--seed", "--seeds", "--days", "--trace"}, word))
            throw std::invalid_argument(help);
    }
    const auto first = number_after(words, "--seed");
    const auto count = number_after(words, "--seeds").value_or(first ? 1 : 4);
    const auto days = static_cast<int>(number_after(words, "--days").value_or(365));
    int failures = 0;
    for (auto seed = first.value_or(0); seed < first.value_or(0) + count; ++seed) {
        try {
            const auto [tally, changes, jobs, faults] =
                sim::simulate_months(seed, days, contains(words, "--trace"));
            fmt::print(
                "seed {}: {} changes, {} jobs, {} starts, {} faults, {} gate refusals, {} starts "
                "in a drain, {} stand-ins within {} s, {} boosted starts within {} s, {} passed "
                "from memory, {} starts under the owners' QOS, {} on lent nodes, {} ticks within "
                "writes; after a "
                "fault {} unchecked wrong starts, {} sruns cancelled\n",
                seed, changes, jobs, tally.starts, faults, tally.refusals, tally.starts_in_a_drain,
                tally.stand_ins, tally.slowest_stand_in, tally.boosted_starts, tally.slowest_start,
                tally.passed_from_memory, tally.starts_under_own_qos, tally.borrowed_starts,
                tally.ticks_within_writes, tally.unchecked_wrong_starts, tally.sruns_cancelled);
        } catch (const std::exception& error) {
            ++failures;
            fmt::print("seed {} FAILED: {}\n  To replay it: simulate --seed {} --days {} --trace\n",
                       seed, error.what(), seed, days);
        }
        std::fflush(stdout);
    }
    return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 2;
}
