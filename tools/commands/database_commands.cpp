#include <fmt/format.h>

#include "check/setup.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "output/json.hpp"
#include "session.hpp"
#include "write/restore.hpp"

namespace reserve::cli {
namespace {

Exit run_setup(Session& session, const Arguments& /*arguments*/) {
    Site& site = session.site();
    const check::SetupResult result =
        check::set_up(site, session.dry_run(), libslurm::built_for_release());
    if (session.wants_json()) {
        session.print_json({{"changed", result.created || result.migrated},
                            {"change", output::Json()},
                            {"database", site.policy().database},
                            {"lines", result.lines}});
        return Exit::done;
    }
    // The output can be pasted into slurm.conf, so everything that is not a setting is a comment.
    session.out.line(fmt::format("# {} {}, for user {}.",
                                 !result.created     ? "Kept"
                                 : session.dry_run() ? "Would create"
                                                     : "Created",
                                 site.policy().database, site.name_of(site.slurm_user().uid)));
    session.out.lines(result.lines);
    return Exit::done;
}

Exit run_backup(Session& session, const Arguments& arguments) {
    session.site().require_administrator();
    const std::string &database = session.site().policy().database, &file = arguments.get("FILE");
    store::back_up_database(database, file);
    if (session.wants_json()) {
        session.print_json({{"database", database}, {"backup", file}});
    } else {
        session.out.line(fmt::format("Copied {} to {}.", database, file));
    }
    return Exit::done;
}

Exit run_restore(Session& session, const Arguments& arguments) {
    return session.report(write::restore(session.site(), arguments.get("FILE"), session.actor(),
                                         session.write_options()));
}

}  // namespace

Commands database_commands() {
    return {
        {.name = "setup",
         .kind = Command::Kind::write,
         .summary = "Create the database, and print the lines for slurm.conf",
         .details = "It edits no Slurm file, needs no running slurmctld, and is safe to repeat.",
         .examples = {"setup"},
         .run = run_setup},
        {.name = "backup",
         .kind = Command::Kind::other,
         .summary = "Copy the database, while it is in use",
         .operands = {{"FILE", "Where to put the copy"}},
         .options = {{"--json", "", "Print JSON"}},
         .examples = {"backup /var/backups/reserve.db"},
         .run = run_backup},
        {.name = "restore",
         .kind = Command::Kind::write,
         .summary = "Return to a backup",
         .operands = {{"FILE", "A file that backup wrote"}},
         .details = "If the database is sound, this is a change like any other, and can be undone. "
                    "If it is\n"
                    "broken, gone or another one, the backup takes its place and the old file is "
                    "kept beside it.",
         .examples = {"restore /var/backups/reserve.db --dry-run"},
         .run = run_restore},
    };
}

}  // namespace reserve::cli
