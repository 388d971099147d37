#include "imports/claims.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "model/names.hpp"

namespace reserve::imports {
namespace {

/// A valid team name that is not yet taken. Slurm allows more characters in a partition's name than
/// we do in a team's, and two of its names may differ only in letter case.
std::string team_name_for(const std::string& claim, std::set<std::string>& taken) {
    std::string stem = claim.substr(0, max_name_length);
    std::ranges::replace_if(
        stem, [](char c) { return !is_letter(c) && !is_digit(c) && c != '-' && c != '.'; }, '_');
    if (stem.starts_with('-')) stem.front() = '_';
    std::string name = stem;
    for (int number = 2; !taken.insert(lower(name)).second; ++number) {
        name = fmt::format("{}-{}", stem.substr(0, max_name_length - 8), number);
    }
    return name;
}

bool have_same_owners(const Claim& a, const Claim& b) {
    return a.owners == b.owners && a.unresolved_qos == b.unresolved_qos;
}

bool covers_time_of(const Claim& a, const Claim& b) {
    return !a.series && a.window.start <= b.window.start && b.window.end <= a.window.end;
}

bool share_some_time(const Claim& a, const Claim& b) {
    return std::ranges::any_of(
        a.series ? a.occurrences : std::vector{a.window}, [&](const Window& each) {
            if (!b.series) return each.overlaps(b.window);
            const auto next = std::ranges::upper_bound(b.occurrences, each.start, {}, &Window::end);
            return next != b.occurrences.end() && next->overlaps(each);
        });
}

std::string noun_for(ClaimKind kind) {
    return kind == ClaimKind::partition ? "partition" : "reservation";
}

/// Claims that contest nodes with each other, directly or through a third.
struct Dispute {
    Names rivals;  ///< sorted
    NodeSet nodes;
};

void add_dispute(std::vector<Dispute>& disputes, Dispute added) {
    std::erase_if(disputes, [&](const Dispute& each) {
        if (!share_a_name(each.rivals, added.rivals)) return false;
        added = {sorted_unique(followed_by(each.rivals, added.rivals)), each.nodes | added.nodes};
        return true;
    });
    disputes.push_back(std::move(added));
}

std::string question_about(const Dispute& dispute, ClaimKind kind) {
    const Names& rivals = dispute.rivals;
    const char* option = kind == ClaimKind::partition ? "--owner" : "--skip";
    const bool are_two = rivals.size() == 2;
    return fmt::format(
        "{}s {} overlap on {}, which is left out. Whose is it? Settle it with {}", noun_for(kind),
        are_two ? join(rivals, " and ") : first_few(rivals), dispute.nodes.brief(),
        are_two ? fmt::format("{0} {1} or {0} {2}", option, rivals.front(), rivals.back())
                : fmt::format("{} and some of their names", option));
}

/// For each claim, the nodes that it does not get because another claim has them too.
std::vector<Names> find_overlaps(Import& import, const std::vector<Claim>& claims, ClaimKind kind) {
    ByNode<std::vector<std::size_t>> claimants;
    for (std::size_t i = 0; i < claims.size(); ++i) {
        for (const auto& node : claims[i].nodes) claimants[node].push_back(i);
    }
    std::map<std::vector<std::size_t>, Names> shared;
    for (const auto& [node, all] : claimants) {
        if (all.size() > 1) shared[all].push_back(node);
    }
    std::vector<Names> lost(claims.size());
    std::vector<Dispute> disputes;
    for (const auto& [all, nodes] : shared) {
        const bool one_wins = std::ranges::any_of(all, [&](auto i) { return claims[i].wins; });
        Names rivals;
        for (const std::size_t i : all) {
            bool contested = false, covered = one_wins && !claims[i].wins;
            for (const std::size_t other : all) {
                if (other == i || !share_some_time(claims[i], claims[other])) continue;
                if (one_wins && !(claims[i].wins && claims[other].wins)) continue;
                const Claim &first = claims[std::min(i, other)], &last = claims[std::max(i, other)];
                contested = !have_same_owners(first, last) || !covers_time_of(first, last);
                covered |= other < i;
                if (contested) break;
            }
            if (contested) rivals.push_back(claims[i].name);
            if (contested || covered) lost[i].insert(lost[i].end(), nodes.begin(), nodes.end());
        }
        if (!rivals.empty()) add_dispute(disputes, {sorted_unique(rivals), NodeSet(nodes)});
    }
    for (const Dispute& dispute : disputes) {
        import.manifest.contested = import.manifest.contested | dispute.nodes;
        import.warn(question_about(dispute, kind));
    }
    return lost;
}

}  // namespace

NodeSet Import::nodes_given() const {
    Names given;
    for (const auto& entry : *manifest.reservations)
        given.insert(given.end(), entry.nodes.begin(), entry.nodes.end());
    return NodeSet(std::move(given));
}

void Import::leave_with_their_holders(const NodeSet& nodes) {
    if (!nodes.empty()) manifest.contested = manifest.contested | (nodes - nodes_given());
}

void settle_claims(Import& import, std::vector<Claim> claims, const NodeSet& always_shared,
                   ClaimKind kind) {
    for (auto& claim : claims) {
        const NodeSet shared = claim.nodes & always_shared;
        if (shared.empty()) continue;
        claim.nodes = claim.nodes - shared;
        import.remark(fmt::format("{} {}: {} is left out, as always_shared", noun_for(kind),
                                  claim.name, shared.brief()));
    }
    // If two claims of the same owners overlap, the first in this order gets the nodes: the
    // earliest, then the longest, then the largest.
    std::ranges::sort(claims, {}, [](const Claim& claim) {
        return std::tuple(claim.window.start, -claim.window.end, ~claim.nodes.size(), claim.name);
    });
    const auto lost = find_overlaps(import, claims, kind);
    for (std::size_t i = 0; i < claims.size(); ++i) {
        claims[i].nodes = claims[i].nodes - NodeSet(lost[i]);
    }
    std::ranges::sort(claims, {}, &Claim::name);

    auto& teams = import.manifest.teams.emplace();
    auto& reservations = import.manifest.reservations.emplace();
    std::set<std::string> taken;
    for (auto& claim : claims) {
        const std::string team = team_name_for(claim.name, taken);
        if (team != claim.name) {
            import.remark(fmt::format("{} {} becomes team {}", noun_for(kind), claim.name, team));
        }
        import.team_of_claim[claim.name] = team;
        if (!claim.series) claim.owners.overflow = true;
        teams.push_back({team, std::move(claim.owners)});
        if (claim.nodes.empty()) continue;
        reservations.push_back({team, std::move(claim.nodes), claim.window, claim.lend});
        if (!claim.series) continue;
        reservations.back().flags.extra = true;
        reservations.back().series = std::move(claim.series);
        reservations.back().occurrences = std::move(claim.occurrences);
    }
}

void check_chosen(const Names& chosen, const Names& known, std::string_view kind) {
    for (const auto& name : chosen) {
        if (contains(known, name)) continue;
        throw bad_input(fmt::format("there is no {} {}", kind, quote(name)),
                        did_you_mean(name, known));
    }
}

}  // namespace reserve::imports
