#pragma once

#include "ops/check/check.hpp"

namespace reserve {

/// The part of `check` that asks the server what a user would. It is apart from the others so that
/// the gate needs no libmunge.
void check_server(Site& site, Findings& findings);

}  // namespace reserve
