#pragma once

#include "base/error.hpp"
#include "config/manifest.hpp"
#include "site/name_checks.hpp"

namespace reserve::edits {

constexpr std::string_view partitions_source = "partitions", reservations_source = "reservations",
                           coldfront_source = "coldfront";

struct ApplyOptions {
    bool prune = false;  ///< remove what the manifest's sections leave out
    bool adopt = false;  ///< take over teams that it names and that have another source, or none
};

/// Makes the state match the manifest, and returns warnings about what was left as it is. Only
/// what is new is checked against the cluster, so an export always applies. Throws bad_input or a
/// conflict with the file and line, leaving the state half edited.
Names apply_manifest(State& state, const config::Manifest& manifest, const ApplyOptions& options,
                     const NameChecks& checks, Time now);

/// The part of that for weights and features.
void apply_node_entries(State& state, const std::vector<config::Manifest::NodeEntry>& entries,
                        bool prune, const NodeSet& cluster_nodes);

/// Puts the file and line before the message of any error.
template <class Action>
void at_place(const std::string& place, Action&& action) {
    try {
        action();
    } catch (const Error& error) {
        throw Error(error.kind(), place + ": " + error.what(), error.hint());
    }
}

}  // namespace reserve::edits
