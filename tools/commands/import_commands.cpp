#include <fmt/core.h>

#include <algorithm>

#include "config/manifest_writer.hpp"
#include "ops/import/site_imports.hpp"
#include "session.hpp"

namespace reserve::cli {
namespace {

Exit print_import(Session& session, const Import& import) {
    session.out.text(write_manifest(import.manifest));
    for (const auto& warning : import.warnings) session.out.warn(warning);
    return Exit::done;
}

Names skipped_names(const Arguments& arguments) {
    return arguments.has("--skip") ? split(join(arguments.all("--skip"))) : Names{};
}

Exit run_import_partitions(Session& session, const Arguments& arguments) {
    return print_import(session,
                        import_site_partitions(session.site(), arguments.find("SLURM_CONF"),
                                               skipped_names(arguments)));
}

Exit run_import_reservations(Session& session, const Arguments& arguments) {
    return print_import(session,
                        import_site_reservations(session.site(), skipped_names(arguments)));
}

Exit run_import_coldfront(Session& session, const Arguments& arguments) {
    return print_import(
        session, import_site_coldfront(session.site(), arguments.get("DUMP"),
                                       arguments.find("--cluster"), skipped_names(arguments)));
}

}  // namespace

Commands import_commands() {
    const Option skip_partitions{"--skip", "LIST", "Partitions to leave out"};
    return {
        {"import partitions",
         Command::Kind::other,
         "Print a manifest with a team for each restricted partition",
         {{"SLURM_CONF", "A file to read in place of the live cluster", Operand::Count::optional}},
         {skip_partitions},
         "AllowAccounts, AllowGroups or AllowQOS make a partition a team with overflow. Nodes\n"
         "that two owners claim are reported and left out. Nothing changes until you apply it.",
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
         {skip_partitions, {"--cluster", "NAME", "The dump's cluster, if not this one's name"}},
         "Each live partition becomes a team of the accounts that have a QOS which it allows.\n"
         "With apply --prune, expired allocations go, and teams made by hand stay as they are.",
         {"import coldfront hpc.cfg | reservectl apply -f - --prune"},
         run_import_coldfront},
    };
}

}  // namespace reserve::cli
