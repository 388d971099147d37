#pragma once

#include "sync/sync_report.hpp"
#include "usage/watch.hpp"

namespace reserve::sync {

constexpr std::chrono::seconds sync_patience(60);

struct SyncOptions {
    bool dry_run = false;
    ShowProgress progress;
    usage::Watch* watch = nullptr;  ///< for sample_usage
};

/// Makes Slurm agree with the database. Safe to repeat, to interrupt, and to run twice at once.
/// Throws only if it has changed nothing: slurmctld does not answer, or the database cannot be
/// read. If that happens later, the report says so.
SyncReport sync(Site& site, QueueSync& queue, const SyncOptions& options = {});

/// The first step of a sync: makes and resizes our native reservations, and records the layout.
/// `patience` is how long to wait for another sync.
void sync_layout(Site& site, SyncReport& report, std::chrono::seconds patience = sync_patience);

/// Brings back the reservations that a change took for ended while the clock was ahead. Returns
/// whether there are any.
bool restore_unexpired(Site& site, bool dry_run);

/// A retired node that takes jobs again has to be named again, or anyone could land on it.
NodeSet return_to_service(Site& site, const State& state, const Nodes& nodes, bool dry_run);

}  // namespace reserve::sync
