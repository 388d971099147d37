#pragma once

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

/// Enumerations that people spell. Each has a function `Names spellings(Enum)` that lists its
/// words in the order of its values.
namespace reserve::inline base {

/// The position of `word`, in any letter case, among `words`. Throws, naming the nearest one.
inline std::size_t choose(std::string_view word, const Names& words, std::string_view what) {
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (equal_ignoring_case(word, words[i])) return i;
    }
    throw bad_input(fmt::format("{} is not a valid {}; did you mean {}?", quote(word), what,
                                nearest(word, words)),
                    fmt::format("Choose from: {}.", join(words, ", ")));
}

template <class Enum>
Enum parse_choice(std::string_view word, std::string_view what) {
    return static_cast<Enum>(choose(word, spellings(Enum{}), what));
}

template <class Enum>
std::string spelling(Enum value) {
    return spellings(value).at(static_cast<std::size_t>(value));
}

inline bool parse_yes_or_no(std::string_view word, std::string_view what) {
    return choose(word, {"no", "yes", "false", "true", "off", "on"}, what) % 2 == 1;
}

}  // namespace reserve::inline base
