#include "site/catalog.hpp"

#include <fmt/format.h>

#include "model/names.hpp"

namespace reserve::inline site {
namespace {

Names group_names() {
    Names names;
    for (const auto& entry : config::listed_groups()) names.push_back(entry.first);
    return names;
}

Error unknown_name(std::string_view what, std::string_view typed, const Names& known,
                   std::string_view otherwise) {
    const std::string guess = did_you_mean(typed, known);
    return bad_input(fmt::format("unknown {} {}", what, quote(typed)),
                     guess.empty() ? std::string(otherwise) : guess);
}

}  // namespace

NodeSet parse_nodes(const std::string& host_list) {
    NodeSet nodes = NodeSet::parse(host_list);
    if (nodes.empty()) throw bad_input("the host list is empty", "Name the nodes: 'gpu[1-2]'");
    return nodes;
}

void check_known_nodes(const NodeSet& nodes, const NodeSet& known) {
    const NodeSet unknown = nodes - known;
    if (unknown.empty()) return;
    const std::string guess = did_you_mean(unknown.names().front(), known.names());
    throw bad_input(
        fmt::format("unknown node{} {}", unknown.size() == 1 ? "" : "s", unknown.brief()),
        (guess.empty() ? "" : guess + " ") + "The cluster has " + known.brief() + ".");
}

std::optional<std::string> find_team(const State& state, std::string_view typed) {
    for (auto& name : state.team_names()) {
        if (equal_ignoring_case(name, typed)) return std::move(name);
    }
    return std::nullopt;
}

Catalog::Catalog(const Site& site) : site_(site) {
    if (site.controller_answers()) {
        live_ = site.view().nodes();
        nodes_ = live_->names;
        inventory_ = live_->inventory();
        return;
    }
    inventory_ = site.open_store(store::Connection::Use::read).seen_nodes();
    nodes_ = keys_of(inventory_);
    if (const config::SlurmConf* conf = site.slurm_conf()) nodes_ = nodes_ | conf->nodes();
}

void Catalog::check_nodes(const NodeSet& nodes, const NodeSet& also_known) const {
    check_known_nodes(nodes - also_known, nodes_);
}

const Names& Catalog::accounts() const {
    if (!accounts_) {
        accounts_ =
            live_ ? Names{} : site_.open_store(store::Connection::Use::read).seen_accounts();
        if (accounts_->empty()) accounts_ = site_.accounts().names();
    }
    return *accounts_;
}

void Catalog::check_means(const std::string& typed, const std::string& stored) const {
    const auto& group_exists = site_.machine().users.group_exists;
    if (typed == stored || !group_exists(typed) || !group_exists(stored) ||
        site_.teams_are_accounts())
        return;
    throw bad_input(
        fmt::format("{} is another group than {}, and team names cannot differ only in letter case",
                    typed, stored),
        fmt::format("Make {0} a team under another name: reservectl team set NAME --groups {0}",
                    typed));
}

std::optional<std::string> Catalog::stored_team(const std::string& typed,
                                                const State& state) const {
    auto known = find_team(state, typed);
    if (known) check_means(typed, *known);
    return known;
}

std::string Catalog::team(const std::string& typed, const State& state) const {
    if (auto known = stored_team(typed, state)) return *known;
    check_team_name(typed);
    const bool by_account = site_.teams_are_accounts();
    const auto& group_exists = site_.machine().users.group_exists;
    if (!by_account && group_exists(typed)) return typed;
    if (by_account ? contains(accounts(), lower(typed)) : group_exists(lower(typed)))
        return lower(typed);

    const Viewer& viewer = site_.viewer();
    Names teams = state.team_names();
    std::erase_if(teams, [&](const std::string& name) { return !viewer.sees_holder(name); });
    if (viewer.is_limited) throw unknown_name("team", typed, teams, "See: reservectl team list");
    Names known = by_account ? accounts() : group_names();
    known.insert(known.begin(), teams.begin(), teams.end());
    throw unknown_name(
        "team", typed, known,
        fmt::format("A team is a {}, or has its members listed: reservectl team set {} --{} LIST",
                    by_account ? "Slurm account" : "Unix group", typed,
                    by_account ? "accounts" : "groups"));
}

std::string Catalog::account(const std::string& typed) const {
    if (!site_.accounting()) {
        throw bad_input("this cluster has no accounting, so Slurm lets anyone claim any account",
                        "Name groups or users instead.");
    }
    if (contains(accounts(), lower(typed))) return lower(typed);
    throw unknown_name("account", typed, accounts(), "List them with: sacctmgr show account");
}

std::string Catalog::group(const std::string& typed, const config::Directory& users) {
    if (users.group_exists(typed)) return typed;
    throw unknown_name("group", typed, group_names(), "Check it with: getent group NAME");
}

std::string Catalog::user(const std::string& typed, const config::Directory& users) {
    if (const auto found = users.by_name(typed)) return found->name;
    throw unknown_name("user", typed, {}, "Check it with: getent passwd NAME");
}

}  // namespace reserve::inline site
