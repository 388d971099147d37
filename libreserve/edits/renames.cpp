#include <fmt/format.h>

#include "edits/editing.hpp"
#include "model/names.hpp"
#include "rules/holders.hpp"

namespace reserve::edits {
namespace {

class RenameFinder {
public:
    RenameFinder(const Site& site, const Catalog& catalog, const store::Store& store,
                 const State& state)
        : site_(site), catalog_(catalog), store_(store), state_(state) {}

    Renames operator()(const RenameTeam& action) const {
        check_team_name(action.team);
        check_team_name(action.new_name);
        const auto team = catalog_.stored_team(action.team, state_);
        if (team) return *team == action.new_name ? Renames{} : Renames{of(*team, action.new_name)};
        if (has(action.new_name) && store_.was_renamed(action.team, action.new_name)) return {};
        const std::string guess = did_you_mean(action.team, state_.team_names());
        throw bad_input(fmt::format("there is no team {} with nodes or settings", action.team),
                        guess.empty() ? "See: reservectl team list" : guess);
    }

    Renames operator()(const Apply& action) const {
        const config::Manifest& manifest = action.manifest;
        Renames renames;
        if (!manifest.teams) return renames;
        for (const auto& entry : *manifest.teams) {
            const auto team =
                entry.renamed_from.empty() ? std::nullopt : find_team(state_, entry.renamed_from);
            // Once the team has its name, the key may stay in the file, and the old name be used
            // again.
            if (!team || (has(entry.name) && store_.was_renamed(*team, entry.name)) ||
                *team == entry.name)
                continue;
            if (!manifest.source.empty() && state_.team(*team).source != manifest.source &&
                !action.options.adopt) {
                throw bad_input(fmt::format("{}: team {} does not come from {}", entry.place, *team,
                                            manifest.source),
                                "To rename it all the same, add --adopt.");
            }
            renames.push_back(of(*team, entry.name));
        }
        return renames;
    }

    Renames operator()(const Undo& action) const {
        Renames renames;
        for (const Rename& each : store_.renames_in(action.change)) {
            const bool is_back = has(each.from) && !has(each.to);
            if (!is_back) renames.insert(renames.begin(), of(each.to, each.from));
        }
        return renames;
    }

    template <class Other>
    Renames operator()(const Other& /*action*/) const {
        return {};
    }

private:
    bool has(const std::string& team) const { return find_team(state_, team) == team; }

    Rename of(const std::string& from, const std::string& to) const {
        const bool are_accounts = site_.teams_are_accounts();
        return {from, to, members_of(from, {}, are_accounts), members_of(to, {}, are_accounts)};
    }

    const Site& site_;
    const Catalog& catalog_;
    const store::Store& store_;
    const State& state_;
};

}  // namespace

Renames renames_asked(const Site& site, const Catalog& catalog, const store::Store& store,
                      const Edit& edit, const State& state) {
    return std::visit(RenameFinder(site, catalog, store, state), edit.action);
}

Names remarks_on(const Rename& rename, const State& state) {
    Names remarks;
    const Team& team = state.team(rename.to);
    if (Members{team.accounts, team.groups, team.users} == rename.of_old_name) {
        remarks.push_back(fmt::format("{} keeps its members: those of {} {}.", rename.to,
                                      team.accounts.empty() ? "group" : "account",
                                      join(followed_by(team.accounts, team.groups))));
    }
    if (!state.nodes_of(rename.to, {}).empty()) {
        remarks.push_back(fmt::format(
            "Its nodes get the feature team-{} in place of team-{}, so no job can ask for that.",
            rename.to, rename.from));
    }
    return remarks;
}

void carry_out(Editing& editing, const RenameTeam& /*action*/) {
    for (const Rename& each : editing.renames) {
        Names sources{editing.state.team(each.to).source};
        for (const auto& entry : editing.state.reservations) {
            if (entry.second.team == each.to) sources.push_back(entry.second.source);
        }
        std::erase(sources, "");
        if (sources.empty()) continue;
        editing.notes.warnings.push_back(fmt::format(
            "team {} comes from {}. Rename it there too, or the next apply makes {} again",
            each.from, first_few(sorted_unique(sources)), each.from));
    }
}

}  // namespace reserve::edits
