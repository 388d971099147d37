#pragma once

#include "access/usable_nodes.hpp"

namespace reserve::access {

/// Something that keeps a team from nodes that it holds.
struct Shortfall {
    std::string message, fix;
};

/// Whether Slurm's own settings let the teams use what they hold: its partitions, limits and QOS.
/// Looking up every user is slow, so that is put off until a question needs it. Needs slurmctld.
class TeamAccess {
public:
    /// Both must outlive this.
    TeamAccess(const Site& site, const State& state);

    /// Each association of each member. A team with no known user gets a made-up one.
    const std::vector<Submitter>& members_of(const std::string& team);

    /// Those of the nodes that are in no partition which lets a member in. Members who are in
    /// `lender` too do not count, unless there are no others.
    NodeSet out_of_reach(const std::string& team, const NodeSet& nodes,
                         const std::string& lender = {});
    /// For nodes that are out of reach.
    Shortfall describe_out_of_reach(const std::string& team, const NodeSet& nodes) const;

    /// A limit that keeps the team's jobs together from filling these nodes.
    std::optional<Shortfall> limit_below(const std::string& team, const NodeSet& nodes);

    /// Those of all QOS and associations.
    const Limits& limits();

private:
    const SlurmsSetup& setup();
    std::vector<OwnedLimit> limits_that_bind(const std::string& team, const NodeSet& nodes,
                                             const std::string& resource, bool for_each_user);

    const Site& site_;
    const State& state_;
    std::vector<Partition> partitions_;  ///< for plain jobs
    std::optional<SlurmsSetup> setup_;
    std::optional<std::map<std::string, std::vector<Submitter>>> members_;
    std::optional<Limits> limits_;
};

}  // namespace reserve::access
