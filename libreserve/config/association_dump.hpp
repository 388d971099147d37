#pragma once

#include "base/time.hpp"
#include "model/associations.hpp"

/// The flat file that `sacctmgr dump`, ColdFront's `slurm_dump` and ColdFront 2.0's Export Dump
/// write.
namespace reserve::config {

constexpr std::size_t max_dump_bytes = 64 << 20;
constexpr std::size_t max_dump_line_bytes = 64 << 10;

struct AssociationDump {
    Associations associations;
    std::optional<Time> written_on;  ///< the day, which only slurm_dump gives
    /// A dump has no end mark. This account's users and sub-accounts may have been cut off unseen.
    std::string may_be_cut_below = "root";

    /// Whether it is from before yesterday, which allows for another time zone.
    bool is_old(Time now) const { return written_on && now - *written_on > Time{2} * 24 * 3600; }
};

/// The associations of `cluster`, or of the dump's only cluster if that is empty. Throws bad_input
/// with the file and line. An allocation expires by leaving the dump, so a dump that has no
/// account, or shows signs of being cut off, is refused too.
AssociationDump parse_association_dump(std::string_view text, const std::string& file_name,
                                       const std::string& cluster);

/// "-" is standard input.
AssociationDump read_association_dump(const std::string& path, const std::string& cluster);

}  // namespace reserve::config
