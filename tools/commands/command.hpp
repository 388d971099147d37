#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/text.hpp"

/// Commands are data, so that parsing, help and completion all come from one description.
namespace reserve::cli {

class Session;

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
    std::string names;  ///< "--json" or "-n,--noheader"; Arguments knows it by the last
    std::string value;  ///< what help calls its value; empty for a flag
    std::string help;
};

/// What was typed, by operand or long option name.
struct Arguments {
    std::map<std::string, Names, std::less<>> values;

    bool has(std::string_view name) const { return values.contains(name); }
    const Names& all(const std::string& name) const { return values.at(name); }
    const std::string& get(const std::string& name) const { return all(name).back(); }
    std::optional<std::string> find(const std::string& name) const {
        return has(name) ? std::optional(get(name)) : std::nullopt;
    }

    /// These throw bad_input.
    void require_one_of(std::string_view first, std::string_view second) const;
    void forbid_together(std::string_view first, std::string_view second) const;
};

struct Command {
    enum class Kind {
        read,   ///< takes --json, --noheader and --parsable2
        write,  ///< takes --json and --dry-run, and changes something
        other,
    };

    std::string name;  ///< one word or two
    Kind kind;
    std::string summary;
    std::vector<Operand> operands;
    std::vector<Option> options;
    std::string details;
    Names examples;  ///< without the program's name
    Exit (*run)(Session&, const Arguments&);

    /// Whether reserve-web runs it for others. The rest work on this machine's files or daemons.
    bool is_served() const;
};

using Commands = std::vector<Command>;

/// In the order of --help, each with the options that its kind brings.
const Commands& all_commands();

// A file each.
Commands reservation_commands();
Commands node_commands();
Commands why_commands();
Commands team_commands();
Commands sync_commands();
Commands database_commands();
Commands manifest_commands();
Commands import_commands();
Commands history_commands();

}  // namespace reserve::cli
