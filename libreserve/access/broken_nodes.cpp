#include "access/broken_nodes.hpp"

#include <fmt/format.h>

namespace reserve::access {

BrokenNodes broken_among(const Nodes& nodes) {
    BrokenNodes broken;
    for (const Node& node : nodes.visible) {
        if (node.is_broken) broken[node.name] = node.state_and_reason();
    }
    return broken;
}

std::string describe_broken(const BrokenNodes& broken, const NodeSet& nodes) {
    std::map<std::string, Names> by_state;
    for (const auto& node : nodes) {
        if (broken.contains(node)) by_state[broken.at(node)].push_back(node);
    }
    Names parts;
    for (const auto& [state, names] : by_state) {
        parts.push_back(fmt::format("{} {} {}", NodeSet(names).brief(),
                                    names.size() == 1 ? "is" : "are", state));
    }
    return first_few(parts);
}

}  // namespace reserve::access
