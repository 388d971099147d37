#pragma once

#include <functional>

#include "base/text.hpp"

namespace reserve::output {

/// One thing that a command prints. Its text is printable already.
struct Printout {
    enum class Kind { text, change, warning, error, hint };

    Kind kind;
    std::string text;  ///< whole lines; for any other kind one line, without its end
};

/// Where a command's words go: to a terminal, or into a server's answer.
class Printer {
public:
    virtual ~Printer() = default;

    virtual void put(Printout printout) = 0;
    /// False, with errno set, if anything could not be written.
    virtual bool flush() { return true; }
    /// Null unless someone is watching.
    virtual std::function<void(std::size_t done, std::size_t total)> progress_bar(
        const std::string& /*what*/) {
        return {};
    }

    /// Text that is printable already, as it is.
    void text(std::string lines) { put({Printout::Kind::text, std::move(lines)}); }
    void line(const std::string& line) { text(printable(line) + "\n"); }
    void lines(const Names& lines, const std::string& indent = "") {
        for (const auto& each : lines) line(indent + each);
    }
    /// Lines that start with +, - or ~.
    void changes(const Names& lines) {
        for (const auto& each : lines) put({Printout::Kind::change, printable(each)});
    }
    /// Lines that a pipe must not hide: they go where warnings do.
    void aside(const Names& lines) {
        for (const auto& each : lines) put({Printout::Kind::hint, printable(each)});
    }
    void warn(const std::string& message) { put({Printout::Kind::warning, printable(message)}); }
    void error(const std::string& message, const std::string& hint) {
        put({Printout::Kind::error, printable(message)});
        if (!hint.empty()) put({Printout::Kind::hint, printable(hint)});
    }
};

}  // namespace reserve::output
