#pragma once

#include "site/site.hpp"
#include "store/usage_rows.hpp"
#include "usage/watch.hpp"

namespace reserve::usage {

/// A watcher that is silent for longer than this has not been watching.
constexpr Time longest_watched_gap = 120;

/// Two single syncs say nothing about the time between them if they are further apart than this.
constexpr Time longest_sampled_gap = 660;

/// A sample is a pass over every node and a write, so a large cluster takes fewer.
inline Time least_sample_spacing(std::size_t nodes) {
    return std::min<Time>(static_cast<Time>(nodes) / 100, 60);
}

/// What the held nodes are doing now.
struct Observation {
    store::Sample sample;
    /// The sample's counts, less the nodes that are empty now but ran a job since the last sample:
    /// those were not idle all the time in between.
    UsageByKey settled;
    Inventory inventory;
    ByNode<BorrowedParts> borrowed;  ///< only from present_usage
};

/// Records nothing, and leaves out what the waiting jobs want.
Observation present_usage(const Site& site, const State& state, const Nodes& nodes);

/// Looks at the held nodes, and accounts for the time since the last sample.
///
/// A watcher passes its Watch. Its last sample holds for as long as it went on looking. A single
/// sync passes null: then, as when a watcher stalls, only what the two samples have in common
/// counts as observed. A single sync leaves sampling to the watcher, if one is running.
void sample_usage(const Site& site, const State& state, Watch* watch);

/// The part of sample_usage that writes. Does nothing if a later sample is there already.
void record_usage(const store::Store& store, const Observation& observed, const Watch* watch);

/// Without the nodes that nobody can hold.
Inventory reservable_inventory(Inventory inventory, const Policy& policy);

}  // namespace reserve::usage
