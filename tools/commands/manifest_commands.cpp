#include "base/choice.hpp"
#include "base/text_file.hpp"
#include "config/manifest_writer.hpp"
#include "lists/node_lines.hpp"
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
    return session.write(
        {edits::Apply{std::move(manifest), {arguments.has("--prune"), arguments.has("--adopt")}}});
}

Exit run_export(Session& session, const Arguments& arguments) {
    const auto format = arguments.find("--format").value_or("yaml");
    Site& site = session.site();
    // A part of the database, applied with --prune, would remove the rest.
    if (site.viewer().is_limited) throw site.not_an_administrator();
    if (choose(format, {"yaml", "slurm.conf"}, "format") == 1) {
        session.out.text(lists::node_lines(site));
    } else {
        const State state = session.open_store().state();
        session.out.text(config::write_manifest(config::manifest_of(state, site.now())));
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
