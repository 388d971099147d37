#include "ops/import/claims.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/names.hpp"

namespace reserve {
namespace {

/// Slurm allows more in a name than we do, and tells letter cases apart.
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
    return a.window.start <= b.window.start && b.window.end <= a.window.end;
}

/// The nodes that each claim loses to the others.
std::vector<Names> find_overlaps(Import& import, const std::vector<Claim>& claims,
                                 std::string_view kind) {
    ByNode<std::vector<std::size_t>> claimants;
    for (std::size_t i = 0; i < claims.size(); ++i) {
        for (const auto& node : claims[i].nodes) claimants[node].push_back(i);
    }
    std::map<std::vector<std::size_t>, Names> shared;
    for (const auto& [node, all] : claimants) {
        if (all.size() > 1) shared[all].push_back(node);
    }
    std::vector<Names> lost(claims.size());
    for (const auto& [all, nodes] : shared) {
        Names rivals;
        for (const std::size_t i : all) {
            bool contested = false, covered = false;
            for (const std::size_t other : all) {
                if (other == i || !claims[i].window.overlaps(claims[other].window)) continue;
                const Claim &first = claims[std::min(i, other)], &last = claims[std::max(i, other)];
                contested = !have_same_owners(first, last) || !covers_time_of(first, last);
                covered |= other < i;
                if (contested) break;
            }
            if (contested) rivals.push_back(claims[i].name);
            if (contested || covered) lost[i].insert(lost[i].end(), nodes.begin(), nodes.end());
        }
        if (rivals.empty()) continue;
        const NodeSet contested(nodes);
        import.manifest.contested = import.manifest.contested | contested;
        import.warn(
            fmt::format("{}s {} overlap on {}, which is left out: choose an owner with --skip NAME",
                        kind, join(sorted_unique(rivals), " and "), contested.brief()));
    }
    return lost;
}

}  // namespace

void settle_claims(Import& import, std::vector<Claim> claims, const NodeSet& always_shared,
                   std::string_view kind) {
    for (auto& claim : claims) {
        const NodeSet shared = claim.nodes & always_shared;
        if (shared.empty()) continue;
        claim.nodes = claim.nodes - shared;
        import.remark(fmt::format("{} {}: {} is left out, as always_shared", kind, claim.name,
                                  shared.brief()));
    }
    // Where the same people have a node twice, as with beta and beta-debug, the first gets it.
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
            import.remark(fmt::format("{} {} becomes team {}", kind, claim.name, team));
        }
        claim.owners.overflow = true;
        teams.push_back({team, std::move(claim.owners)});
        if (claim.nodes.empty()) continue;
        reservations.push_back({team, std::move(claim.nodes), claim.window, claim.lend});
    }
}

}  // namespace reserve
