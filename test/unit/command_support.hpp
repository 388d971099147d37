#pragma once

#include "commands/session.hpp"
#include "output/json.hpp"
#include "unit/roles_support.hpp"

namespace reserve::sim {

/// What a command has printed.
struct Printed : output::Printer {
    int exit = 0;
    std::string out, errors;

    void put(output::Printout printout) override {
        using enum output::Printout::Kind;
        (printout.kind == text || printout.kind == change ? out : errors) +=
            printout.text + (printout.kind == text ? "" : "\n");
    }
};

struct CommandOptions {
    std::string user = "root";
    Names more_words;  ///< for words with spaces in them
    std::string file;  ///< the text of --file
};

/// Runs a command line on the simulated cluster, as reserve-web does for a user.
inline Printed reservectl(World& world, const std::string& line,
                          const CommandOptions& options = {}) {
    Printed printed;
    Names words = split(line, " ");
    words.insert(words.end(), options.more_words.begin(), options.more_words.end());
    std::optional<cli::Invocation> invocation;
    try {
        invocation = cli::parse_command_line(words, printed);
    } catch (const Error& error) {
        printed.exit = static_cast<int>(cli::report_error(printed, error, false));
    }
    if (!invocation) return printed;
    const bool is_root = options.user == "root";
    const write::Actor actor = is_root ? write::Actor{"root", "", 0} : by_munge(options.user);
    world.run([&](Site& site) {
        if (!is_root) site.answer(write::limited_viewer(site, actor, world.store().state()));
        cli::Session::Served served{
            .site = site, .is_for_administrator = is_root, .file = options.file};
        printed.exit = static_cast<int>(cli::Session(*invocation, actor, printed, &served).run());
    });
    return printed;
}

/// The simulated cluster with GPUs: n[5-6] have four h100 each in rack-1, and n[7-8] four a100 each
/// in rack-2.
struct CommandLine {
    World world;

    CommandLine() {
        for (Node& node : world.slurm.nodes.visible) {
            if (node.name < "n5") continue;
            node.traits.gpus = {{node.name < "n7" ? "h100" : "a100", 4}};
            node.traits.features = node.active_features = {node.name < "n7" ? "rack-1" : "rack-2"};
            node.gpus_free = 4;
        }
        world.sync();
    }

    /// Standard output, of a command that has to succeed.
    std::string run(const std::string& line, const CommandOptions& options = {}) {
        const Printed printed = reservectl(world, line, options);
        INFO(line + "\n" + printed.errors);
        REQUIRE(printed.exit == 0);
        return printed.out;
    }
    output::Json json(const std::string& line, const CommandOptions& options = {}) {
        return output::Json::parse(run(line + " --json", options));
    }
    /// "exit 2: ", and standard error.
    std::string refusal(const std::string& line, const CommandOptions& options = {}) {
        const Printed printed = reservectl(world, line, options);
        CHECK(printed.out.empty());
        return "exit " + std::to_string(printed.exit) + ": " + printed.errors;
    }
    /// These fields of each reservation that `list` has, as one line of JSON.
    std::string listed(const Names& fields) {
        output::Json::array_t values;
        const output::Json list = json("list");
        for (const auto& reservation : list.at("reservations")) {
            for (const auto& field : fields) values.push_back(reservation.at(field));
        }
        return output::to_text(values, false);
    }
};

}  // namespace reserve::sim
