#include "base/choice.hpp"
#include "edits/asked.hpp"
#include "lists/team_list.hpp"
#include "output/json.hpp"
#include "session.hpp"

namespace reserve::cli {
namespace {

Exit run_team_set(Session& session, const Arguments& arguments) {
    const auto members = [&](const std::string& option) {
        return arguments.has(option) ? std::optional(split(arguments.get(option))) : std::nullopt;
    };
    edits::SetTeam changes{arguments.get("TEAM"), members("--accounts"), members("--groups"),
                           members("--users")};
    changes.leads = members("--leads");
    if (const auto overflow = arguments.find("--overflow")) {
        changes.overflow = parse_yes_or_no(*overflow, "value for --overflow");
    }
    if (const auto access = arguments.find("--node-access")) {
        changes.node_access.emplace(edits::parse_team_access(*access));
    }
    return session.write({std::move(changes)});
}

template <class Action>
Exit run_team_members(Session& session, const Arguments& arguments) {
    const auto named = [&](const std::string& option) {
        return split(arguments.find(option).value_or(""));
    };
    return session.write({Action{arguments.get("TEAM"),
                                 {named("--accounts"), named("--groups"), named("--users")}}});
}

Exit run_team_remove(Session& session, const Arguments& arguments) {
    return session.write({edits::RemoveTeam{arguments.get("TEAM")}});
}

Exit run_team_list(Session& session, const Arguments& /*arguments*/) {
    const KnownState& known = session.known();
    if (known.source == KnownState::Source::nowhere)
        throw out_of_reach(session.site(), *known.trouble);
    const lists::TeamList list(session.site(), known);
    session.show(list.table(), [&] { return list.json(); });
    if (session.is_for_people()) session.out.lines(list.footer());
    if (const auto caveat = known.caveat()) session.out.warn(*caveat);
    return Exit::done;
}

}  // namespace

Commands team_commands() {
    const Operand team{"TEAM", "The team's name"};
    const Option accounts{"--accounts", "LIST", "Slurm accounts, each with its child accounts"};
    const Option groups{"--groups", "LIST", "Unix groups"}, users{"--users", "LIST", "Users"};
    return {
        {"team set",
         Command::Kind::write,
         "Make a team, or change its members or settings",
         {team},
         {accounts,
          groups,
          users,
          {"--leads", "LIST",
           "Users who may lend and release its nodes, as its accounts' coordinators may"},
          {"--overflow", "yes|no", "Whether it may use the unreserved nodes too"},
          {"--node-access", "MODE", "shared, single_user, single_job or default"}},
         "A team with no members listed is the account or group of its name. A list replaces the\n"
         "earlier one, and '' clears it. What is not given stays as it is. To keep the members\n"
         "that it has, use team add.",
         {"team set beta --accounts optics,geo --overflow yes",
          "team set vision --node-access single_user", "team set vision --leads alice"},
         run_team_set},
        {"team add",
         Command::Kind::write,
         "Add members to a team, and keep the others",
         {team},
         {accounts, groups, users},
         "A team that is the account or group of its name keeps that as a member.",
         {"team add speech --users dave"},
         run_team_members<edits::AddMembers>},
        {"team drop",
         Command::Kind::write,
         "Take members out of a team, and keep the others",
         {team},
         {accounts, groups, users},
         "Only what team list shows can be dropped, and never the last member.",
         {"team drop speech --users dave"},
         run_team_members<edits::DropMembers>},
        {"team list",
         Command::Kind::read,
         "Show the teams",
         {},
         {},
         "",
         {"team list"},
         run_team_list},
        {"team remove",
         Command::Kind::write,
         "Forget a team that holds no nodes",
         {team},
         {},
         "",
         {"team remove beta"},
         run_team_remove},
    };
}

}  // namespace reserve::cli
