#pragma once

#include <functional>

#include "model/state.hpp"

namespace reserve::inline site {

class Catalog;
class Site;

/// What manifests and undo must ask the cluster. Each gives the name as it is stored, or throws
/// bad_input.
struct NameChecks {
    using Check = std::function<std::string(const std::string& typed)>;

    Check account, group, user;
    Check plain_team;  ///< one with no members listed, which must be an account or a group
    NodeSet nodes;
    Policy policy;
    /// Catalog::check_means
    std::function<void(const std::string& typed, const std::string& stored)> check_means =
        [](auto&&...) {};

    /// Refers to the catalog, which must outlive it.
    static NameChecks of(const Site& site, const Catalog& catalog);

    /// Throws bad_input for nodes that are unknown, or that cannot be reserved.
    void check_new_nodes(const State& state, const NodeSet& wanted) const;
};

}  // namespace reserve::inline site
