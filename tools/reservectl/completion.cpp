#include "reservectl.hpp"

#include <algorithm>

#include "base/choice.hpp"
#include "commands/command.hpp"
#include "config/paths.hpp"
#include "config/policy_follower.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "site/known_state.hpp"

namespace reserve::cli {
namespace {

Names known_teams(Site& site) {
    const KnownState known = read_known_state(site);
    const Names accounts = known.source == KnownState::Source::database
                               ? site.open_store(store::Connection::Use::read).seen_accounts()
                               : Names{};
    return followed_by(known.state.team_names(), accounts);
}

/// From slurm.conf where there is one, so that the shell does not hang while slurmctld is down.
Names known_nodes(Site& site) {
    return (site.slurm_conf() != nullptr ? site.slurm_conf()->nodes() : site.view().nodes()->names)
        .names();
}

/// `kind` is what help calls the value. For a file there is nothing, and the shell takes over.
Names values_of_kind(const std::string& kind, const std::string& typed) try {
    if (kind.find('|') != std::string::npos) return split(kind, "|");
    if (kind == "MODE") return followed_by(spellings(NodeAccess{}), {"default"});
    if (kind != "TEAM" && kind != "HOSTLIST" && kind != "NODE") return {};
    const auto cluster = libslurm::connect_to_slurm();
    Site site(*cluster,
              config::PolicyFollower::of_site(config::slurm_conf_path()).policy_or_throw(),
              config::slurm_conf_path());
    if (kind == "TEAM") return known_teams(site);
    Names nodes = known_nodes(site);
    for (auto& node : nodes) node.insert(0, typed, 0, typed.rfind(',') + 1);
    return nodes;
} catch (const Error&) {
    return {};
}

Names argument_candidates(const Command& command, const Names& before, const std::string& typed) {
    std::size_t operands = 0;
    const Option* awaiting_value = nullptr;
    for (const auto& word : before) {
        if (word == "=" || std::exchange(awaiting_value, nullptr) != nullptr)
            continue;  // bash splits at =
        if (!word.starts_with('-')) ++operands;
        for (const Option& option : command.options) {
            if (!option.value.empty() && contains(split(option.names), word))
                awaiting_value = &option;
        }
    }
    if (awaiting_value != nullptr) return values_of_kind(awaiting_value->value, typed);
    if (!typed.starts_with('-') && operands < command.operands.size()) {
        return values_of_kind(command.operands[operands].name, typed);
    }
    Names options{"--help"};
    for (const Option& option : command.options) options.push_back(option.name());
    return options;
}

}  // namespace

Names completions(Names words) {
    const std::string typed = words.empty() ? "" : words.back();
    if (!words.empty()) words.pop_back();
    Names candidates;
    for (const Command& command : command_line_commands()) {
        const Names name = split(command.name, " ");
        const auto [name_left, words_left] = std::ranges::mismatch(name, words);
        if (name_left == name.end()) {
            candidates = argument_candidates(command, {words_left, words.end()}, typed);
            break;
        }
        if (words_left == words.end()) candidates.push_back(*name_left);
    }
    std::erase_if(candidates, [&](const std::string& each) { return !each.starts_with(typed); });
    return sorted_unique(std::move(candidates));
}

}  // namespace reserve::cli
