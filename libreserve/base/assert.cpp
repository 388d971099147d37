#include "base/assert.hpp"

#include <fmt/format.h>

#include <cstring>
#include <stdexcept>

namespace reserve::inline base {

[[gnu::weak]] bool checks_assertions() {
    return true;
}

void assertion_failed(const char* condition, const char* file, int line) {
    throw std::logic_error(fmt::format("bug in reservectl: {} does not hold at {}:{}", condition,
                                       basename(file), line));
}

}  // namespace reserve::inline base
