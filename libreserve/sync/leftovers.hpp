#pragma once

#include "site/site.hpp"

namespace reserve::sync {

/// What backing out cannot take from the jobs, a line for each kind, with the remedy.
Names find_leftovers(const Site& site, const Jobs& jobs);

/// A line for each of these that Slurm still has. They were for own nodes, and nothing keeps them
/// there any more.
Names find_unguarded_qos(const Site& site, const Names& former);

}  // namespace reserve::sync
