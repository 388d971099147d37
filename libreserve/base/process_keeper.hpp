#pragma once

#include <cstddef>

namespace reserve::inline base {

/// What a keeper is given. It sends two ints down `line`: the errno of starting the program, or 0,
/// and later the program's status as waitpid gives it.
struct KeepersOrders {
    char* const* arguments;
    int input, output;        ///< descriptors: the program's, and where its output is copied to
    std::size_t most_output;  ///< bytes; the rest is read and dropped
    int line;                 ///< a socket to whoever forked the keeper
};

/// The body of a forked process that stands between us and a program, for ChildProcess.
///
/// A process group does not hold what calls setsid. But the kernel hands every orphan to the
/// nearest ancestor that is a "subreaper", so the keeper can find all that the program has started.
/// It ends when the last of them has, and kills them all if `line` is closed first, as it also is
/// when its owner is killed.
[[noreturn]] void keep_process(const KeepersOrders& orders) noexcept;

}  // namespace reserve::inline base
