#include "base/descriptor.hpp"
#include "command_line.hpp"
#include "completion.hpp"
#include "manual.hpp"
#include "session.hpp"

namespace reserve::cli {
namespace {

Exit exit_for(ErrorKind kind) {
    switch (kind) {
        case ErrorKind::bad_input: return Exit::bad_usage;
        case ErrorKind::conflict: return Exit::conflict;
        case ErrorKind::not_permitted: return Exit::not_permitted;
        default: return Exit::failed;
    }
}

Exit run_reservectl(const Names& words) {
    bool writing = false;
    try {
        if (!words.empty() && words.front() == "--complete") {
            print_lines(completions({words.begin() + 1, words.end()}));
            return Exit::done;
        }
        if (words == Names{"--manual"}) {
            print_text(manual_section());
            return Exit::done;
        }
        const auto invocation = parse_command_line(words);
        if (!invocation) return Exit::done;
        Session session(invocation->arguments, shell_line(words));
        writing = invocation->command->kind == Command::Kind::write;
        // Before its files are read; and setup and sync do not go through write.
        if (writing) authorise(session.site(), session.actor());
        const Exit exit = invocation->command->run(session, invocation->arguments);
        if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return exit;
        // A write is made, whether or not its report could be printed.
        print_error("cannot write to standard output: " + system_error_text(), "");
        return writing ? exit : Exit::failed;
    } catch (const Error& error) {
        const std::string message = error.what();
        const char* stop = message.ends_with('?') ? "" : ".";
        print_error(writing ? message + stop + " Nothing changed." : message, error.hint());
        return exit_for(error.kind());
    }
}

}  // namespace
}  // namespace reserve::cli

int main(int argc, char** argv) try {
    return static_cast<int>(reserve::cli::run_reservectl({argv + 1, argv + argc}));
} catch (const std::exception& error) {
    std::fprintf(stderr, "reservectl: error: %s\n", error.what());
    return 1;
}
