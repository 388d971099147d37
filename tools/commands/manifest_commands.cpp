#include "base/choice.hpp"
#include "base/text_file.hpp"
#include "config/manifest_writer.hpp"
#include "imports/site_imports.hpp"
#include "lists/node_list.hpp"
#include "session.hpp"

namespace reserve::cli {
namespace {

Exit run_apply(Session& session, const Arguments& arguments) {
    if (!arguments.has("--file")) {
        throw bad_input("name the manifest with -f FILE", "-f - reads standard input.");
    }
    const std::string& path = arguments.get("--file");
    const Session::Served* served = session.served();
    config::Manifest manifest = served != nullptr
                                    ? config::parse_manifest(served->file, input_name(path))
                                    : config::read_manifest(path);
    const edits::ApplyOptions options{arguments.has("--prune"), arguments.has("--adopt")};
    return session.write({edits::Apply{std::move(manifest), options}, arguments.find("--reason")});
}

State stored_state(const Site& site) try {
    return site.open_store(store::Connection::Use::read).state();
} catch (const Error& error) {
    throw out_of_reach(site, error);
}

Exit run_export(Session& session, const Arguments& arguments) {
    const auto format = arguments.find("--format").value_or("yaml");
    // Not session.data(): a part of the database, applied with --prune, would remove the rest.
    const Site& site = session.site();
    if (choose(format, {"yaml", "slurm.conf"}, "format") == 1) {
        session.out.text(lists::node_lines(site));
    } else {
        const State state = stored_state(site);
        session.out.text(config::write_manifest(config::manifest_of(state, site.now())));
    }
    return Exit::done;
}

Exit print_import(Session& session, const imports::Import& import) {
    session.out.text(config::write_manifest(import.manifest));
    if (import.usable_nodes) session.out.aside(import.usable_nodes->lines(session.site().now()));
    for (const auto& warning : import.warnings) session.out.warn(warning);
    return Exit::done;
}

imports::ImportChoices choices_in(const Arguments& arguments) {
    const auto names = [&](const std::string& option) {
        return arguments.has(option) ? split(join(arguments.all(option))) : Names{};
    };
    return {names("--skip"), names("--owner")};
}

Exit run_import_partitions(Session& session, const Arguments& arguments) {
    return print_import(
        session, imports::import_site_partitions(session.site(), arguments.find("SLURM_CONF"),
                                                 choices_in(arguments)));
}

Exit run_import_reservations(Session& session, const Arguments& arguments) {
    return print_import(
        session, imports::import_site_reservations(session.site(), choices_in(arguments).skipped));
}

Exit run_import_coldfront(Session& session, const Arguments& arguments) {
    return print_import(session, imports::import_site_coldfront(
                                     session.site(), arguments.get("DUMP"),
                                     arguments.find("--cluster"), choices_in(arguments)));
}

}  // namespace

Commands manifest_commands() {
    const Option skip_partitions{"--skip", "LIST", "Partitions that own nothing"};
    const Option owners{"--owner", "LIST",
                        "Partitions that own their nodes, whatever overlaps them"};
    return {
        {.name = "apply",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Make teams, reservations, weights and features match a manifest",
         .options = {{"-f,--file", "FILE", "The manifest; - is standard input"},
                     {"--prune", "", "Also remove what the manifest leaves out"},
                     {"--adopt", "", "Let an imported manifest take over teams of the same name"},
                     {"--reason", "TEXT", "Why, for the history"}},
         .details = "All of it is one change, or nothing changes. A manifest with a source, as the "
                    "imports\n"
                    "print, touches only what came from that source.",
         .examples = {"apply -f site.yaml --prune --dry-run", "apply -f - --prune < site.yaml"},
         .run = run_apply},
        {.name = "export",
         .kind = Command::Kind::other,
         .runs = Command::Runs::served,
         .summary = "Print the database as a manifest, or as NodeName lines",
         .options = {{"--format", "yaml|slurm.conf", "yaml unless given"}},
         .details =
             "Applying the manifest changes nothing. The NodeName lines carry the weights and\n"
             "features, and replace those in slurm.conf.",
         .examples = {"export > site.yaml", "export --format slurm.conf"},
         .run = run_export},
        {.name = "import partitions",
         .kind = Command::Kind::other,
         .summary = "Print a manifest with a team for each owner's partition",
         .operands = {{"SLURM_CONF",
                       "slurm.conf or scontrol show partition, in place of the live cluster",
                       Operand::Count::optional}},
         .options = {skip_partitions, owners},
         .details = "A partition that only some may use becomes a team with overflow, unless it "
                    "lies over\n"
                    "other partitions' nodes. Who can reach how many nodes, before and after, goes "
                    "to standard\n"
                    "error. Nothing changes until you apply it.",
         .examples = {"import partitions > condos.yaml",
                      "import partitions old/slurm.conf --skip admin"},
         .run = run_import_partitions},
        {.name = "import reservations",
         .kind = Command::Kind::other,
         .summary = "Print a manifest with a team for each of Slurm's own reservations",
         .options = {{"--skip", "LIST", "Reservations to leave out"}},
         .details = "Maintenance is left out. Nothing changes until you apply it.",
         .examples = {"import reservations > reservations.yaml"},
         .run = run_import_reservations},
        {.name = "import coldfront",
         .kind = Command::Kind::other,
         .summary = "Print a manifest of ColdFront's allocations",
         .operands = {{"DUMP", "From coldfront slurm_dump or sacctmgr dump; - is standard input"}},
         .options = {skip_partitions,
                     owners,
                     {"--cluster", "NAME", "The dump's cluster, if not this one's name"}},
         .details =
             "Each live partition becomes a team of the accounts that have a QOS which it allows.\n"
             "With apply --prune, expired allocations go, and teams made by hand stay as they are.",
         .examples = {"import coldfront hpc.cfg | reservectl apply -f - --prune"},
         .run = run_import_coldfront},
    };
}

}  // namespace reserve::cli
