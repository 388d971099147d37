#pragma once

#include <map>
#include <optional>
#include <vector>

#include "edits/edit.hpp"

/// The table of commands. The command line, --help, the man page, shell completion, the API's
/// writes and the line in the history are all made from it, so a new option is one row.
namespace reserve::cli {

class Session;

/// The values are reservectl's exit codes.
enum class Exit {
    done,
    failed,
    bad_usage,
    conflict,
    not_permitted,
    out_of_step,
    problem_found,
    outcome_unknown
};

/// A positional argument, such as TEAM.
struct Operand {
    enum class Count { one, optional, many };

    std::string name, help;
    Count count = Count::one;
};

struct Option {
    std::string names;  ///< "--json" or "-n,--noheader"
    /// What the help calls its value. That also gives its type in the API: a boolean if this is
    /// empty or starts with "yes|no", a number if it is "N", and else a string.
    std::string value;
    std::string help;
    std::string if_null;  ///< the value that a JSON null stands for; without one, null is absence

    /// The last of its names, by which Arguments knows it.
    std::string name() const { return split(names).back(); }
};

/// What the API calls an operand or option: "gpu_type" for --gpu-type, and "nodes" for HOSTLIST.
/// --lend and --no-lend are both the boolean "lend".
std::string field_name(std::string_view argument);

/// What a command was given, on a command line or in a request to the API. Either way the keys are
/// the names in the table, such as "TEAM" and "--gpu-type". The methods throw bad_input.
struct Arguments {
    std::map<std::string, Names, std::less<>> values;
    bool from_api = false;

    bool has(std::string_view name) const { return values.contains(name); }
    const Names& all(const std::string& name) const;
    const std::string& get(const std::string& name) const { return all(name).back(); }
    std::optional<std::string> find(const std::string& name) const {
        return has(name) ? std::optional(get(name)) : std::nullopt;
    }
    /// For "--lend": true if that is given, false if --no-lend is, and else nothing.
    std::optional<bool> toggle(const std::string& name) const;

    /// The name as the caller would write it, for error messages.
    std::string spelled(std::string_view name) const {
        return from_api ? field_name(name) : std::string(name);
    }
    void require_one_of(std::string_view first, std::string_view second) const;
    void forbid_together(std::string_view first, std::string_view second) const;
    void require_with(std::string_view given, std::string_view needed) const;
};

/// A way to ask the API for a command.
struct Route {
    std::string method, path;  ///< the path is under /api/v1
    std::string in_path;       ///< the argument that the * in the path stands for
    std::string implied;       ///< a flag that the route sets
};

struct Command {
    enum class Kind {
        read,   ///< takes --json, --noheader and --parsable2
        write,  ///< takes --json and --dry-run, and changes something
        other,
    };
    enum class Runs {
        locally,  ///< only in reservectl, since it works on that machine's files or daemons
        served,   ///< also in reserve-web, for a reservectl that cannot open the database
        in_api,   ///< only by its routes; it has no command line
    };

    std::string name;  ///< one word or two
    Kind kind;
    Runs runs = Runs::locally;
    std::string summary;
    std::vector<Operand> operands;
    std::vector<Option> options;
    std::string details;
    Names examples;  ///< without the program's name

    std::vector<Route> routes;
    Names api_options;  ///< options with a string value that only the routes take

    // A command has one of these two. One that has routes has the first.
    edits::Edit (*read_edit)(const Arguments&, Time now) = nullptr;
    Exit (*run)(Session&, const Arguments&) = nullptr;
};

using Commands = std::vector<Command>;

/// In the order of --help, each with the options that its kind brings.
const Commands& all_commands();
/// The same without those that only the API has.
const Commands& command_line_commands();

/// A command with its arguments.
struct Invocation {
    const Command* command = nullptr;
    std::string line;  ///< for the history: its words, quoted as a shell would need them
    Arguments arguments;

    bool writes() const { return command->kind == Command::Kind::write; }
    bool is_dry_run() const { return arguments.has("--dry-run"); }
    /// What a command with `read_edit` asks for, with the options that all edits share.
    edits::Edit edit(Time now) const;
};

/// Whether --running asks for other teams' jobs to be requeued.
bool asks_for_requeue(const Arguments& arguments);

/// The words on one line, each quoted if a shell would need that.
std::string shell_line(const Names& words);

// The parts of the table, in a file each.
Commands reservation_commands();
Commands node_commands();
Commands team_commands();
Commands sync_commands();
Commands manifest_commands();
Commands history_commands();
Commands database_commands();

}  // namespace reserve::cli
