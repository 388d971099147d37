#pragma once

#include <nlohmann/json.hpp>

#include "base/time.hpp"
#include "output/json_fwd.hpp"

/// Json's destructor allocates a std::vector<Json>. reserve-web stops a request that is over its
/// limits by throwing from operator new, and an exception in a destructor would end the server. So
/// these vectors take their memory straight from malloc.
template <>
struct std::allocator<reserve::output::Json> {
    using value_type = reserve::output::Json;

    allocator() = default;
    template <class Other>
    allocator(const allocator<Other>& /*other*/) {}

    static value_type* allocate(std::size_t count);
    static void deallocate(value_type* items, std::size_t count) noexcept;
};

namespace reserve::output {

Json text_or_null(const std::string& text);

/// In UTC. Null for 0, which means "unknown", and for `forever`.
Json time_or_null(Time moment);

/// A top-level object: the version of our format, and then the fields.
Json versioned(Json fields);

/// Pure ASCII, so that nobody's text can drive a terminal. Broken UTF-8 becomes U+FFFD.
std::string to_text(const Json& json, bool indented = true);

}  // namespace reserve::output
