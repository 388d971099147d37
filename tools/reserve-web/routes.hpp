#pragma once

#include "service.hpp"

namespace reserve::web {

/// Throws for a request that can be refused on its headers alone.
void screen(Service& service, const HttpRequest& request);

/// For a request that has passed that.
Response answer(Service& service, const HttpRequest& request);

}  // namespace reserve::web
