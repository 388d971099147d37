#pragma once

#include <sys/types.h>

#include <optional>

#include "base/text.hpp"

namespace reserve {

/// A program that runs beside this one, with no shell. It and whatever it has started are killed
/// if it outlives this object.
class ChildProcess {
public:
    /// It finds `input` on its standard input, and need not read it. Throws if it cannot be
    /// started.
    ChildProcess(Names command, const std::string& input);
    ChildProcess(const ChildProcess&) = delete;
    ~ChildProcess();

    /// Never waits. Nothing while it runs; then, once, "" for success, or "exit 1" or the like.
    std::optional<std::string> outcome();

private:
    pid_t pid_ = 0;  ///< 0 once it has ended
};

}  // namespace reserve
