#include "command.hpp"

#include <fmt/format.h>

#include <fmt/format.h>
#include "base/zone.hpp"

#include <algorithm>

#include "base/assert.hpp"
#include "base/choice.hpp"

namespace reserve::cli {
namespace {

/// Someone who gives only a date may well mean to keep the nodes through that day.
Names remark_on_end(const std::string& text, Time now) try {
    if (text.find(':') != std::string::npos || text.starts_with("now") || text == "midnight")
        return {};
    const Time end = parse_time(text, now);
    if (end != start_of_day(end)) return {};
    const auto date = [](Time moment) { return format_local(moment).substr(0, 10); };
    return {fmt::format("It ends at the start of {}. To include that day: --end {}", date(end),
                        date(start_of_day(end, 1)))};
} catch (const Error&) {
    return {};  // "never", or an amount by which to move the end
}

void add_common_options(Command& command) {
    auto& options = command.options;
    if (command.kind == Command::Kind::other) return;
    if (command.kind == Command::Kind::write) {
        options.push_back({"--dry-run", "", "Show what would happen, and change nothing"});
    } else {
        options.push_back({"-n,--noheader", "", "Print only the rows"});
        options.push_back({"-P,--parsable2", "", "Separate the columns with |"});
    }
    options.push_back({"--json", "", "Print JSON"});
}

}  // namespace

std::string field_name(std::string_view argument) {
    if (argument == "HOSTLIST") return "nodes";
    if (argument.starts_with("--")) argument.remove_prefix(argument.starts_with("--no-") ? 5 : 2);
    std::string name = lower(argument);
    std::ranges::replace(name, '-', '_');
    return name;
}

const Names& Arguments::all(const std::string& name) const {
    if (has(name)) return values.at(name);
    throw bad_input(from_api ? fmt::format("the field {} is missing", spelled(name))
                             : "give " + name);
}

std::optional<bool> Arguments::toggle(const std::string& name) const {
    const std::string opposite = "--no-" + name.substr(2);
    forbid_together(name, opposite);
    return has(name) || has(opposite) ? std::optional(has(name)) : std::nullopt;
}

void Arguments::forbid_together(std::string_view first, std::string_view second) const {
    if (has(first) && has(second))
        throw bad_input(fmt::format("give {} or {}, not both", spelled(first), spelled(second)));
}

void Arguments::require_one_of(std::string_view first, std::string_view second) const {
    forbid_together(first, second);
    if (!has(first) && !has(second))
        throw bad_input(fmt::format("give {} or {}", spelled(first), spelled(second)));
}

void Arguments::require_with(std::string_view given, std::string_view needed) const {
    if (has(given) && !has(needed))
        throw bad_input(fmt::format("{} needs {}", spelled(given), spelled(needed)));
}

const Commands& all_commands() {
    static const Commands commands = [] {
        Commands all;
        for (const auto part : {reservation_commands, node_commands, team_commands, sync_commands,
                                manifest_commands, history_commands, database_commands}) {
            for (Command& command : part()) {
                RESERVE_ASSERT((command.read_edit == nullptr) != (command.run == nullptr));
                RESERVE_ASSERT(command.routes.empty() || command.read_edit != nullptr);
                add_common_options(all.emplace_back(std::move(command)));
            }
        }
        return all;
    }();
    return commands;
}

const Commands& command_line_commands() {
    static const Commands commands = [] {
        Commands all = all_commands();
        std::erase_if(all, [](const Command& each) { return each.runs == Command::Runs::in_api; });
        return all;
    }();
    return commands;
}

bool asks_for_requeue(const Arguments& arguments) {
    return choose(arguments.find("--running").value_or("leave"), {"leave", "requeue"},
                  "value for running") == 1;
}

edits::Edit Invocation::edit(Time now) const {
    edits::Edit edit = command->read_edit(arguments, now);
    edit.reason = arguments.find("--reason");
    edit.requeue_running = asks_for_requeue(arguments);
    if (const auto end = arguments.find("--end")) edit.remarks = remark_on_end(lower(*end), now);
    if (const auto jobs = arguments.find("--requeue-only")) edit.requeue_only = split(*jobs);
    if (const auto revision = arguments.find("--revision")) {
        const auto id = arguments.has("ID") ? arguments.find("ID") : arguments.find("--id");
        edit.only_if_still = {arguments.find("TEAM").value_or(""), *revision,
                              id ? parse_reservation_id(*id) : 0};
    }
    return edit;
}

std::string shell_line(const Names& words) {
    Names quoted;
    for (const auto& word : words) {
        const bool plain = !word.empty() && std::ranges::all_of(word, [](char c) {
            return is_letter(c) || is_digit(c) ||
                   std::string_view("-_.,:/+=@").find(c) != std::string_view::npos;
        });
        std::string escaped;
        for (const char c : word) escaped += c == '\'' ? "'\\''" : std::string(1, c);
        quoted.push_back(plain ? word : "'" + escaped + "'");
    }
    return join(quoted, " ");
}

}  // namespace reserve::cli
