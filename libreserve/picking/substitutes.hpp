#pragma once

#include <set>

#include "access/team_access.hpp"
#include "site/places.hpp"

namespace reserve::picking {

/// Chooses unreserved nodes to take the place of others, as stand-ins or for good.
class Substitutes {
public:
    struct Choice {
        std::string node;
        Time free_until = forever;
    };

    /// The state and the nodes must outlive this.
    Substitutes(const Site& site, const State& state, const Nodes& nodes);

    /// How many nodes are unreserved and in service now.
    std::size_t pool_size() const { return pool_size_; }

    /// One with the same GPUs, at least the CPUs and memory, and the features and partitions of
    /// `traits_to_match`, that the node's holder can reach and that is free during `needed`. It
    /// prefers `preferred`, then one in all of the node's partitions, then one that is free until
    /// `wanted_end`, then an idle one, then a near one. None is chosen twice.
    std::optional<Choice> choose(const std::string& name, const NodeTraits& traits,
                                 const std::vector<Window>& needed, Time wanted_end,
                                 const std::string& preferred = {});

    /// The node's traits, less the features and partitions that no other node could have.
    NodeTraits traits_to_match(const std::string& name, NodeTraits traits,
                               const std::string& team) const;

private:
    const Site& site_;
    const State& state_;
    const Nodes& nodes_;
    std::vector<const Node*> candidates_;
    std::size_t pool_size_ = 0;
    std::set<std::string> pools_partitions_;  ///< those that have an unreserved node
    std::optional<Places> places_;
    std::optional<access::TeamAccess> access_;
};

/// The features that say what a node can do, and not where it stands or who holds it.
Names features_to_compare(const Policy& policy, const std::string& name, const NodeTraits& traits);

/// What `substitute` lacks of what `node` has, such as "8 CPUs, not 16". Empty if nothing.
Names shortcomings(const NodeTraits& node, const NodeTraits& substitute);

}  // namespace reserve::picking
