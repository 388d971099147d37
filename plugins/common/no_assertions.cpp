#include "base/assert.hpp"

// Takes the place of the library's weak definition: see RESERVE_ASSERT for why.
bool reserve::checks_assertions() {
    return false;
}
