#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reserve::inline base {

using Names = std::vector<std::string>;

inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

inline bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// C libraries say "absent" with a null pointer.
inline std::string_view or_empty(const char* text) {
    return text != nullptr ? text : "";
}

std::string lower(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string_view trim(std::string_view text);

/// The trimmed, non-empty pieces between any of the separators.
Names split(std::string_view text, std::string_view separators = ",");
std::string join(const Names& names, std::string_view separator = ",");
bool contains(const Names& names, std::string_view name);
bool share_a_name(const Names& some, const Names& others);
Names sorted_unique(Names names);

/// `names`, then those of `more` that it lacks.
Names followed_by(Names names, const Names& more);

/// Digits only: no sign, no spaces, no overflow.
std::optional<std::int64_t> parse_count(std::string_view digits);

/// Makes someone's text safe for one line of a terminal or log: control characters and broken
/// UTF-8 become \xNN.
std::string printable(std::string_view text);

/// Someone's text for an error message: printable, in quotes, and cut if it is long.
std::string quote(std::string_view text);

/// "a, b and 12 more", past ten.
std::string first_few(Names items);

/// "1 job", "2 jobs".
std::string count_of(std::size_t count, std::string_view noun);

/// The candidate with the fewest typing mistakes from `word`; empty if there are none.
std::string nearest(std::string_view word, const Names& candidates);

/// "Did you mean vision?", or nothing where no candidate is close enough to be a typo.
std::string did_you_mean(std::string_view word, const Names& candidates);

}  // namespace reserve::inline base
