#include "imports/dump_losses.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "edits/apply.hpp"

namespace reserve::imports {
namespace {

using TeamEntries = std::vector<config::Manifest::TeamEntry>;

Team members_listed(const TeamEntries& entries, const std::string& team) {
    const auto found = std::ranges::find(entries, team, &config::Manifest::TeamEntry::name);
    return found == entries.end() ? Team{} : found->settings;
}

Team members_lost(const Team& before, const Team& after) {
    Team lost{.accounts = before.accounts, .users = before.users};
    std::erase_if(lost.accounts, [&](const auto& each) { return contains(after.accounts, each); });
    std::erase_if(lost.users, [&](const auto& each) { return contains(after.users, each); });
    return lost;
}

/// Keeps in `lost` only those that slurmdbd still has in the team, and that would be in the part of
/// the dump that may have been cut off.
void keep_to_those_cut_off(Team& lost, const std::string& team, const config::AssociationDump& dump,
                           const SlurmsTeams& slurm) {
    const Team there = members_listed(slurm.teams, team);
    const auto may_be_cut = [&](const std::string& account) {
        return slurm.associations.is_under(account, dump.may_be_cut_below);
    };
    std::erase_if(lost.accounts, [&](const std::string& account) {
        return !contains(there.accounts, account) || !may_be_cut(account) ||
               account == dump.may_be_cut_below;
    });
    std::erase_if(lost.users, [&](const std::string& user) {
        return !contains(there.users, user) ||
               std::ranges::none_of(slurm.associations.users, [&](const auto& each) {
                   return each.name == user && may_be_cut(each.account);
               });
    });
}

void put_back(Import& import, const std::string& team, const Team& lost, const State& before) {
    TeamEntries& entries = *import.manifest.teams;
    auto entry = std::ranges::find(entries, team, &config::Manifest::TeamEntry::name);
    if (entry == entries.end()) {
        entry = entries.insert(entries.end(), {team, {.overflow = true}});
        import.leave_with_their_holders(before.nodes_of(team, {}));
    }
    Team& members = entry->settings;
    members.accounts = sorted_unique(followed_by(members.accounts, lost.accounts));
    members.users = sorted_unique(followed_by(members.users, lost.users));
}

}  // namespace

void undo_doubtful_losses(Import& import, const config::AssociationDump& dump, const State& before,
                          const std::function<SlurmsTeams()>& ask_slurm, Time now) {
    const bool is_old = dump.is_old(now);
    if (is_old) {
        import.warn(fmt::format(
            "the dump is of {}, so it takes nobody out of a team. slurm_dump writes nothing, and "
            "exits 0, if ColdFront has no available cluster of that name",
            format_local(dump.written_on.value_or(0)).substr(0, 10)));
    }
    std::optional<SlurmsTeams> slurm;
    for (const auto& [name, team] : before.teams) {
        const Team after = members_listed(*import.manifest.teams, name);
        const bool is_taken_over = team.source == edits::partitions_source && after.lists_members();
        if (team.source != edits::coldfront_source && !is_taken_over) continue;
        Team lost = members_lost(team, after);
        if (lost.lists_members() && !is_old) {
            if (!slurm) slurm = ask_slurm();
            keep_to_those_cut_off(lost, name, dump, *slurm);
        }
        if (!lost.lists_members()) continue;
        put_back(import, name, lost, before);
        if (is_old) continue;
        import.warn(fmt::format(
            "team {} keeps {}, whom the dump lacks but Slurm has, since the dump may be cut off "
            "there. If the allocation is over, take it away in Slurm too",
            name, first_few(followed_by(lost.accounts, lost.users))));
    }
}

}  // namespace reserve::imports
