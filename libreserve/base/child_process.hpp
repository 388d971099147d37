#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>

#include "base/descriptor.hpp"
#include "base/text.hpp"

namespace reserve::inline base {

/// A program that runs beside this one, with no shell. It and whatever it has started are killed
/// if they outlive this object, or this process.
class ChildProcess {
public:
    /// It finds `input` on its standard input, and need not read it. Throws if it cannot be
    /// started. The first `most_output` bytes that it prints go to the descriptor `output`.
    ChildProcess(Names command, const std::string& input, int output, std::size_t most_output);
    ChildProcess(const ChildProcess&) = delete;
    ~ChildProcess();

    // Neither of these waits.

    /// Whether the program has ended, and also all that it has started.
    bool has_ended();
    /// Nothing while the program itself runs; then "" for success, or "exit 1" or the like.
    std::optional<std::string> outcome();

private:
    void read_reports();
    void let_go() noexcept;

    Descriptor line_;  ///< to the keeper, while that runs: see keep_process
    pid_t keeper_ = 0;
    std::optional<std::string> outcome_;
};

/// What the command prints. Throws, with that, if it fails, takes longer than `limit` or prints
/// over 64 MiB.
std::string output_of(const Names& command, std::chrono::seconds limit);

}  // namespace reserve::inline base
