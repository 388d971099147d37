#pragma once

#include "base/text.hpp"

namespace reserve::cli {

/// For the shells: what the last of the words, which may be empty, could become. Never throws an
/// Error.
Names completions(Names words);

}  // namespace reserve::cli
