#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "rules/decide.hpp"
#include "site/site.hpp"

namespace reserve::impact {

/// The partitions in which a change leaves someone no node, so that their jobs there are rejected.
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

    /// Without those for one moment.
    Names warnings(Time except_at) const;

private:
    using Places = std::set<std::size_t>;  ///< in partitions_

    struct Loss {
        Time moment;
        bool can_be_opened;  ///< by overflow_partitions, since they have unreserved nodes
        Places partitions;

        bool operator<(const Loss& other) const;
    };

    bool has_unreserved(const Snapshot& snapshot, std::size_t place, Time moment) const;
    /// The always-shared ones count too.
    Places with_own_nodes(const Snapshot& snapshot, const Grant& grant, Time moment) const;
    Places usable(const Snapshot& snapshot, const Grant& grant, Time moment);
    bool may_admit(const Partition& partition, const Members& members);
    std::string describe_partitions(const Places& places) const;

    const Site& site_;
    const Snapshot &before_, &after_;
    Time now_;
    std::vector<Partition> partitions_;
    std::unordered_map<std::string, std::vector<std::size_t>> places_of_node_;
    std::map<std::string, std::set<Time>> boundaries_of_team_;
    std::vector<std::vector<Window>> all_taken_before_, all_taken_after_;  ///< by place
    std::map<Loss, Names> losers_;
    std::map<std::size_t, Time> leaving_pool_;
};

}  // namespace reserve::impact
