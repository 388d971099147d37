#pragma once

#include "imports/partition_users.hpp"

namespace reserve::imports {

/// What a partition is for, as a person would tell from whom it admits and how it lies on others.
struct PartitionRole {
    enum class Kind {
        listed,     ///< under `scavenge` or `exempt`
        open,       ///< to everyone
        operators,  ///< for root alone
        overlay,    ///< another way onto other partitions' nodes, for operators or for priority
        part,       ///< some of an owner's nodes, for some of its people
        doubtful,   ///< it is for some, but shows a sign of being no owner
        owner
    };

    Kind kind = Kind::owner;
    Names beneath;              ///< the partitions that it lies on, if they make it no owner
    bool is_scavenger = false;  ///< its jobs make way for an owner's
    std::string doubt;          ///< that sign, as a sentence with no full stop
};

/// In the order of the partitions. Those in `owners` are owners, unless they are open or listed.
std::vector<PartitionRole> roles_of_partitions(const PartitionedSite& site,
                                               const std::vector<PartitionUsers>& users,
                                               const Policy& policy, const Names& owners);

}  // namespace reserve::imports
