#pragma once

#include "view.hpp"

namespace reserve::web {

/// All that the page polls for, in one document so that its parts agree. It stays the same for as
/// long as nothing happens. page/types.js describes it.
output::Json overview(const View& view, const Site& site);

}  // namespace reserve::web
