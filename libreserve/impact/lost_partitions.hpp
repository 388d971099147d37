#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "impact/spans.hpp"
#include "site/site.hpp"

namespace reserve::impact {

/// The partitions in which a change leaves someone no node, so that their jobs there wait or are
/// rejected.
class LostPartitions {
public:
    /// While slurmctld is down, `inventory` tells which partitions there are.
    LostPartitions(const Site& site, const Snapshot& before, const Snapshot& after,
                   const Inventory& inventory, Time now);

    /// A team, or a member that comes or goes, with the teams that it is in on either side.
    void consider(const std::string& subject, const Members& members, const Names& teams_before,
                  const Names& teams_after);
    /// Everyone who uses the unreserved nodes, at a moment when some are taken.
    void consider_pool(Time moment);

    /// Leaves out the losses that begin at `except_at`, and for which jobs are rejected.
    Names warnings(Time except_at) const;

private:
    using Indexes = std::set<std::size_t>;  ///< in partitions_

    struct Loss {
        Span span;           ///< until they have a node there again
        bool jobs_wait;      ///< for that, by rule 11
        bool can_be_opened;  ///< by overflow_partitions, since they have unreserved nodes
        Indexes partitions;

        bool operator<(const Loss& other) const;
    };

    bool has_unreserved(const Snapshot& snapshot, std::size_t index, Time moment) const;
    /// The partitions in which the grant gives a node other than an unreserved one: a team's, or an
    /// always-shared one.
    Indexes with_own_nodes(const Snapshot& snapshot, const Grant& grant, Time moment) const;
    Indexes usable(const Snapshot& snapshot, const Grant& grant, Time moment);
    /// The same after the change, with those in which the teams have lent a node.
    Indexes kept_by(const Names& teams, Time moment);
    bool may_admit(const Partition& partition, const Members& members);
    /// The time around the moment for which the partition has no unreserved node after the change.
    Span time_all_taken(std::size_t index, Time moment) const;
    std::string describe_partitions(const Indexes& indexes) const;

    const Site& site_;
    const Snapshot &before_, &after_;
    Time now_;
    std::vector<Partition> partitions_;
    std::unordered_map<std::string, std::vector<std::size_t>> indexes_of_node_;
    std::map<std::string, std::set<Time>> boundaries_of_team_;
    std::vector<std::vector<Window>> all_taken_before_, all_taken_after_;  ///< by index
    std::map<Loss, Names> losers_;
    std::map<std::size_t, Time> leaving_pool_;
};

}  // namespace reserve::impact
