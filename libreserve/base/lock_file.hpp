#pragma once

#include <string>

#include "base/descriptor.hpp"

namespace reserve::inline base {

/// A lock on a file beside the database, which the kernel drops if we die. It is an fcntl() lock,
/// since those hold across the machines of a shared file system, where flock() may be local to
/// each, as on GPFS. It belongs to this object, not to the process.
class LockFile {
public:
    enum class Kind { shared, exclusive };

    /// Each byte of a file is a lock of its own, so one file can serve for several.
    LockFile(const std::string& database, std::string_view suffix, int byte = 0);

    /// False if others hold it. Never waits.
    bool try_lock(Kind kind);

    /// What was last put in the file.
    std::string text() const;
    /// For the holder of the exclusive lock.
    void replace_text(std::string_view text);

    /// Whether anyone holds it exclusively. Creates nothing, and never waits or throws.
    static bool is_taken(const std::string& database, std::string_view suffix, int byte = 0);

private:
    Descriptor file_;
    int byte_;
};

}  // namespace reserve::inline base
