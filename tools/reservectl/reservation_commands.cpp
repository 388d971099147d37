#include <fmt/core.h>

#include "base/choice.hpp"
#include "command_line.hpp"
#include "ops/show/known_state.hpp"
#include "ops/site/catalog.hpp"
#include "session.hpp"

namespace reserve::cli {
namespace {

std::optional<bool> lending(const Arguments& arguments) {
    arguments.forbid_together("--lend", "--no-lend");
    if (!arguments.has("--lend") && !arguments.has("--no-lend")) return std::nullopt;
    return arguments.has("--lend");
}

BookingRequest booking_request(const Arguments& arguments, Time now) {
    arguments.forbid_together("--end", "--time");
    BookingRequest request{.team = arguments.get("TEAM"),
                           .lend = lending(arguments),
                           .reason = arguments.find("--reason"),
                           .take_from = arguments.find("--from").value_or("")};
    if (const auto start = arguments.find("--start")) request.start = parse_time(*start, now);
    if (const auto end = arguments.find("--end")) request.end = parse_time(*end, now);
    if (const auto time = arguments.find("--time")) request.duration = parse_duration(*time);
    return request;
}

bool requeues_intruders(const Arguments& arguments) {
    return choose(arguments.find("--running").value_or("leave"), {"leave", "requeue"},
                  "value for --running") == 1;
}

Pick pick_asked(const Arguments& arguments) {
    arguments.forbid_together("--count", "--from");
    const auto count = parse_count(arguments.get("--count")).value_or(0);
    if (count == 0)
        throw bad_input("--count needs a number from 1 up, not " + quote(arguments.get("--count")));
    Names terms;
    for (const char* option : {"--start", "--end", "--time", "--reason"}) {
        if (arguments.has(option)) terms.insert(terms.end(), {option, arguments.get(option)});
    }
    if (arguments.has("--no-lend")) terms.emplace_back("--no-lend");
    return {static_cast<std::size_t>(count), arguments.find("--gpu-type").value_or(""),
            arguments.find("--rack").value_or(""), shell_line(terms)};
}

Exit run_reserve(Session& session, const Arguments& arguments) {
    arguments.require_one_of("HOSTLIST", "--count");
    BookingRequest request = booking_request(arguments, session.site().now());
    Edit edit{.requeue_intruders = requeues_intruders(arguments)};
    if (arguments.has("--count")) {
        edit.action =
            edits::PickNodes{std::move(request), pick_asked(arguments), arguments.has("--more")};
    } else {
        for (const char* option : {"--gpu-type", "--rack", "--more"})
            arguments.forbid_together("HOSTLIST", option);
        request.nodes = parse_nodes(arguments.get("HOSTLIST"));
        edit.action = edits::Reserve{std::move(request)};
    }
    return session.write(std::move(edit));
}

Exit run_update(Session& session, const Arguments& arguments) {
    const Time now = session.site().now();
    edits::Update update{parse_reservation_id(arguments.get("ID")),
                         {.lend = lending(arguments), .reason = arguments.find("--reason")}};
    if (const auto start = arguments.find("--start"))
        update.changes.start = parse_time(*start, now);
    if (const auto end = arguments.find("--end")) update.changes.set_end(*end, now);
    return session.write(
        {.action = std::move(update), .requeue_intruders = requeues_intruders(arguments)});
}

Exit run_release(Session& session, const Arguments& arguments) {
    arguments.require_one_of("TEAM", "--id");
    if (const auto id = arguments.find("--id")) {
        arguments.forbid_together("--id", "--all");
        return session.write({edits::ReleaseReservation{parse_reservation_id(*id)}});
    }
    arguments.require_one_of("HOSTLIST", "--all");
    edits::ReleaseNodes release{arguments.get("TEAM")};
    if (const auto list = arguments.find("HOSTLIST")) release.nodes = parse_nodes(*list);
    return session.write({std::move(release)});
}

Exit run_list(Session& session, const Arguments& arguments) {
    const KnownState known = read_known_state(session.site());
    if (known.source == KnownState::Source::nowhere) throw Error(*known.trouble);
    const auto team = arguments.find("TEAM");
    const ReservationList list(session.site(), known,
                               team ? known.team(session.site(), *team) : "");
    session.show(list.table(arguments.has("--parsable2")), [&] { return list.json(); });
    if (session.is_for_people()) print_lines(list.footer());
    if (const auto caveat = known.caveat()) warn(*caveat);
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
    const Option running{"--running", "leave|requeue", "What becomes of other teams' running jobs"};
    return {
        {"reserve",
         Command::Kind::write,
         "Give nodes to a team",
         {team, nodes},
         {{"--start", "TIME", "When it starts (default: now)"},
          {"--end", "TIME", "When it ends (default: never)"},
          {"--time", "DURATION", "How long it lasts, such as 7-00:00:00"},
          {"--from", "TEAM", "Take the nodes from this team"},
          no_lend,
          lend,
          running,
          reason,
          {"--count", "N", "Pick N healthy, unreserved nodes, in place of HOSTLIST"},
          {"--gpu-type", "TYPE", "With --count: nodes that have this GPU"},
          {"--rack", "RACK", "With --count: nodes in this rack"},
          {"--more", "",
           "With --count: pick again, though the team has what the same command picked"}},
         "Adds to what the team holds, all or nothing. From then on its jobs run only on its\n"
         "nodes, and nobody else's do. A TIME is 2027-01-15T08:00, now+2days or ISO 8601.\n"
         "On a node that the team has, this sets the end too. To change one term, use update.",
         {"reserve vision 'gpu[1-2]' --time 21-0 --reason INC-2231",
          "reserve speech gpu2 --from vision --running requeue",
          "reserve vision --count 2 --gpu-type h100 --dry-run"},
         run_reserve},
        {"update",
         Command::Kind::write,
         "Change a reservation's start, end, lending or reason",
         {{"ID", "Its number, from list"}},
         {{"--start", "TIME", "When it starts"},
          {"--end", "TIME", "When it ends; or +DURATION, -DURATION or never"},
          no_lend,
          lend,
          running,
          {"--reason", "TEXT", "Why, for list and the history"}},
         "What is not given stays as it is.",
         {"update 1 --end +7-0", "update 1 --no-lend --reason deadline"},
         run_update},
        {"release",
         Command::Kind::write,
         "Take nodes back from a team",
         {{team.name, team.help, optional}, nodes},
         {{"--all", "", "All of the team's nodes"},
          {"--id", "ID", "One whole reservation, in place of TEAM"},
          reason},
         "Also cancels the team's future reservations of the nodes. No job is stopped or "
         "cancelled.",
         {"release vision gpu2", "release vision --all", "release --id 1"},
         run_release},
        {"list",
         Command::Kind::read,
         "Show the reservations, and the policy for unreserved nodes",
         {{"TEAM", "Only this team's", optional}},
         {},
         "",
         {"list", "list vision --json"},
         run_list},
    };
}

}  // namespace reserve::cli
