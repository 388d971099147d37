#include "edits/asked.hpp"
#include "lists/reservation_list.hpp"
#include "output/json.hpp"
#include "session.hpp"
#include "site/catalog.hpp"

namespace reserve::cli {
namespace {

/// The operands and options under the names that the API has for them.
edits::Asked asked_by(const Arguments& arguments) {
    edits::Asked asked{.spelled = [](std::string name) {
        std::ranges::replace(name, '_', '-');
        return name == "nodes" ? "HOSTLIST" : "--" + name;
    }};
    for (const auto& entry : arguments.values) {
        const std::string& typed = entry.first;
        std::string name =
            typed == "HOSTLIST" ? "nodes" : lower(typed.substr(typed.find_first_not_of('-')));
        std::ranges::replace(name, '-', '_');
        if (name.starts_with("no_")) {
            arguments.forbid_together("--" + typed.substr(5), typed);
            asked.flags[name.substr(3)] = false;
        } else if (contains({"lend", "drain", "replace_down", "more"}, name)) {
            asked.flags[name] = true;
        } else if (!entry.second.empty()) {
            asked.texts[name] = entry.second.back();
        }
    }
    return asked;
}

template <edits::Edit (*Read)(const edits::Asked&, Time)>
Exit run_edit(Session& session, const Arguments& arguments) {
    return session.write(Read(asked_by(arguments), session.site().now()));
}

Exit run_replace(Session& session, const Arguments& arguments) {
    return session.write(edits::replace_edit(asked_by(arguments)));
}

Exit run_release(Session& session, const Arguments& arguments) {
    arguments.require_one_of("TEAM", "--id");
    if (arguments.has("--id")) {
        arguments.forbid_together("--id", "--all");
        return run_edit<edits::release_by_id_edit>(session, arguments);
    }
    if (arguments.has("--on")) throw bad_input("--on needs --id");
    arguments.require_one_of("HOSTLIST", "--all");
    edits::ReleaseNodes release{arguments.get("TEAM")};
    if (const auto list = arguments.find("HOSTLIST")) release.nodes = parse_nodes(*list);
    return session.write({std::move(release)});
}

Exit run_list(Session& session, const Arguments& arguments) {
    const KnownState& known = session.known();
    if (known.source == KnownState::Source::nowhere)
        throw out_of_reach(session.site(), *known.trouble);
    lists::ReservationList::Filter filter;
    if (const auto team = arguments.find("TEAM")) filter.team = known.team(session.site(), *team);
    if (const auto within = arguments.find("--ending-within")) {
        const Time length = parse_duration(*within);
        filter.ends_by = length == forever ? forever - 1 : session.site().now() + length;
        if (known.source != KnownState::Source::database)
            throw failure(
                "cannot tell when reservations end: the database is out of reach from here");
    }
    const lists::BrokenNodes broken = lists::read_broken_nodes(session.site(), known);
    const lists::ReservationList list(session.site(), known, broken, filter);
    session.show(list.table(arguments.has("--parsable2")), [&] { return list.json(); });
    if (session.is_for_people()) session.out.lines(list.footer());
    if (const auto caveat = known.caveat()) session.out.warn(*caveat);
    if (!broken && !session.site().viewer().hidden.nodes)
        session.out.warn("cannot tell which nodes are out of service: slurmctld does not say");
    return Exit::done;
}

}  // namespace

Commands reservation_commands() {
    using enum Operand::Count;
    const Operand team{"TEAM", "An account, a group, or a team made with team set"};
    const Operand nodes{"HOSTLIST", "Nodes, such as 'gpu[1-2]'", optional};
    const Option reason{"--reason", "TEXT", "Why, for the history"};
    const Option no_lend{"--no-lend", "", "Keep scavenger jobs off these nodes"};
    const Option lend{"--lend", "", "Let scavenger jobs on again"};
    const Option running{"--running", "leave|requeue",
                         "What becomes of other teams' running jobs, at the start"};
    const Option start{"--start", "TIME", "When it starts (default: now)"};
    const Option length{"--time", "DURATION", "How long it lasts, such as 7-00:00:00"};
    const Option no_drain{"--no-drain", "", "Let any job start on the nodes until the start"};
    const Option drain{"--drain", "", "Empty the nodes for the start, as is usual"};
    const Option replace_down{"--replace-down", "", "Find a stand-in for a node that fails"};
    const Option no_replace_down{"--no-replace-down", "", "Find none, as is usual"};
    return {
        {"reserve",
         Command::Kind::write,
         "Give nodes to a team",
         {team, nodes},
         {{start.names, start.value, start.help + "; with --count or --gpus, also earliest"},
          {"--end", "TIME", "When it ends (default: never)"},
          length,
          {"--repeat", "daily|weekdays|weekly", "Repeat it at the same times on the clock"},
          {"--until", "TIME", "With --repeat: the last day"},
          {"--from", "TEAM", "Take the nodes from this team"},
          no_lend,
          lend,
          running,
          no_drain,
          drain,
          replace_down,
          no_replace_down,
          reason,
          {"--count", "N", "Pick N healthy, unreserved nodes, in place of HOSTLIST"},
          {"--gpus", "N", "Pick the fewest that have N GPUs in all"},
          {"--gpu-type", "TYPE", "Pick nodes that have this GPU"},
          {"--rack", "RACK", "Pick nodes in this rack"},
          {"--partition", "PARTITION", "Pick nodes in this partition"},
          {"--constraint", "FEATURES", "Pick nodes with all of a&b, or any of a|b"},
          {"--switches", "N", "Pick nodes on at most N leaf switches"},
          {"--more", "", "Pick again, though the team has what the same command picked"}},
         "Adds to what the team holds, all or nothing. From then on its jobs run only on its\n"
         "nodes, and nobody else's do. A TIME is 2027-01-15T08:00, now+2days or ISO 8601.\n"
         "On a node that the team has, this sets the end too. To change one term, use update.",
         {"reserve vision 'gpu[1-2]' --time 21-0 --reason INC-2231",
          "reserve speech gpu2 --from vision --running requeue",
          "reserve vision --count 2 --gpu-type h100 --dry-run",
          "reserve guests --gpus 4 --start earliest --time 2-0 --dry-run",
          "reserve guests cpu2 --start 10:00 --time 2:00:00 --repeat weekly --until now+12weeks"},
         run_edit<edits::reserve_edit>},
        {"loan",
         Command::Kind::write,
         "Lend a team's nodes to another for a while",
         {{"HOSTLIST", "Nodes that a team holds"}},
         {{"--to", "TEAM", "The borrower"},
          start,
          {"--end", "TIME", "When it ends"},
          length,
          running,
          no_drain,
          reason},
         "The borrower keeps all that it may use without them. They go back to the lender when "
         "the\n"
         "loan ends or is released.",
         {"loan cpu1 --to speech --time 2-0"},
         run_edit<edits::loan_edit>},
        {"replace",
         Command::Kind::write,
         "Swap a reserved node for another, for good",
         {{"NODE", "One that has failed, is leaving or was renamed"}},
         {{"--with", "NODE", "The other (default: its stand-in, else an unreserved one like it)"},
          running,
          reason},
         "Every reservation of the node keeps its number, times and terms.",
         {"replace cpu1 --with cpu2 --dry-run"},
         run_replace},
        {"update",
         Command::Kind::write,
         "Change a reservation's times, nodes or terms",
         {{"ID", "Its number, from list"}},
         {{"--start", "TIME", "When it starts"},
          {"--end", "TIME", "When it ends; or +DURATION, -DURATION or never"},
          {"--until", "TIME", "The last start of a series"},
          {"--nodes", "HOSTLIST", "All of its nodes; one that joins gets its times"},
          no_lend,
          lend,
          running,
          no_drain,
          drain,
          replace_down,
          no_replace_down,
          {"--reason", "TEXT", "Why, for list and the history"}},
         "What is not given stays as it is.",
         {"update 1 --end +7-0", "update 1 --no-lend --reason deadline"},
         run_edit<edits::update_edit>},
        {"release",
         Command::Kind::write,
         "Take nodes back from a team",
         {{team.name, team.help, optional}, nodes},
         {{"--all", "", "All of the team's nodes"},
          {"--id", "ID", "One whole reservation or series, in place of TEAM"},
          {"--on", "DATE", "With --id: only the occurrence of that day"},
          reason},
         "Also cancels the team's future reservations of the nodes. No job is stopped or "
         "cancelled.",
         {"release vision gpu2", "release vision --all", "release --id 1"},
         run_release},
        {"list",
         Command::Kind::read,
         "Show the reservations, and the policy for unreserved nodes",
         {{"TEAM", "Only this team's", optional}},
         {{"--ending-within", "DURATION", "Only those that end within this time"}},
         "",
         {"list", "list vision --json", "list --ending-within 7-0"},
         run_list},
    };
}

}  // namespace reserve::cli
