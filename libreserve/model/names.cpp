#include "model/names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace reserve::inline model {
namespace {

bool is_plain_name(std::string_view name, std::string_view punctuation) {
    return !name.empty() && name.size() <= max_name_length && name.front() != '-' &&
           std::ranges::all_of(name, [&](char c) {
               return is_letter(c) || is_digit(c) || punctuation.find(c) != std::string_view::npos;
           });
}

}  // namespace

void check_team_name(std::string_view name) {
    if (is_plain_name(name, "_.-")) return;
    throw bad_input(
        fmt::format("{} cannot name a team: use up to {} letters, digits, _ . and -", quote(name),
                    max_name_length),
        "Give the team a plain name: reservectl team set NAME --accounts LIST (or --groups LIST)");
}

bool is_usable_feature(std::string_view name) {
    return is_plain_name(name, "_.-=");
}

bool is_holder_feature(std::string_view name) {
    return name == "unreserved" || name.starts_with("team-");
}

void check_feature_name(std::string_view name) {
    if (!is_usable_feature(name)) {
        throw bad_input(fmt::format("Slurm cannot use {} as a feature", quote(name)),
                        fmt::format("Use up to {} letters, digits, _ . - and =.", max_name_length));
    }
    if (is_holder_feature(name)) {
        throw bad_input(fmt::format("the feature {} follows the reservations", name),
                        "Use reservectl reserve or release.");
    }
}

std::string checked_own_qos(std::string_view name) {
    std::string qos = lower(trim(name));
    if (qos.empty() || qos == "none") return "";
    if (!is_plain_name(qos, "_.-")) {
        throw bad_input(
            fmt::format("{} cannot name one QOS: use up to {} letters, digits, _ . and -",
                        quote(name), max_name_length));
    }
    if (qos == "normal" || qos == "default") {
        throw bad_input(fmt::format("{} cannot be the QOS for own nodes, since no job could then "
                                    "have it on any other node",
                                    qos),
                        "Give that QOS a name of its own, such as owner.");
    }
    return qos;
}

void check_reason(std::string_view reason) {
    if (reason.size() > max_reason_length) {
        throw bad_input(fmt::format("the reason is over {} bytes long", max_reason_length));
    }
}

}  // namespace reserve::inline model
