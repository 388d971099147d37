#include "reservectl.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

namespace reserve::cli {
namespace {

enum class Colour { red = 31, green = 32, yellow = 33 };

bool is_capable_terminal(std::FILE* stream) {
    return isatty(fileno(stream)) != 0 && or_empty(std::getenv("TERM")) != "dumb";
}

std::string coloured(std::FILE* stream, Colour colour, const std::string& text) {
    if (!is_capable_terminal(stream) || !or_empty(std::getenv("NO_COLOR")).empty()) return text;
    return fmt::format("\033[{}m{}\033[0m", static_cast<int>(colour), text);
}

void print_diagnostic(const std::string& line) {
    std::fflush(stdout);
    std::fputs((line + "\n").c_str(), stderr);
}

void print_text(const std::string& text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
}

}  // namespace

void Terminal::put(output::Printout printout) {
    const std::string& text = printout.text;
    switch (printout.kind) {
        case output::Printout::Kind::text: return print_text(text);
        case output::Printout::Kind::change: break;
        case output::Printout::Kind::warning:
            return print_diagnostic(fmt::format(
                "reservectl: {} {}", coloured(stderr, Colour::yellow, "warning:"), text));
        case output::Printout::Kind::error:
            return print_diagnostic(
                fmt::format("reservectl: {} {}", coloured(stderr, Colour::red, "error:"), text));
        case output::Printout::Kind::hint: return print_diagnostic("  " + text);
    }
    const Colour colour = text.starts_with('+')   ? Colour::green
                          : text.starts_with('-') ? Colour::red
                                                  : Colour::yellow;
    print_text(coloured(stdout, colour, text) + "\n");
}

bool Terminal::flush() {
    return std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
}

std::function<void(std::size_t, std::size_t)> Terminal::progress_bar(const std::string& what) {
    if (!is_capable_terminal(stderr)) return {};
    return [what](std::size_t done, std::size_t total) {
        constexpr std::size_t step = 25;
        if (total < 2 * step || (done % step != 0 && done != total)) return;
        const auto line = done == total ? "" : fmt::format("{}: {} of {}", what, done, total);
        std::fputs(("\r\033[K" + line).c_str(), stderr);
    };
}

}  // namespace reserve::cli
