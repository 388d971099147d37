#pragma once

#include <functional>

#include "config/association_dump.hpp"
#include "imports/claims.hpp"

namespace reserve::imports {

/// What slurmdbd has now, and the teams that an import of that would make.
struct SlurmsTeams {
    Associations associations;
    std::vector<config::Manifest::TeamEntry> teams;
};

/// An allocation expires by leaving the dump, so a dump that is old or cut off looks like many
/// expiries. This puts back into the import, with a warning, the members of `before` that it lacks
/// only for such a cause. An old dump takes nobody out, and from a part that may have been cut off
/// only those go whom slurmdbd has lost too.
void undo_doubtful_losses(Import& import, const config::AssociationDump& dump, const State& before,
                          const std::function<SlurmsTeams()>& ask_slurm, Time now);

}  // namespace reserve::imports
