#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>

#include "base/text.hpp"

namespace reserve {

/// A program that runs beside this one, with no shell. It and whatever it has started are killed
/// if it outlives this object.
class ChildProcess {
public:
    /// It finds `input` on its standard input, and need not read it. Throws if it cannot be
    /// started. What it prints goes to the descriptor `output`, or else where ours does.
    ChildProcess(Names command, const std::string& input, std::optional<int> output = {});
    ChildProcess(const ChildProcess&) = delete;
    ~ChildProcess();

    /// Never waits. Nothing while it runs; then, once, "" for success, or "exit 1" or the like.
    std::optional<std::string> outcome();

private:
    pid_t pid_ = 0;  ///< 0 once it has ended
};

/// What the command prints. Throws, with that, if it fails or takes longer than `limit`.
std::string output_of(const Names& command, std::chrono::seconds limit);

}  // namespace reserve
