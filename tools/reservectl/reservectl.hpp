#pragma once

#include "commands/session.hpp"
#include "output/printer.hpp"

/// What only the program reservectl has. The commands themselves are in tools/commands.
namespace reserve::cli {

/// Has the site's server run the command, if one is set and this process cannot use the database.
/// Nothing means that the command is to run here: a read does, too, after a warning, if the server
/// gives no answer. Throws only if nothing has changed.
std::optional<Exit> run_through_server(const Invocation& invocation, const Names& words,
                                       const write::Actor& actor, output::Printer& out);

/// Whether the command gives away so much that a lead who types it at a terminal is asked first.
bool needs_asking(const Invocation& invocation);
bool is_confirmed(const std::string& question);

/// Standard output and standard error. Colour and progress go only to a terminal.
class Terminal : public output::Printer {
public:
    void put(output::Printout printout) override;
    bool flush() override;
    std::function<void(std::size_t, std::size_t)> progress_bar(const std::string& what) override;
};

/// For the shells: what the last of the words, which may be empty, could become. Never throws an
/// Error.
Names completions(Names words);

/// The commands, in scdoc, for the man page.
std::string manual_section();

}  // namespace reserve::cli
