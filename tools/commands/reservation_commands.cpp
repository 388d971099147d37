#include <fmt/format.h>

#include "base/choice.hpp"
#include "lists/reservation_list.hpp"
#include "output/json.hpp"
#include "session.hpp"
#include "site/catalog.hpp"

namespace reserve::cli {
namespace {

/// 0 if it is not given.
std::size_t amount_asked(const Arguments& arguments, const std::string& name) {
    constexpr std::int64_t most = 1'000'000'000;
    const auto text = arguments.find(name);
    const auto number = parse_count(text.value_or("")).value_or(0);
    if (text && (number == 0 || number > most)) {
        throw bad_input(fmt::format("{} needs a number from 1 {}, not {}", arguments.spelled(name),
                                    number == 0 ? "up" : fmt::format("to {}", most), quote(*text)));
    }
    return static_cast<std::size_t>(number);
}

bool starts_earliest(const Arguments& arguments) {
    return equal_ignoring_case(arguments.find("--start").value_or(""), "earliest");
}

FlagChanges flags_asked(const Arguments& arguments) {
    FlagChanges flags{.drain = arguments.toggle("--drain"),
                      .replace_down = arguments.toggle("--replace-down"),
                      .extra = arguments.toggle("--extra")};
    if (const auto limit = arguments.find("--max-time"))
        flags.max_time = parse_max_time(*limit, arguments.spelled("--max-time"));
    if (const auto count = arguments.find("--keep-idle"))
        flags.keep_idle = parse_keep_idle(*count, arguments.spelled("--keep-idle"));
    // --running requeue sets nothing here. It is stored only if the reservation starts later, which
    // is not known until the edit is carried out.
    if (arguments.has("--running") && !asks_for_requeue(arguments)) flags.requeue = false;
    return flags;
}

BookingRequest booking_asked(const Arguments& arguments, const std::string& team, Time now) {
    arguments.forbid_together("--end", "--time");
    BookingRequest request{.team = team,
                           .lend = arguments.toggle("--lend"),
                           .reason = arguments.find("--reason"),
                           .take_from = arguments.find("--from").value_or(""),
                           .flags = flags_asked(arguments)};
    if (arguments.has("--start") && !starts_earliest(arguments))
        request.start = parse_time(arguments.get("--start"), now);
    if (const auto time = arguments.find("--time")) request.duration = parse_duration(*time);

    arguments.require_with("--until", "--repeat");
    for (const char* needed : {"--until", "--start"}) arguments.require_with("--repeat", needed);
    if (const auto repeat = arguments.find("--repeat")) {
        request.repeat = parse_repeat(*repeat);
        if (request.repeat == Repeat::never) throw bad_input("a series needs days to repeat on");
        request.until = parse_time(arguments.get("--until"), now);
        if (!request.start) throw bad_input("a series needs a time for its first start");
    }
    // An end such as 12:00 means the first 12:00 after the start, and not after now.
    if (const auto end = arguments.find("--end")) {
        request.end = parse_time(
            *end, is_time_of_day(*end) && (arguments.has("--repeat") || request.start > now)
                      ? request.start.value_or(now)
                      : now);
    }
    return request;
}

edits::PickNodes pick_asked(const Arguments& arguments, BookingRequest request) {
    if (starts_earliest(arguments) && arguments.has("--from"))
        throw bad_input("taking nodes from a team needs a time for the start");
    // This text is stored with the reservation, and tells whether a later command is a repeat of
    // this one. So its form and order must not change.
    Names terms;
    for (const char* name : {"--start", "--end", "--time", "--reason", "--repeat", "--until",
                             "--gpus", "--partition", "--constraint", "--switches", "--from"}) {
        if (const auto text = arguments.find(name))
            terms.push_back(fmt::format("{} {}", name, *text));
    }
    if (request.lend == false) terms.emplace_back("--no-lend");
    return {std::move(request),
            {std::max<std::size_t>(amount_asked(arguments, "--count"), 1),
             arguments.find("--gpu-type").value_or(""), arguments.find("--rack").value_or(""),
             join(terms, " ")},
            arguments.has("--more"),
            {.gpus = amount_asked(arguments, "--gpus"),
             .partitions = split(arguments.find("--partition").value_or("")),
             .constraint = arguments.find("--constraint").value_or(""),
             .switches = amount_asked(arguments, "--switches"),
             .earliest = starts_earliest(arguments)}};
}

edits::Edit read_reserve(const Arguments& arguments, Time now) {
    arguments.forbid_together("--count", "--gpus");
    const std::string count = arguments.spelled("--count"), gpus = arguments.spelled("--gpus");
    const bool picks = arguments.has("--count") || arguments.has("--gpus");
    if (!picks && !arguments.has("HOSTLIST")) {
        throw bad_input(fmt::format("give {} or {}", arguments.spelled("HOSTLIST"), count),
                        gpus + " picks by the number of GPUs.");
    }
    for (const char* name : {"--count", "--gpus", "--gpu-type", "--rack", "--more", "--partition",
                             "--constraint", "--switches"})
        arguments.forbid_together("HOSTLIST", name);
    BookingRequest request = booking_asked(arguments, arguments.get("TEAM"), now);
    if (picks) return {pick_asked(arguments, std::move(request))};
    if (starts_earliest(arguments))
        throw bad_input(fmt::format("the earliest start goes with {} or {}", count, gpus));
    request.nodes = parse_nodes(arguments.get("HOSTLIST"));
    return {edits::Reserve{std::move(request)}};
}

edits::Edit read_loan(const Arguments& arguments, Time now) {
    arguments.require_one_of("--end", "--time");
    if (starts_earliest(arguments)) throw bad_input("a loan needs a time for its start");
    BookingRequest request = booking_asked(arguments, arguments.get("--to"), now);
    request.nodes = parse_nodes(arguments.get("HOSTLIST"));
    return {edits::Loan{std::move(request)}};
}

std::string one_node(const std::string& typed) {
    const NodeSet nodes = parse_nodes(typed);
    if (nodes.size() != 1) throw bad_input(quote(typed) + " is more than one node");
    return *nodes.begin();
}

edits::Edit read_replace(const Arguments& arguments, Time /*now*/) {
    return {edits::ReplaceNode{one_node(arguments.get("NODE")),
                               arguments.has("--with") ? one_node(arguments.get("--with")) : ""}};
}

edits::Edit read_update(const Arguments& arguments, Time now) {
    edits::Update update{parse_reservation_id(arguments.get("ID")),
                         {.lend = arguments.toggle("--lend"),
                          .reason = arguments.find("--reason"),
                          .flags = flags_asked(arguments)}};
    TermChanges& changes = update.changes;
    if (const auto start = arguments.find("--start")) changes.set_start(*start, now);
    if (const auto end = arguments.find("--end")) changes.set_end(*end, now);
    // An end alone may be that of the whole series.
    if (!changes.end_is_time_of_day && !changes.start)
        arguments.forbid_together("--end", "--until");
    if (const auto until = arguments.find("--until")) changes.until = parse_time(*until, now);
    if (const auto nodes = arguments.find("--nodes")) changes.nodes = parse_nodes(*nodes);
    return {std::move(update)};
}

edits::Edit read_release(const Arguments& arguments, Time now) {
    arguments.require_one_of("TEAM", "--id");
    arguments.require_with("--on", "--id");
    if (arguments.has("--id")) {
        for (const char* other : {"--all", "HOSTLIST"}) arguments.forbid_together("--id", other);
        edits::ReleaseReservation release{parse_reservation_id(arguments.get("--id"))};
        if (const auto day = arguments.find("--on")) release.occurrence = parse_time(*day, now);
        return {release};
    }
    arguments.require_one_of("HOSTLIST", "--all");
    edits::ReleaseNodes release{arguments.get("TEAM")};
    if (const auto list = arguments.find("HOSTLIST")) release.nodes = parse_nodes(*list);
    return {std::move(release)};
}

edits::Edit read_set_nodes(const Arguments& arguments, Time now) {
    arguments.forbid_together("HOSTLIST", "--none");
    edits::SetTeamNodes wanted{
        .team = arguments.get("TEAM"),
        .nodes = arguments.has("--none") ? NodeSet{} : NodeSet::parse(arguments.get("HOSTLIST")),
        .lend = arguments.toggle("--lend"),
        .reason = arguments.find("--reason")};
    if (wanted.nodes.empty() && !arguments.has("--none"))
        throw bad_input("the host list is empty", "To release all of a team's nodes, use DELETE.");
    if (const auto end = arguments.find("--end"))
        wanted.end = *end == "never" ? forever : parse_time(*end, now);
    return {std::move(wanted)};
}

Exit run_list(Session& session, const Arguments& arguments) {
    const visible::Data& data = session.data();
    lists::ReservationList::Filter filter;
    if (const auto team = arguments.find("TEAM")) filter.team = data.team_named(*team);
    if (const auto within = arguments.find("--ending-within")) {
        const Time length = parse_duration(*within);
        filter.ends_by = length == forever ? forever - 1 : data.now() + length;
        if (!data.is_from_database())
            throw failure(
                "cannot tell when reservations end: the database is out of reach from here");
    }
    const lists::ReservationList list(data, filter);
    session.show(list.table(arguments.has("--parsable2")), [&] { return list.json(); });
    if (session.is_for_people()) session.out.lines(list.footer());
    for (const auto& caveat : {data.caveat(), list.caveat()}) {
        if (caveat) session.out.warn(*caveat);
    }
    return Exit::done;
}

}  // namespace

Commands reservation_commands() {
    using enum Operand::Count;
    const Operand team{"TEAM", "An account, a group, or a team made with team set"};
    const Operand nodes{"HOSTLIST", "Nodes, such as 'gpu[1-2]'", optional};
    const Option reason{"--reason", "TEXT", "Why, for the history"};
    const Option no_lend{"--no-lend", "", "Keep scavengers and short jobs off these nodes"};
    const Option lend{"--lend", "", "Let them on again"};
    const Option keep_idle{"--keep-idle", "N", "Have short jobs leave N of its nodes empty"};
    const Option extra{"--extra", "",
                       "Only add these nodes: the team keeps all that it may use without them"};
    const Option no_extra{"--no-extra", "", "Keep the team to its nodes, as is usual"};
    const Option max_time{"--max-time", "DURATION",
                          "The longest time limit of a job on these nodes, or none", "none"};
    const Option running{"--running", "leave|requeue",
                         "What becomes of other teams' running jobs, at the start"};
    const Option start{"--start", "TIME", "When it starts (default: now)"};
    const Option length{"--time", "DURATION", "How long it lasts, such as 7-00:00:00"};
    const Option no_drain{"--no-drain", "", "Let any job start on the nodes until the start"};
    const Option drain{"--drain", "", "Empty the nodes for the start, as is usual"};
    const Option replace_down{"--replace-down", "", "Find a stand-in for a node that fails"};
    const Option no_replace_down{"--no-replace-down", "", "Find none, as is usual"};
    return {
        {.name = "reserve",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Give nodes to a team",
         .operands = {team, nodes},
         .options =
             {{start.names, start.value, start.help + "; with --count or --gpus, also earliest"},
              {"--end", "TIME", "When it ends (default: never)"},
              length,
              {"--repeat", "daily|weekdays|weekly",
               "Repeat it at the same times on the clock; or name days, as in mon,wed"},
              {"--until", "TIME", "With --repeat: the last day"},
              {"--from", "TEAM", "Take the nodes from this team; a pick chooses among its nodes"},
              extra,
              no_extra,
              max_time,
              no_lend,
              lend,
              keep_idle,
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
         .details =
             "Adds to what the team holds, all or nothing. From then on its jobs run only on its\n"
             "nodes, and nobody else's do. For a class or a rental, --extra takes nothing from "
             "it.\n"
             "A TIME is 2027-01-15T08:00, now+2days or ISO 8601.\n"
             "On a node that the team has, this sets the end too. To change one term, use update.",
         .examples = {"reserve vision 'gpu[1-2]' --time 21-0 --reason INC-2231",
                      "reserve speech gpu2 --from vision --running requeue",
                      "reserve vision --count 2 --gpu-type h100 --dry-run",
                      "reserve guests --gpus 4 --start earliest --time 2-0 --dry-run",
                      ("reserve guests cpu2 --start 10:00 --time 2:00:00 --repeat tue,thu --until "
                       "now+12weeks --extra --max-time 2:00:00")},
         .routes = {{"POST", "/reservations"}},
         .api_options = {"--revision", "--requeue-only"},
         .read_edit = read_reserve},
        {.name = "loan",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Lend a team's nodes to another for a while",
         .operands = {{"HOSTLIST", "Nodes that a team holds"}},
         .options = {{"--to", "TEAM", "The borrower"},
                     start,
                     {"--end", "TIME", "When it ends"},
                     length,
                     running,
                     no_drain,
                     reason},
         .details = "The borrower keeps all that it may use without them. They go back to the "
                    "lender when the\n"
                    "loan ends or is released.",
         .examples = {"loan cpu1 --to speech --time 2-0"},
         .routes = {{"POST", "/loans"}},
         .api_options = {"--requeue-only"},
         .read_edit = read_loan},
        {.name = "replace",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Swap a reserved node for another, for good",
         .operands = {{"NODE", "One that has failed, is leaving or was renamed"}},
         .options = {{"--with", "NODE",
                      "The other (default: its stand-in, else an unreserved one like it)"},
                     running,
                     reason},
         .details = "Every reservation of the node keeps its number, times and terms.",
         .examples = {"replace cpu1 --with cpu2 --dry-run"},
         .routes = {{"POST", "/nodes/*/replace", "NODE"}},
         .api_options = {"--requeue-only"},
         .read_edit = read_replace},
        {.name = "update",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Change a reservation's times, nodes or terms",
         .operands = {{"ID", "Its number, from list"}},
         .options = {{"--start", "TIME", "When it starts"},
                     {"--end", "TIME", "When it ends; or +DURATION, -DURATION or never", "never"},
                     {"--until", "TIME", "The last start of a series"},
                     {"--nodes", "HOSTLIST", "All of its nodes; one that joins gets its times"},
                     extra,
                     no_extra,
                     max_time,
                     no_lend,
                     lend,
                     keep_idle,
                     running,
                     no_drain,
                     drain,
                     replace_down,
                     no_replace_down,
                     {"--reason", "TEXT", "Why, for list and the history"}},
         .details = "What is not given stays as it is. On a series, --start 07:30 and --end 09:00 "
                    "move or\n"
                    "stretch every occurrence that is to come.",
         .examples = {"update 1 --end +7-0", "update 1 --no-lend --reason deadline"},
         .routes = {{"PATCH", "/reservations/*", "ID"}},
         .api_options = {"--revision", "--requeue-only"},
         .read_edit = read_update},
        {.name = "release",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Take nodes back from a team",
         .operands = {{team.name, team.help, optional}, nodes},
         .options = {{"--all", "", "All of the team's nodes"},
                     {"--id", "ID", "One whole reservation or series, in place of TEAM"},
                     {"-y,--yes", "", "With --all: do not ask a lead at a terminal first"},
                     {"--on", "DATE", "With --id: only the occurrence of that day"},
                     reason},
         .details = "Also cancels the team's future reservations of the nodes. No job is stopped "
                    "or cancelled.",
         .examples = {"release vision gpu2", "release vision --all", "release --id 1"},
         .routes = {{"DELETE", "/reservations/*", "--id"},
                    {"DELETE", "/teams/*/nodes", "TEAM", "--all"}},
         .api_options = {"--revision"},
         .read_edit = read_release},
        {.name = "set nodes",
         .kind = Command::Kind::write,
         .runs = Command::Runs::in_api,
         .summary = "Replace the nodes that a team holds now",
         .operands = {team, nodes},
         .options = {{"--end", "TIME", "When they end", "never"},
                     {"--none", "", "No nodes, in place of HOSTLIST"},
                     no_lend,
                     lend,
                     running,
                     reason},
         .routes = {{"PUT", "/teams/*/nodes", "TEAM"}},
         .api_options = {"--revision", "--requeue-only"},
         .read_edit = read_set_nodes},
        {.name = "list",
         .kind = Command::Kind::read,
         .runs = Command::Runs::served,
         .summary = "Show the reservations, and the policy for unreserved nodes",
         .operands = {{"TEAM", "Only this team's", optional}},
         .options = {{"--ending-within", "DURATION", "Only those that end within this time"}},
         .examples = {"list", "list vision --json", "list --ending-within 7-0"},
         .run = run_list},
    };
}

}  // namespace reserve::cli
