#pragma once

#include "site/site.hpp"

namespace reserve::sync {

/// What backing out cannot take from the jobs, a line for each kind, with the remedy.
Names find_leftovers(const Site& site, const Jobs& jobs);

}  // namespace reserve::sync
