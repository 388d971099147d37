#pragma once

#include "model/associations.hpp"

/// The flat file that `sacctmgr dump` and ColdFront's `slurm_dump` write.
namespace reserve {

constexpr std::size_t max_dump_bytes = 64 << 20;
constexpr std::size_t max_dump_line_bytes = 64 << 10;

/// The associations of `cluster`, or of the dump's only cluster if that is empty. Throws bad_input
/// with the file and line. An allocation expires by leaving the dump, so a dump that has no
/// account, or shows signs of being cut off, is refused too.
Associations parse_association_dump(std::string_view text, const std::string& file_name,
                                    const std::string& cluster);

/// "-" is standard input.
Associations read_association_dump(const std::string& path, const std::string& cluster);

}  // namespace reserve
