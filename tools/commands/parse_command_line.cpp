// The only file of this folder that includes CLI11, which is slow to compile.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "parse.hpp"

namespace reserve::cli {
namespace {

/// Lists the commands whose names start with `group`.
void print_overview(const std::string& group, output::Printer& out) {
    out.text("Give teams their own Slurm nodes.\n\nUsage: reservectl COMMAND [OPTIONS]\n\n");
    for (const Command& command : command_line_commands()) {
        if (command.name.starts_with(group))
            out.line(fmt::format("  {:<21}{}", command.name, command.summary));
    }
    out.text(
        "\nExamples:\n  reservectl reserve vision 'gpu[1-2]'\n  reservectl nodes --free\n"
        "  reservectl why 812\n\nFor one command: reservectl COMMAND --help\n");
}

/// Takes the command's name out of the words. Null if they only ask for the overview.
const Command* take_command(Names& words, bool wants_help, output::Printer& out) {
    std::string name;
    for (;;) {
        const std::string group = name.empty() ? "" : name + " ";
        Names choices;
        for (const Command& command : command_line_commands()) {
            if (command.name == name) return &command;
            if (!command.name.starts_with(group)) continue;
            choices.push_back(split(command.name.substr(group.size()), " ").front());
        }
        const auto word =
            std::ranges::find_if(words, [](const auto& each) { return !each.starts_with('-'); });
        if (word == words.end() && wants_help) {
            print_overview(group, out);
            return nullptr;
        }
        const std::string listing = fmt::format("See: reservectl {}--help", group);
        if (word == words.end()) {
            throw bad_input(
                name.empty() ? "no command given" : name + " needs one of: " + join(choices, ", "),
                listing);
        }
        if (!contains(choices, *word)) {
            const std::string guess = did_you_mean(*word, choices);
            throw bad_input("unknown command " + quote(group + *word),
                            guess.empty() ? listing : guess);
        }
        name = group + *word;
        words.erase(word);
    }
}

std::string footer_of(const Command& command) {
    std::string footer = command.details.empty() ? "" : command.details + "\n\n";
    footer += "Examples:";
    for (const auto& example : command.examples) footer += "\n  reservectl " + example;
    return footer;
}

using Declared = std::vector<std::pair<std::string, const CLI::Option*>>;

Declared declare(CLI::App& app, const Command& command) {
    Declared declared;
    for (const Operand& operand : command.operands) {
        auto* added = app.add_option(operand.name)->description(operand.help);
        added->required(operand.count != Operand::Count::optional);
        if (operand.count == Operand::Count::many) added->expected(1, -1)->allow_extra_args();
        declared.emplace_back(operand.name, added);
    }
    for (const Option& option : command.options) {
        auto* added = option.value.empty()
                          ? app.add_flag(option.names)->disable_flag_override()
                          : app.add_option(option.names)->type_name(option.value)->take_all();
        declared.emplace_back(option.name(), added->description(option.help));
    }
    return declared;
}

/// CLI11 would take the next word as the value of "--users=".
Names with_empty_values_apart(const Names& words) {
    Names result;
    for (const auto& word : words) {
        if (word.starts_with("--") && word.find('=') == word.size() - 1) {
            result.insert(result.end(), {word.substr(0, word.size() - 1), ""});
        } else {
            result.push_back(word);
        }
    }
    return result;
}

void refuse_leftovers(const Names& leftovers, const Declared& declared, const std::string& help) {
    for (const auto& word : leftovers) {
        if (word == "--") continue;
        if (!word.starts_with('-')) throw bad_input("unexpected argument " + quote(word), help);
        Names options;
        for (const auto& entry : declared) options.push_back(entry.first);
        const std::string guess = did_you_mean(word.substr(0, word.find('=')), options);
        throw bad_input("unknown option " + quote(word), guess.empty() ? help : guess);
    }
}

}  // namespace

std::optional<Invocation> parse_command_line(Names words, output::Printer& out) {
    std::string line = shell_line(words);
    if (words == Names{"--version"} || words == Names{"-V"}) {
        out.line(fmt::format("reservectl {} (Slurm {})", RESERVE_VERSION,
                             libslurm::built_for_release()));
        return std::nullopt;
    }
    if (!words.empty() && words.front() == "help") words.front() = "--help";
    const Command* command =
        take_command(words, contains(words, "--help") || contains(words, "-h"), out);
    if (command == nullptr) return std::nullopt;

    CLI::App app(command->summary, "reservectl " + command->name);
    app.allow_extras();
    const Declared declared = declare(app, *command);
    const std::string help = fmt::format("See: reservectl {} --help", command->name);
    words = with_empty_values_apart(words);
    std::ranges::reverse(words);
    try {
        app.parse(std::move(words));
    } catch (const CLI::CallForHelp&) {
        // Not as CLI11's footer: its newer releases would wrap an example in the middle.
        out.text(fmt::format("{}\n\n{}\n", trim(app.help()), footer_of(*command)));
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw bad_input(error.what(), help);
    }
    refuse_leftovers(app.remaining(), declared, help);

    Invocation invocation{command, std::move(line)};
    for (const auto& [name, option] : declared) {
        if (option->count() > 1 && option->get_expected_max() == 1) {
            throw bad_input(name + " is given more than once", help);
        }
        if (option->count() > 0) invocation.arguments.values[name] = option->results();
    }
    return invocation;
}

}  // namespace reserve::cli
