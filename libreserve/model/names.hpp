#pragma once

#include <string>
#include <string_view>

/// What people may call things. The check functions throw bad_input.
namespace reserve::inline model {

constexpr std::size_t max_name_length = 64;
constexpr std::size_t max_reason_length = 1000;

/// A team's name becomes part of a node feature, so it is as limited as one.
void check_team_name(std::string_view name);

/// Whether a job could ask for this with --constraint, and slurm.conf could hold it.
bool is_usable_feature(std::string_view name);

/// `unreserved` and `team-NAME`, which sync owns.
bool is_holder_feature(std::string_view name);

void check_feature_name(std::string_view name);
/// The name in lower case, as slurmdbd stores it. "none" gives an empty one.
std::string checked_own_qos(std::string_view name);
void check_reason(std::string_view reason);

}  // namespace reserve::inline model
