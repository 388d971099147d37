#pragma once

#include "check/check.hpp"

namespace reserve {

/// The part of `check` that asks the server what a user would. It is apart from the others so that
/// the gate needs no libmunge.
void check_server(Site& site, check::Findings& findings);

}  // namespace reserve
