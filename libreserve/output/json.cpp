#include "output/json.hpp"

#include <cstdlib>

#include "base/assert.hpp"

using reserve::output::Json;

Json* std::allocator<Json>::allocate(std::size_t count) {
    void* const memory = std::malloc(count * sizeof(Json));
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<Json*>(memory);
}

void std::allocator<Json>::deallocate(Json* items, std::size_t /*count*/) noexcept {
    std::free(items);
}

namespace reserve::output {

Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

Json time_or_null(Time moment) {
    return moment == 0 || moment == forever ? Json() : Json(format_utc(moment));
}

Json versioned(Json fields) {
    RESERVE_ASSERT(fields.is_object());
    Json document{{"version", 1}};
    // All the names come first, since an ordered object copies its values whenever it grows.
    for (const auto& field : fields.items()) document[field.key()] = nullptr;
    for (const auto& field : fields.items()) document[field.key()] = std::move(field.value());
    return document;
}

std::string to_text(const Json& json, bool indented) {
    return json.dump(indented ? 2 : -1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace reserve::output
