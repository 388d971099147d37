#include "base/descriptor.hpp"
#include "commands/session.hpp"
#include "reservectl.hpp"

namespace reserve::cli {
namespace {

/// SUDO_USER is only a name for the history: the rights are the uid's.
write::Actor this_process() {
    const std::string user = config::user_name(getuid()),
                      behind_sudo(or_empty(std::getenv("SUDO_USER")));
    if (behind_sudo.empty() || behind_sudo == user) return {user, "", geteuid()};
    return {behind_sudo, "sudo", geteuid()};
}

Exit run_reservectl(const Names& words) {
    Terminal out;
    bool writing = false;
    try {
        if (!words.empty() && words.front() == "--complete") {
            out.lines(completions({words.begin() + 1, words.end()}));
            return Exit::done;
        }
        if (words == Names{"--manual"}) {
            out.text(manual_section());
            return Exit::done;
        }
        const auto invocation = parse_command_line(words, out);
        if (!invocation) return Exit::done;
        writing = invocation->writes();
        const write::Actor actor = this_process();
        const auto served = run_through_server(*invocation, words, actor, out);
        const Exit exit = served ? *served : Session(*invocation, actor, out).run();
        if (out.flush()) return exit;
        // A write is made, whether or not its report could be printed.
        out.error("cannot write to standard output: " + system_error_text(), "");
        return writing ? exit : Exit::failed;
    } catch (const Error& error) {
        return report_error(out, error, writing);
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
