#pragma once

#include "access/usable_nodes.hpp"
#include "config/manifest.hpp"

namespace reserve::imports {

/// What an import prints. The manifest's comments hold the warnings, and remarks besides.
struct Import {
    config::Manifest manifest;
    Names warnings;                                   ///< what needs someone's decision
    std::optional<access::UsableNodes> usable_nodes;  ///< before and after it is applied
    std::map<std::string, std::string> team_of_claim;

    void remark(std::string text) { manifest.comments.push_back(std::move(text)); }
    void warn(const std::string& text) { remark(warnings.emplace_back(text)); }
    /// For nodes of which the import is unsure: `apply --prune` releases none of them, unless the
    /// manifest has given them to a team by now.
    void leave_with_their_holders(const NodeSet& nodes);
    NodeSet nodes_given() const;
};

/// A partition or a native reservation that gives nodes to some people.
struct Claim {
    std::string name;
    Team owners;
    NodeSet nodes;
    Window window;  ///< a start of 0 is "already"
    std::optional<bool> lend;
    Names unresolved_qos;  ///< stands for the owners where they are not known
    bool wins = false;     ///< over those that overlap it, by --owner
    std::optional<Series> series;
    std::vector<Window> occurrences;  ///< of a series, whose window spans them
};

enum class ClaimKind { partition, reservation };

/// Makes a team with overflow, and a reservation, of each claim; of a series, an --extra one. Nodes
/// that different owners claim for the same time go to neither, and are listed as contested.
void settle_claims(Import& import, std::vector<Claim> claims, const NodeSet& always_shared,
                   ClaimKind kind);

/// Throws bad_input for a name in an option that is none of the `known` ones.
void check_chosen(const Names& chosen, const Names& known, std::string_view kind);

template <class Thing>
Names names_of(const std::vector<Thing>& things) {
    Names names;
    for (const Thing& each : things) names.push_back(each.name);
    return names;
}

}  // namespace reserve::imports
