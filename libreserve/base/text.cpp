#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace reserve::inline base {
namespace {

constexpr std::size_t max_quoted_length = 80;

char lower_char(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// The length of the printable UTF-8 character that starts `text`, or 0.
std::size_t printable_length(std::string_view text) {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
    if (byte(0) < 0x80) return byte(0) >= 0x20 && byte(0) != 0x7f ? 1 : 0;
    if (byte(0) < 0xc2 || byte(0) > 0xf4) return 0;
    const std::size_t length = byte(0) < 0xe0 ? 2 : byte(0) < 0xf0 ? 3 : 4;
    if (text.size() < length) return 0;
    unsigned code = byte(0) & (0x7fU >> length);
    for (std::size_t i = 1; i < length; ++i) {
        if ((byte(i) & 0xc0) != 0x80) return 0;
        code = code << 6U | (byte(i) & 0x3fU);
    }
    const unsigned smallest = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    const bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < smallest || code > 0x10ffff || surrogate || reorders ? 0 : length;
}

/// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
std::size_t typing_mistakes(std::string_view typed, std::string_view meant) {
    const std::string a = lower(typed.substr(0, max_quoted_length));
    const std::string b = lower(meant.substr(0, max_quoted_length));
    std::vector<std::size_t> two_back(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
    std::iota(previous.begin(), previous.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replaced = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, replaced});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], two_back[j - 2] + 1);
            }
        }
        two_back.swap(previous);
        previous.swap(row);
    }
    return previous.back();
}

}  // namespace

std::string lower(std::string_view text) {
    std::string result(text);
    std::ranges::transform(result, result.begin(), lower_char);
    return result;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b, {}, lower_char, lower_char);
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view space = " \t\r\n";
    const auto first = text.find_first_not_of(space);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(space) - first + 1);
}

Names split(std::string_view text, std::string_view separators) {
    Names pieces;
    while (!text.empty()) {
        const auto end = std::min(text.find_first_of(separators), text.size());
        if (const auto piece = trim(text.substr(0, end)); !piece.empty()) {
            pieces.emplace_back(piece);
        }
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return pieces;
}

std::string join(const Names& names, std::string_view separator) {
    std::string result;
    for (const auto& name : names) {
        if (&name != names.data()) result += separator;
        result += name;
    }
    return result;
}

bool contains(const Names& names, std::string_view name) {
    return std::ranges::find(names, name) != names.end();
}

Names followed_by(Names names, const Names& more) {
    for (const auto& name : more) {
        if (!contains(names, name)) names.push_back(name);
    }
    return names;
}

bool share_a_name(const Names& some, const Names& others) {
    return std::ranges::any_of(some, [&](const auto& name) { return contains(others, name); });
}

Names sorted_unique(Names names) {
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

std::optional<std::int64_t> parse_count(std::string_view digits) {
    if (digits.empty() || !is_digit(digits.front())) return std::nullopt;
    std::int64_t value = 0;
    const char* const last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(digits.data(), last, value);
    if (error != std::errc{} || end != last) return std::nullopt;
    return value;
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const auto length = printable_length(text);
        if (length == 0) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        result += text.substr(0, length);
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return result;
}

std::string quote(std::string_view text) {
    return fmt::format("\"{}{}\"", printable(text.substr(0, max_quoted_length)),
                       text.size() > max_quoted_length ? "..." : "");
}

std::string first_few(Names items) {
    constexpr std::size_t most = 10;
    const auto count = items.size();
    items.resize(std::min(count, most));
    return join(items, ", ") + (count > most ? fmt::format(" and {} more", count - most) : "");
}

std::string count_of(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string nearest(std::string_view word, const Names& candidates) {
    std::string best;
    auto fewest = std::string::npos;
    for (const auto& candidate : candidates) {
        if (const auto mistakes = typing_mistakes(word, candidate); mistakes < fewest) {
            fewest = mistakes;
            best = candidate;
        }
    }
    return best;
}

std::string did_you_mean(std::string_view word, const Names& candidates) {
    const std::string best = nearest(word, candidates);
    if (best.empty() || typing_mistakes(word, best) > std::max<std::size_t>(2, word.size() / 2)) {
        return {};
    }
    return fmt::format("Did you mean {}?", best);
}

}  // namespace reserve::inline base
