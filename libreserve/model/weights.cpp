#include "model/weights.hpp"

#include <fmt/format.h>

#include <tuple>

#include "base/error.hpp"

namespace reserve::inline model {

std::uint32_t parse_weight(std::string_view text) {
    const auto weight = parse_count(text);
    if (!weight || *weight > max_weight) {
        throw bad_input(fmt::format("{} is not a weight: use a whole number from 0 to {}",
                                    quote(text), max_weight),
                        "Slurm fills the nodes with the lowest weight first.");
    }
    return static_cast<std::uint32_t>(*weight);
}

ByNode<std::uint32_t> cpu_first_weights(const Inventory& inventory) {
    constexpr std::uint32_t step = 100;
    const auto scarcity = [](const NodeTraits& node) {
        return std::tuple(total(node.gpus), node.memory_mb, node.cpus);
    };
    std::map<std::tuple<int, std::int64_t, int>, std::uint32_t> ranks;
    for (const auto& entry : inventory) ranks[scarcity(entry.second)] = 0;
    std::uint32_t weight = 0;
    for (auto& rank : ranks) rank.second = weight += step;

    ByNode<std::uint32_t> weights;
    for (const auto& [name, traits] : inventory) weights[name] = ranks[scarcity(traits)];
    return weights;
}

}  // namespace reserve::inline model
