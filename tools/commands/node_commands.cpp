#include <fmt/format.h>

#include "base/choice.hpp"
#include "lists/node_list.hpp"
#include "model/weights.hpp"
#include "output/json.hpp"
#include "session.hpp"
#include "site/catalog.hpp"
#include "why/why.hpp"

namespace reserve::cli {
namespace {

/// With only a start, that moment.
std::optional<Window> window_asked(const Arguments& arguments, Time now) {
    arguments.forbid_together("--end", "--time");
    BookingRequest request;
    if (const auto start = arguments.find("--start")) request.start = parse_time(*start, now);
    if (const auto end = arguments.find("--end")) {
        request.end = parse_time(*end, is_time_of_day(*end) ? request.start.value_or(now) : now);
    } else if (const auto length = arguments.find("--time")) {
        request.duration = parse_duration(*length);
    } else if (request.start) {
        if (*request.start < now)
            throw bad_input(
                fmt::format("the start, {}, is in the past", format_local(*request.start)));
        request.duration = 1;
    } else {
        return std::nullopt;
    }
    return requested_window(request, now);
}

Exit run_nodes(Session& session, const Arguments& arguments) {
    lists::NodeQuery query{.free_only = arguments.has("--free")};
    if (const auto list = arguments.find("HOSTLIST")) query.nodes = parse_nodes(*list);
    query.fill_order = choose(arguments.find("--sort").value_or("name"), {"name", "weight"},
                              "value for --sort") == 1;
    const visible::Data& data = session.data();
    if (const auto team = arguments.find("--team")) query.team = data.team_named(*team);
    query.window = window_asked(arguments, data.now());

    const lists::NodeList list(data, query);
    const bool long_form = arguments.has("--long");
    session.show(session.wants_json() ? output::Table{}
                                      : list.table(long_form || query.fill_order, long_form,
                                                   arguments.has("--parsable2")),
                 [&] { return list.json(); });
    if (!data.knows_holders() || long_form || query.fill_order) {
        if (const auto caveat = data.caveat()) session.out.warn(*caveat);
    }
    if (const auto caveat = list.caveat()) session.out.warn(*caveat);
    if (const auto caveat = list.site_reservations().caveat()) session.out.warn(*caveat);
    return Exit::done;
}

edits::Edit read_weight(const Arguments& arguments, Time /*now*/) {
    arguments.require_one_of("WEIGHT", "--clear");
    edits::SetWeight change{parse_nodes(arguments.get("HOSTLIST"))};
    if (const auto typed = arguments.find("WEIGHT")) change.weight = parse_weight(*typed);
    return {std::move(change)};
}

template <class Action>
edits::Edit read_features(const Arguments& arguments, Time /*now*/) {
    Action change{parse_nodes(arguments.get("HOSTLIST")), split(join(arguments.all("NAME")))};
    if (change.features.empty()) throw bad_input("no feature is named");
    return {std::move(change)};
}

edits::Edit read_retire(const Arguments& arguments, Time /*now*/) {
    return {edits::Retire{parse_nodes(arguments.get("HOSTLIST")), !arguments.has("--undo")}};
}

Exit run_why(Session& session, const Arguments& arguments) {
    arguments.require_one_of("JOBID", "--user");
    const visible::Data& data = session.data();
    const why::Answer answer = arguments.has("JOBID") ? data.explain_job(arguments.get("JOBID"))
                                                      : data.explain_user(arguments.get("--user"));
    if (session.is_for_people()) {
        session.out.lines(answer.lines());
        return Exit::done;
    }
    session.show(answer.table(), [&] { return answer.json(); });
    for (const auto& caveat : answer.caveats) session.out.warn(caveat);
    return Exit::done;
}

}  // namespace

Commands node_commands() {
    using enum Operand::Count;
    const Operand nodes{"HOSTLIST", "Nodes, such as 'gpu[1-2]'"};
    const Operand features{"NAME", "Features", many};
    return {
        {.name = "nodes",
         .kind = Command::Kind::read,
         .runs = Command::Runs::served,
         .summary = "Show each node's rack, GPUs, state, weight and holder",
         .operands = {{"HOSTLIST", "Only these nodes", optional}},
         .options = {{"--team", "TEAM", "Only this team's nodes"},
                     {"--free", "",
                      "Only nodes with a free GPU or, if they have no GPUs, a free CPU"},
                     {"--start", "TIME", "Show who holds them then; free is what nobody does"},
                     {"--end", "TIME", "The same for all of the time until then"},
                     {"--time", "DURATION", "The same for so long"},
                     {"--sort", "name|weight", "weight is the order in which Slurm fills them"},
                     {"-l,--long", "", "Add each weight's source, and the features"}},
         .details = "Free means that a job could get it: GPUs that are drained, down, busy with "
                    "shards or in one of Slurm's own reservations are not.",
         .examples = {"nodes --free", "nodes --free --start now+4weeks --time 2-0",
                      "nodes --team vision", "nodes --sort weight"},
         .run = run_nodes},
        {.name = "weight",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Set the order in which Slurm fills nodes: lower goes first",
         .operands = {nodes, {"WEIGHT", fmt::format("From 0 to {}", max_weight), optional}},
         .options = {{"--clear", "", "Return to the automatic or slurm.conf weight"}},
         .details = "Lower goes first, the opposite of PBS's priority. The weight is in force at "
                    "once, with no\n"
                    "restart, and sync --watch puts it back after a reconfigure or restart.",
         .examples = {"weight 'cpu[1-2]' 10", "weight 'cpu[1-2]' --clear"},
         .read_edit = read_weight},
        {.name = "feature add",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Give nodes features that outlast a reconfigure",
         .operands = {nodes, features},
         .examples = {"feature add 'cpu[1-2]' fast ssd"},
         .read_edit = read_features<edits::AddFeatures>},
        {.name = "feature remove",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Take features off again",
         .operands = {nodes, features},
         .examples = {"feature remove cpu2 ssd"},
         .read_edit = read_features<edits::RemoveFeatures>},
        {.name = "retire",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Stop naming nodes that are about to leave slurm.conf",
         .operands = {nodes},
         .options = {{"--undo", "", "Name them again"}},
         .details = "Drain the nodes, retire them, then remove them. From Slurm 23.02, nobody can "
                    "edit a queued\n"
                    "job whose excluded nodes include one that is gone.",
         .examples = {"retire gpu4", "retire gpu4 --undo"},
         .read_edit = read_retire},
        {.name = "why",
         .kind = Command::Kind::read,
         .runs = Command::Runs::served,
         .summary = "Say where a job or a user may run, and why a job waits",
         .operands = {{"JOBID", "Such as 812, 812_3 or 812+1", Operand::Count::optional}},
         .options = {{"-u,--user", "USER",
                      "Where this user's jobs may run, and why the queued ones wait"}},
         .details = "It looks only at the job's partitions. It names the reservation of Slurm's or "
                    "the QOS or association limit that the job waits for, and another of the "
                    "user's teams that fits.",
         .examples = {"why 812", "why --user alice"},
         .run = run_why},
    };
}

}  // namespace reserve::cli
