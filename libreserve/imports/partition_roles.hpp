#pragma once

#include "imports/partition_users.hpp"

namespace reserve::imports {

/// What a partition is for, guessed from its name, whom it admits and which others it overlaps.
struct PartitionRole {
    enum class Kind {
        listed,     ///< under `scavenge` or `exempt`
        open,       ///< to everyone
        operators,  ///< for root alone
        overlay,    ///< another way onto other partitions' nodes, for operators or for priority
        part,       ///< some of an owner's nodes, for some of its people
        /// it is restricted, but something suggests that it is no owner
        doubtful,
        owner
    };

    Kind kind = Kind::owner;
    Names beneath;              ///< the partitions that it lies on, if they make it no owner
    bool is_scavenger = false;  ///< its jobs make way for an owner's
    /// what makes it doubtful, as a sentence with no full stop
    std::string doubt;
};

/// In the order of the partitions. Those in `owners` are owners, unless they are open or listed.
std::vector<PartitionRole> roles_of_partitions(const PartitionedSite& site,
                                               const std::vector<PartitionUsers>& users,
                                               const Policy& policy, const Names& owners);

}  // namespace reserve::imports
