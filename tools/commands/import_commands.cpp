#include <fmt/format.h>

#include <algorithm>

#include "config/manifest_writer.hpp"
#include "imports/site_imports.hpp"
#include "session.hpp"

namespace reserve::cli {
namespace {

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

Commands import_commands() {
    const Option skip_partitions{"--skip", "LIST", "Partitions that own nothing"};
    const Option owners{"--owner", "LIST",
                        "Partitions that own their nodes, whatever overlaps them"};
    return {
        {"import partitions",
         Command::Kind::other,
         "Print a manifest with a team for each owner's partition",
         {{"SLURM_CONF", "slurm.conf or scontrol show partition, in place of the live cluster",
           Operand::Count::optional}},
         {skip_partitions, owners},
         "A partition that only some may use becomes a team with overflow, unless it lies over\n"
         "other partitions' nodes. Who can reach how many nodes, before and after, goes to "
         "standard\n"
         "error. Nothing changes until you apply it.",
         {"import partitions > condos.yaml", "import partitions old/slurm.conf --skip admin"},
         run_import_partitions},
        {"import reservations",
         Command::Kind::other,
         "Print a manifest with a team for each of Slurm's own reservations",
         {},
         {{"--skip", "LIST", "Reservations to leave out"}},
         "Maintenance is left out. Nothing changes until you apply it.",
         {"import reservations > reservations.yaml"},
         run_import_reservations},
        {"import coldfront",
         Command::Kind::other,
         "Print a manifest of ColdFront's allocations",
         {{"DUMP", "From coldfront slurm_dump or sacctmgr dump; - is standard input"}},
         {skip_partitions,
          owners,
          {"--cluster", "NAME", "The dump's cluster, if not this one's name"}},
         "Each live partition becomes a team of the accounts that have a QOS which it allows.\n"
         "With apply --prune, expired allocations go, and teams made by hand stay as they are.",
         {"import coldfront hpc.cfg | reservectl apply -f - --prune"},
         run_import_coldfront},
    };
}

}  // namespace reserve::cli
