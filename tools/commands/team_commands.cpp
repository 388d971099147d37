#include "base/choice.hpp"
#include "lists/team_list.hpp"
#include "model/names.hpp"
#include "output/json.hpp"
#include "session.hpp"

namespace reserve::cli {
namespace {

/// Nothing for "default", which leaves it to the policy.
std::optional<NodeAccess> parse_team_access(const std::string& word) {
    const Names words = followed_by(spellings(NodeAccess{}), {"default"});
    const auto position = choose(word, words, "node access policy");
    if (position + 1 == words.size()) return std::nullopt;
    return static_cast<NodeAccess>(position);
}

edits::Edit read_team_set(const Arguments& arguments, Time /*now*/) {
    const auto members = [&](const std::string& option) {
        return arguments.has(option) ? std::optional(split(arguments.get(option))) : std::nullopt;
    };
    edits::SetTeam changes{arguments.get("TEAM"), members("--accounts"), members("--groups"),
                           members("--users")};
    changes.leads = members("--leads");
    const auto is_default = [](const std::string& word) { return lower(word) == "default"; };
    if (const auto overflow = arguments.find("--overflow")) {
        changes.overflow.emplace();
        if (!is_default(*overflow))
            changes.overflow = parse_yes_or_no(*overflow, "value for --overflow");
    }
    if (const auto qos = arguments.find("--own-qos")) {
        changes.own_qos.emplace();
        if (!is_default(*qos)) changes.own_qos = checked_own_qos(*qos);
    }
    if (const auto access = arguments.find("--node-access"))
        changes.node_access.emplace(parse_team_access(*access));
    return {std::move(changes)};
}

template <class Action>
edits::Edit read_members(const Arguments& arguments, Time /*now*/) {
    const auto named = [&](const std::string& option) {
        return split(arguments.find(option).value_or(""));
    };
    return {
        Action{arguments.get("TEAM"), {named("--accounts"), named("--groups"), named("--users")}}};
}

edits::Edit read_team_remove(const Arguments& arguments, Time /*now*/) {
    return {edits::RemoveTeam{arguments.get("TEAM")}};
}

edits::Edit read_team_rename(const Arguments& arguments, Time /*now*/) {
    return {edits::RenameTeam{arguments.get("OLD"), arguments.get("NEW")}};
}

Exit run_team_list(Session& session, const Arguments& /*arguments*/) {
    const lists::TeamList list(session.data());
    session.show(list.table(), [&] { return list.json(); });
    if (session.is_for_people()) session.out.lines(list.footer());
    for (const auto& caveat : {session.data().caveat(), list.caveat()}) {
        if (caveat) session.out.warn(*caveat);
    }
    return Exit::done;
}

}  // namespace

Commands team_commands() {
    const Operand team{"TEAM", "The team's name"};
    const Option accounts{"--accounts", "LIST", "Slurm accounts, each with its child accounts"};
    const Option groups{"--groups", "LIST", "Unix groups"}, users{"--users", "LIST", "Users"};
    return {
        {.name = "team set",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Make a team, or change its members or settings",
         .operands = {team},
         .options =
             {accounts,
              groups,
              users,
              {"--leads", "LIST",
               "Users who may lend and release its nodes, as its accounts' coordinators may"},
              {"--overflow", "yes|no|default", "Whether it may use the unreserved nodes too",
               "default"},
              {"--own-qos", "NAME|none|default", "The QOS of its jobs on its own nodes", "default"},
              {"--node-access", "MODE", "shared, single_user, single_job or default"}},
         .details = "A team with no members listed is the account or group of its name. A list "
                    "replaces the\n"
                    "earlier one, and '' clears it. What is not given stays as it is. To keep the "
                    "members\n"
                    "that it has, use team add.",
         .examples = {"team set beta --accounts optics,geo --overflow yes",
                      "team set vision --node-access single_user", "team set vision --leads alice"},
         .routes = {{"PATCH", "/teams/*/settings", "TEAM"}},
         .api_options = {"--reason", "--revision"},
         .read_edit = read_team_set},
        {.name = "team add",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Add members to a team, and keep the others",
         .operands = {team},
         .options = {accounts, groups, users},
         .details = "A team that is the account or group of its name keeps that as a member.",
         .examples = {"team add speech --users dave"},
         .routes = {{"POST", "/teams/*/members", "TEAM"}},
         .api_options = {"--reason", "--revision"},
         .read_edit = read_members<edits::AddMembers>},
        {.name = "team drop",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Take members out of a team, and keep the others",
         .operands = {team},
         .options = {accounts, groups, users},
         .details = "Only what team list shows can be dropped, and never the last member.",
         .examples = {"team drop speech --users dave"},
         .routes = {{"DELETE", "/teams/*/members", "TEAM"}},
         .api_options = {"--reason", "--revision"},
         .read_edit = read_members<edits::DropMembers>},
        {.name = "team list",
         .kind = Command::Kind::read,
         .runs = Command::Runs::served,
         .summary = "Show the teams",
         .examples = {"team list"},
         .run = run_team_list},
        {.name = "team rename",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Give a team another name",
         .operands = {{"OLD", "The name that it has"}, {"NEW", "One that no other team has had"}},
         .options = {{"--reason", "TEXT", "Why, for the history"}},
         .details = "It keeps its members, reservations, settings, history and usage.",
         .examples = {"team rename beta optics-lab --dry-run"},
         .routes = {{"POST", "/teams/*/rename", "OLD"}},
         .read_edit = read_team_rename},
        {.name = "team remove",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Forget a team that holds no nodes",
         .operands = {team},
         .examples = {"team remove beta"},
         .routes = {{"DELETE", "/teams/*/settings", "TEAM"}},
         .api_options = {"--reason", "--revision"},
         .read_edit = read_team_remove},
    };
}

}  // namespace reserve::cli
