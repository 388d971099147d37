#pragma once

#include "ops/site/site.hpp"

namespace reserve {

/// The last check on a job that Slurm has just given its nodes. Whatever throws here means "cannot
/// tell", and the caller lets the job start.
class Gate {
public:
    using Log = std::function<void(const std::string&)>;

    Gate(Site& site, JobId id, Log log) : site_(site), id_(id), log_(std::move(log)) {}

    /// Whether the job must not start here, confirmed against live data. Logs why.
    bool must_stop();

    /// After must_stop(): sends a batch job back to the queue with a new list, ready to start
    /// elsewhere. Returns whether the prolog must still fail.
    bool turn_back();

private:
    std::optional<Job> load_job();
    NodeSet forbidden_nodes(const Snapshot& snapshot, Time moment);
    bool was_fairly_placed(const NodeSet& nodes);
    void record_refusal(const std::string& text);
    void steer_requeued_records();
    void mend_layout();

    Site& site_;
    JobId id_;
    Log log_;
    Job job_;
    NodeSet forbidden_;  ///< of the nodes that it was given
    std::string explanation_;
};

}  // namespace reserve
