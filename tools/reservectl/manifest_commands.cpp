#include "base/choice.hpp"
#include "config/manifest_writer.hpp"
#include "ops/show/node_lines.hpp"
#include "session.hpp"

namespace reserve::cli {
namespace {

Exit run_apply(Session& session, const Arguments& arguments) {
    if (!arguments.has("--file")) {
        throw bad_input("name the manifest with -f FILE", "-f - reads standard input.");
    }
    return session.write({edits::Apply{read_manifest(arguments.get("--file")),
                                       {arguments.has("--prune"), arguments.has("--adopt")}}});
}

Exit run_export(Session& session, const Arguments& arguments) {
    const auto format = arguments.find("--format").value_or("yaml");
    Site& site = session.site();
    if (choose(format, {"yaml", "slurm.conf"}, "format") == 1) {
        print_text(node_lines(site));
    } else {
        const State state = site.open_store(Connection::Use::read).state();
        print_text(write_manifest(manifest_of(state, site.now())));
    }
    return Exit::done;
}

}  // namespace

Commands manifest_commands() {
    return {
        {"apply",
         Command::Kind::write,
         "Make teams, reservations, weights and features match a manifest",
         {},
         {{"-f,--file", "FILE", "The manifest; - is standard input"},
          {"--prune", "", "Also remove what the manifest leaves out"},
          {"--adopt", "", "Let an imported manifest take over teams of the same name"},
          {"--reason", "TEXT", "Why, for the history"}},
         "All of it is one change, or nothing changes. A manifest with a source, as the imports\n"
         "print, touches only what came from that source.",
         {"apply -f site.yaml --prune --dry-run", "apply -f - --prune < site.yaml"},
         run_apply},
        {"export",
         Command::Kind::other,
         "Print the database as a manifest, or as NodeName lines",
         {},
         {{"--format", "yaml|slurm.conf", "yaml unless given"}},
         "Applying the manifest changes nothing. The NodeName lines carry the weights and\n"
         "features, and replace those in slurm.conf.",
         {"export > site.yaml", "export --format slurm.conf"},
         run_export},
    };
}

}  // namespace reserve::cli
