#include "base/host_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"

namespace reserve::inline base {
namespace {

constexpr std::size_t max_number_length = 18;
constexpr std::int64_t slurm_max_range = 65'536;

void append_padded(std::string& text, std::int64_t number, std::size_t width) {
    const std::string digits = std::to_string(number);
    if (digits.size() < width) text.append(width - digits.size(), '0');
    text += digits;
}

class HostListReader {
public:
    explicit HostListReader(std::string_view expression)
        : expression_(expression), rest_(expression) {}

    Names read() {
        while (!rest_.empty()) {
            if (at_separator()) {
                rest_.remove_prefix(1);
            } else {
                expand(read_pattern());
            }
        }
        return std::move(names_);
    }

private:
    struct Range {
        std::int64_t first, last;
        std::size_t width;
    };
    /// Literal text, then the ranges of the bracket after it, if any.
    struct Part {
        std::string_view text;
        std::vector<Range> ranges;
    };

    [[noreturn]] void refuse(const std::string& cause) const {
        throw bad_input(fmt::format("bad host list {}: {}", quote(expression_), cause),
                        "Write host lists as Slurm does: gpu[1-4,7],cpu01");
    }

    bool at_separator() const {
        return std::string_view(", \t\r\n").find(rest_.front()) != std::string_view::npos;
    }

    Range read_range(std::string_view text) const {
        const auto dash = text.find('-');
        const auto low = text.substr(0, dash);
        const auto high = dash == std::string_view::npos ? low : text.substr(dash + 1);
        const auto first = parse_count(low), last = parse_count(high);
        if (!first || !last || std::max(low.size(), high.size()) > max_number_length) {
            refuse(fmt::format("{} is not a number or a range of numbers", quote(text)));
        }
        if (*first > *last) refuse(fmt::format("the range {} runs backwards", text));
        return {*first, *last, low.size()};
    }

    std::vector<Range> read_bracket() {
        const auto close = rest_.find(']');
        if (close == std::string_view::npos) refuse("a [ has no ]");
        std::vector<Range> ranges;
        for (const auto& text : split(rest_.substr(1, close - 1))) {
            ranges.push_back(read_range(text));
        }
        if (ranges.empty()) refuse("a bracket is empty");
        rest_.remove_prefix(close + 1);
        return ranges;
    }

    std::vector<Part> read_pattern() {
        std::vector<Part> parts;
        while (!rest_.empty() && !at_separator()) {
            const auto length = static_cast<std::size_t>(
                std::ranges::find_if_not(rest_, is_name_character) - rest_.begin());
            Part part{rest_.substr(0, length), {}};
            rest_.remove_prefix(length);
            if (rest_.starts_with('[')) {
                part.ranges = read_bracket();
            } else if (length == 0) {
                refuse(fmt::format("{} cannot be part of a node name", quote(rest_.substr(0, 1))));
            }
            parts.push_back(std::move(part));
        }
        return parts;
    }

    static bool is_name_character(char c) {
        return is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '.';
    }

    void check_limits(const std::vector<Part>& parts) const {
        const std::size_t room = max_host_list_names - names_.size();
        std::size_t count = 1, length = 0;
        for (const auto& part : parts) {
            std::size_t choices = part.ranges.empty() ? 1 : 0, widest = 0;
            for (const auto& range : part.ranges) {
                choices = std::min<std::size_t>(choices + (range.last - range.first + 1), room + 1);
                widest = std::max({widest, range.width, std::to_string(range.last).size()});
            }
            count *= choices;
            length += part.text.size() + widest;
            if (count > room) refuse(fmt::format("it names over {} nodes", max_host_list_names));
            if (length > max_host_name_length) {
                refuse(fmt::format("a name is over {} characters long", max_host_name_length));
            }
        }
    }

    void expand(const std::vector<Part>& parts) {
        check_limits(parts);
        std::string name;
        expand_from(parts, 0, name);
    }

    void expand_from(const std::vector<Part>& parts, std::size_t index, std::string& name) {
        if (index == parts.size()) {
            if ((bytes_ += name.size()) > max_host_list_bytes)
                refuse(fmt::format("its names come to over {} MiB", max_host_list_bytes >> 20));
            names_.push_back(name);
            return;
        }
        name += parts[index].text;
        if (parts[index].ranges.empty()) expand_from(parts, index + 1, name);
        const auto stem = name.size();
        for (const auto& range : parts[index].ranges) {
            for (auto number = range.first; number <= range.last; ++number) {
                name.resize(stem);
                append_padded(name, number, range.width);
                expand_from(parts, index + 1, name);
            }
        }
    }

    std::string_view expression_, rest_;
    Names names_;
    std::size_t bytes_ = 0;
};

struct NumberedName {
    std::string_view prefix, digits;
    std::int64_t number = 0;

    explicit NumberedName(std::string_view name) : prefix(name) {
        auto start = name.size();
        while (start > 0 && is_digit(name[start - 1])) --start;
        if (start == name.size() || name.size() - start > max_number_length) return;
        prefix = name.substr(0, start);
        digits = name.substr(start);
        for (const char digit : digits) number = 10 * number + (digit - '0');
    }

    /// Whether a range that starts at `first` would spell this name, `steps` numbers later.
    bool continues(const NumberedName& first, std::int64_t steps) const {
        const bool same_padding = digits.size() == first.digits.size() ||
                                  (digits.size() > first.digits.size() && digits.front() != '0');
        return number == first.number + steps && same_padding && steps < slurm_max_range;
    }
};

std::string fold_numbers(const NumberedName* first, const NumberedName* end) {
    std::string ranges;
    while (first != end) {
        const auto* next = first + 1;
        while (next != end && next->continues(*first, next - first)) ++next;
        if (!ranges.empty()) ranges += ',';
        ranges += first->digits;
        if (next - first > 1) (ranges += '-') += (next - 1)->digits;
        first = next;
    }
    return ranges;
}

}  // namespace

Names expand_host_list(std::string_view expression) {
    return HostListReader(expression).read();
}

std::string fold_host_list(const Names& names) {
    const std::vector<NumberedName> parsed(names.begin(), names.end());
    std::string result;
    for (std::size_t first = 0, end = 0; first < parsed.size(); first = end) {
        for (end = first + 1; end < parsed.size(); ++end) {
            if (parsed[first].digits.empty() || parsed[end].digits.empty()) break;
            if (parsed[end].prefix != parsed[first].prefix) break;
        }
        if (!result.empty()) result += ',';
        if (end - first == 1) {
            result += names[first];
        } else {
            result += fmt::format("{}[{}]", parsed[first].prefix,
                                  fold_numbers(parsed.data() + first, parsed.data() + end));
        }
    }
    return result;
}

bool naturally_before(std::string_view a, std::string_view b) {
    const auto at = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    const auto digits_left = [at](std::string_view text) {
        auto end = at;
        while (end < text.size() && is_digit(text[end])) ++end;
        return end - at;
    };
    const auto in_a = digits_left(a), in_b = digits_left(b);
    const bool inside_numbers = (in_a > 0 && in_b > 0) || (at > 0 && is_digit(a[at - 1]));
    if (inside_numbers && in_a != in_b) return in_a < in_b;
    return a.substr(at) < b.substr(at);
}

}  // namespace reserve::inline base
