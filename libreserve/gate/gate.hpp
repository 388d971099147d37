#pragma once

#include "gate/progress.hpp"
#include "site/site.hpp"

namespace reserve::gate {

struct Misplacement {
    NodeSet forbidden;  ///< of the nodes that the job was given
    std::string explanation;
};

/// The last check on a job that Slurm has just given its nodes. It keeps `progress` up to date as
/// it goes, so that is right even if it throws or is killed.
class Gate {
public:
    using Log = std::function<void(const std::string&)>;

    Gate(Site& site, JobId id, Log log, Progress& progress)
        : site_(site), id_(id), log_(std::move(log)), progress_(progress) {}

    /// Judges the job by live data, and stops it if it is misplaced.
    void check();

    /// For when check() cannot tell: goes by the rules that slurmctld has in memory, and needs no
    /// database or directory. Those may be behind, so an interactive job is only told to wait.
    void act_on(const Misplacement& remembered);

private:
    // gate.cpp
    bool load_running_job();
    std::optional<Misplacement> find_misplacement();
    bool may_have_borrowed(const Snapshot& snapshot);
    bool was_fairly_placed(const NodeSet& nodes, bool borrows);
    void announce(const std::string& user, const Misplacement& misplacement);

    // requeue.cpp
    bool requeue();
    void restore_no_requeue(const Jobs& records);
    void outlast_revoked_credential(const NodeSet& nodes_lost);
    Jobs records_after_cleanup();
    void steer_by_live_rules(const NodeSet& forbidden);
    void steer_away_from(const NodeSet& forbidden);
    bool repair_layout();

    Site& site_;
    JobId id_;
    Log log_;
    Progress& progress_;
    Job job_;
};

/// A gate holds this lock beside the database while it requeues a job.
constexpr std::string_view gate_lock_suffix = "-gate";

}  // namespace reserve::gate
