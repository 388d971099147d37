#pragma once

#include "site/site.hpp"

namespace reserve::inline site {

/// The names that exist, for checking what people type. While slurmctld is down they come from
/// slurm.conf and from what sync last saw. The checks throw bad_input with the nearest name.
class Catalog {
public:
    explicit Catalog(const Site& site);

    const NodeSet& nodes() const { return nodes_; }
    const Inventory& inventory() const { return inventory_; }

    /// Null while slurmctld is down.
    const Nodes* live_nodes() const { return live_.get(); }

    /// Nodes that Slurm has, or that are in `also_known`.
    void check_nodes(const NodeSet& nodes, const NodeSet& also_known = {}) const;

    /// The team's name as it is stored: a known team, an account or a group.
    std::string team(const std::string& typed, const State& state) const;
    /// The same for one that has settings or bookings.
    std::optional<std::string> stored_team(const std::string& typed, const State& state) const;
    /// A team may be typed in any letter case, unless that is the name of another Unix group.
    void check_means(const std::string& typed, const std::string& stored) const;

    std::string account(const std::string& typed) const;
    static std::string group(const std::string& typed, const config::Directory& users = {});
    static std::string user(const std::string& typed, const config::Directory& users = {});

private:
    const Names& accounts() const;

    const Site& site_;
    std::shared_ptr<const Nodes> live_;
    NodeSet nodes_;
    Inventory inventory_;
    mutable std::optional<Names> accounts_;
};

/// A host list that names at least one node.
NodeSet parse_nodes(const std::string& host_list);

/// Throws bad_input, with the nearest name, for those of `nodes` that are not in `known`.
void check_known_nodes(const NodeSet& nodes, const NodeSet& known);

/// The stored name of a team that has settings or bookings, typed in any letter case.
std::optional<std::string> find_team(const State& state, std::string_view typed);

}  // namespace reserve::inline site
