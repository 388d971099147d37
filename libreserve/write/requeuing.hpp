#pragma once

#include "write/write.hpp"

/// `--running requeue` on nodes that the team has now.
namespace reserve::write {

/// For a write that changes no reservation, and so has no line in the history yet: gives it one, if
/// it is about to requeue jobs. Never throws an Error, but requeues none if that fails.
void record_requeuing(Site& site, store::Store& store, store::HistoryEntry entry,
                      const NodeSet& claimed, WriteResult& result);

/// Requeues the jobs that the impact has as `requeued`. For one that Slurm refuses, it clears that
/// and warns.
void requeue_marked_jobs(Site& site, WriteResult& result);

}  // namespace reserve::write
