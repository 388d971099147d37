#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

/// Slurm's host list notation. Ours, because libslurm's parser can end the process, and differs
/// between releases.
namespace reserve::inline base {

constexpr std::size_t max_host_list_names = 262'144;
constexpr std::size_t max_host_name_length = 255;
/// Of all the names together, since a few typed bytes can stand for any amount. It has room for
/// 65,536 nodes with names of 64 characters.
constexpr std::size_t max_host_list_bytes = 4 << 20;

/// The names in the order written, repeats included. Throws bad_input rather than build a list
/// that would pass the limits.
Names expand_host_list(std::string_view expression);

/// The inverse, for names in natural order. Brackets stand only at the end of a name, which is
/// all that Slurm 22.05 reads.
std::string fold_host_list(const Names& names);

/// Orders runs of digits by length, then value: n2, n10, n001. No two different names tie.
bool naturally_before(std::string_view a, std::string_view b);

}  // namespace reserve::inline base
