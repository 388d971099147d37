#include <fmt/format.h>

#include "base/choice.hpp"
#include "lists/node_list.hpp"
#include "model/weights.hpp"
#include "output/json.hpp"
#include "session.hpp"
#include "site/catalog.hpp"

namespace reserve::cli {
namespace {

Exit run_nodes(Session& session, const Arguments& arguments) {
    Site& site = session.site();
    lists::NodeQuery query{.free_only = arguments.has("--free")};
    if (const auto list = arguments.find("HOSTLIST")) query.nodes = parse_nodes(*list);
    query.fill_order = choose(arguments.find("--sort").value_or("name"), {"name", "weight"},
                              "value for --sort") == 1;
    const KnownState& known = session.known();
    if (const auto team = arguments.find("--team")) query.team = known.team(site, *team);

    const lists::NodeList list(site, known, query);
    const bool long_form = arguments.has("--long");
    session.show(session.wants_json() ? output::Table{}
                                      : list.table(long_form || query.fill_order, long_form,
                                                   arguments.has("--parsable2")),
                 [&] { return list.json(); });
    if (known.source == KnownState::Source::nowhere || long_form || query.fill_order) {
        if (const auto caveat = known.caveat()) session.out.warn(*caveat);
    }
    if (const auto caveat = list.caveat()) session.out.warn(*caveat);
    if (const auto caveat = list.site_reservations().caveat()) session.out.warn(*caveat);
    return Exit::done;
}

Exit run_weight(Session& session, const Arguments& arguments) {
    arguments.require_one_of("WEIGHT", "--clear");
    const NodeSet nodes = parse_nodes(arguments.get("HOSTLIST"));
    std::optional<std::uint32_t> weight;
    if (const auto typed = arguments.find("WEIGHT")) weight = parse_weight(*typed);
    return session.write({edits::SetWeight{nodes, weight}});
}

Names features_named(const Arguments& arguments) {
    Names features = split(join(arguments.all("NAME")));
    if (features.empty()) throw bad_input("no feature is named");
    return features;
}

Exit run_feature_add(Session& session, const Arguments& arguments) {
    return session.write(
        {edits::AddFeatures{parse_nodes(arguments.get("HOSTLIST")), features_named(arguments)}});
}

Exit run_feature_remove(Session& session, const Arguments& arguments) {
    return session.write(
        {edits::RemoveFeatures{parse_nodes(arguments.get("HOSTLIST")), features_named(arguments)}});
}

Exit run_retire(Session& session, const Arguments& arguments) {
    return session.write(
        {edits::Retire{parse_nodes(arguments.get("HOSTLIST")), !arguments.has("--undo")}});
}

}  // namespace

Commands node_commands() {
    using enum Operand::Count;
    const Operand nodes{"HOSTLIST", "Nodes, such as 'gpu[1-2]'"};
    const Operand features{"NAME", "Features", many};
    return {
        {"nodes",
         Command::Kind::read,
         "Show each node's rack, GPUs, state, weight and holder",
         {{"HOSTLIST", "Only these nodes", optional}},
         {{"--team", "TEAM", "Only this team's nodes"},
          {"--free", "", "Only nodes with a free GPU or, if they have no GPUs, a free CPU"},
          {"--sort", "name|weight", "weight is the order in which Slurm fills them"},
          {"-l,--long", "", "Add each weight's source, and the features"}},
         "Free means that a job could get it: GPUs that are drained, down, busy with shards "
         "or in one of Slurm's own reservations are not.",
         {"nodes --free", "nodes --team vision", "nodes --sort weight"},
         run_nodes},
        {"weight",
         Command::Kind::write,
         "Set the order in which Slurm fills nodes: lower goes first",
         {nodes, {"WEIGHT", fmt::format("From 0 to {}", max_weight), optional}},
         {{"--clear", "", "Return to the automatic or slurm.conf weight"}},
         "Lower goes first, the opposite of PBS's priority. The weight is in force at once, with "
         "no\n"
         "restart, and sync --watch puts it back after a reconfigure or restart.",
         {"weight 'cpu[1-2]' 10", "weight 'cpu[1-2]' --clear"},
         run_weight},
        {"feature add",
         Command::Kind::write,
         "Give nodes features that outlast a reconfigure",
         {nodes, features},
         {},
         "",
         {"feature add 'cpu[1-2]' fast ssd"},
         run_feature_add},
        {"feature remove",
         Command::Kind::write,
         "Take features off again",
         {nodes, features},
         {},
         "",
         {"feature remove cpu2 ssd"},
         run_feature_remove},
        {"retire",
         Command::Kind::write,
         "Stop naming nodes that are about to leave slurm.conf",
         {nodes},
         {{"--undo", "", "Name them again"}},
         "Drain the nodes, retire them, then remove them. From Slurm 23.02, nobody can edit a "
         "queued\n"
         "job whose excluded nodes include one that is gone.",
         {"retire gpu4", "retire gpu4 --undo"},
         run_retire},
    };
}

}  // namespace reserve::cli
