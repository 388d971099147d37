#pragma once

#include "model/state.hpp"

namespace reserve::config {

constexpr std::size_t max_manifest_bytes = 4 << 20;
constexpr std::size_t max_manifest_nodes = 2 * max_host_list_names;  ///< in all its host lists
constexpr std::size_t max_reservations_of_a_node = 2500;             ///< counting each occurrence

/// What we write starts with the first of these lines and ends with the second, since YAML that is
/// cut between two lines is still YAML.
constexpr std::string_view manifest_first_line = "# reservectl manifest";
constexpr std::string_view manifest_last_line = "# end of manifest";

/// The file of `apply`, `export` and `import`; docs/manifests.md explains each key. Names are as
/// written, and a place is "file:line".
struct Manifest {
    struct TeamEntry {
        std::string name;
        Team settings;
        std::string place;
        std::string renamed_from;
    };
    struct ReservationEntry {
        std::string team;
        NodeSet nodes;
        Window window;  ///< a start of 0 is "at once"
        std::optional<bool> lend;
        std::string reason, source, place;
        FlagChanges flags;
        std::string loan_from;
        std::optional<Series> series;
        std::vector<Window> occurrences;  ///< of a series, whose window spans them
    };
    struct NodeEntry {
        NodeSet nodes;
        std::optional<std::uint32_t> weight;
        std::optional<Names> features;
        std::string place;
    };

    /// If set, the manifest speaks only for the teams and reservations that have this source.
    std::string source;
    NodeSet contested;  ///< nodes whose reservations are never pruned

    // A section that is absent says nothing; one that is empty says "none".
    std::optional<std::vector<TeamEntry>> teams;
    std::optional<std::vector<ReservationEntry>> reservations;
    std::optional<std::vector<NodeEntry>> nodes;

    Names comments;  ///< written, never read

    /// Where the text stops in the middle of a line, if it does: it may have been cut off.
    std::string stops_short_at;
};

/// Checks all that can be checked without a cluster. Throws bad_input with the file and line, also
/// for a file that is empty or surely cut off.
Manifest parse_manifest(const std::string& text, const std::string& file_name);

/// "-" is standard input.
Manifest read_manifest(const std::string& path);

}  // namespace reserve::config
