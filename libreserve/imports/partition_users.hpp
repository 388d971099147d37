#pragma once

#include "access/submitters.hpp"

namespace reserve::imports {

/// What is known of a site whose partitions are imported.
struct PartitionedSite {
    std::vector<Partition> partitions;
    std::optional<Associations> associations;
    bool is_from_dump = false;  ///< then only the associations can show an owner
    access::Submitters submitters;
    Names imported_teams;          ///< those that hold nodes by an earlier import
    std::optional<Limits> limits;  ///< absent if there is no accounting here to ask
};

/// Whom a partition is for.
struct PartitionUsers {
    enum class Kind {
        everyone,
        root,
        some,
        /// Some have associations for it, but it keeps nobody else out.
        some_by_preference,
        /// It is restricted, but the dump does not say to whom.
        unknown
    };

    Kind kind = Kind::everyone;
    Team team;             ///< may list nobody, if there are `unresolved_qos`
    Names unresolved_qos;  ///< of which no holder is known
    Names remarks;

    bool are_among(const PartitionUsers& others) const;
};

/// In the order of the partitions. The lists of those in `owners` are taken at their word.
std::vector<PartitionUsers> users_of_partitions(const PartitionedSite& site, const Policy& policy,
                                                const Names& owners);

/// Sites list root to let administrators in, but a team with that account would be everyone.
Names without_root(const Names& accounts);

}  // namespace reserve::imports
