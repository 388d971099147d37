#pragma once

#include "write/write.hpp"

/// `--running requeue` on nodes that the team has now.
namespace reserve::write {

/// For a write that changes no reservation, and so has no line in the history yet: gives it one, if
/// it is about to requeue jobs. Never throws an Error, but requeues none if that fails.
void record_requeuing(Site& site, store::Store& store, store::HistoryEntry entry,
                      const NodeSet& claimed, WriteResult& result);

/// Those that the impact marks. One that Slurm refuses loses the mark, and gets a warning.
void requeue_intruders(Site& site, WriteResult& result);

}  // namespace reserve::write
