#pragma once

#include "view.hpp"
#include "writer.hpp"

namespace reserve::web {

/// What the routes work with. Each part is safe in threads.
struct Service {
    Access access;
    Views views;
    Writer writer;
};

/// Throws for a request that can be refused on its headers alone.
void screen(Service& service, const HttpRequest& request);

/// For a request that has passed that.
Response answer(Service& service, const HttpRequest& request);

}  // namespace reserve::web
