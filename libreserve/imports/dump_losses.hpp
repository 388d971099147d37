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

/// ColdFront ends an allocation by leaving it out of the dump, so a dump that is old or cut off
/// looks as if many had ended. This puts such members of `before` back into the import, with a
/// warning. An old dump removes nobody. In a part that may have been cut off, a member is removed
/// only if slurmdbd has lost them too.
void undo_doubtful_losses(Import& import, const config::AssociationDump& dump, const State& before,
                          const std::function<SlurmsTeams()>& ask_slurm, Time now);

}  // namespace reserve::imports
