#include "config/rack_pattern.hpp"

#include <fmt/format.h>

#include <regex>

#include "base/error.hpp"

namespace reserve::config {

struct RackPattern::Compiled {
    std::regex expression;
};

RackPattern::RackPattern(std::string source) : source_(std::move(source)) {
    if (source_.empty()) return;
    const auto refuse = [&](const std::string& cause) {
        return bad_input(fmt::format("rack_pattern {} {}", quote(source_), cause),
                         "For names like compute-0-3, write: rack_pattern: 'compute-([0-9]+)-'");
    };
    if (source_.size() > max_rack_pattern_length) {
        throw refuse(fmt::format("is over {} characters long", max_rack_pattern_length));
    }
    try {
        compiled_ = std::make_shared<const Compiled>(Compiled{std::regex(source_)});
    } catch (const std::regex_error& error) {
        throw refuse(fmt::format("is not a regular expression: {}", error.what()));
    }
    if (compiled_->expression.mark_count() == 0) throw refuse("has no (group) for the rack");
}

std::optional<std::string> RackPattern::rack_of(const std::string& node,
                                                const Names& features) const {
    for (const auto& feature : features) {
        if (feature.starts_with("rack-")) return feature;
    }
    std::smatch match;
    if (!compiled_ || !std::regex_search(node, match, compiled_->expression)) return std::nullopt;
    const std::string rack = match[1];
    if (rack.empty()) return std::nullopt;
    return rack.starts_with("rack-") ? rack : "rack-" + rack;
}

}  // namespace reserve::config
