#pragma once

#include <string>

#include "base/descriptor.hpp"

namespace reserve {

/// An flock() on a file beside the database, which the kernel drops if we die.
class LockFile {
public:
    enum class Kind { shared, exclusive };

    LockFile(const std::string& database, std::string_view suffix);

    /// False if others hold it. Never waits.
    bool try_lock(Kind kind);

    /// For the holder of the exclusive lock.
    void replace_text(std::string_view text);

    /// Whether anyone holds it exclusively. Creates nothing, and never waits or throws.
    static bool is_taken(const std::string& database, std::string_view suffix);

private:
    Descriptor file_;
};

}  // namespace reserve
