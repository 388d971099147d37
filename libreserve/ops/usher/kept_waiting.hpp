#pragma once

#include "ops/usher/turns.hpp"

namespace reserve {

/// "job 812", if the site's viewer may know of it.
std::string name_for_viewer(Site& site, const Snapshot& snapshot, const Job& job);

/// A job that seems to fit free nodes, whose turn it is, and that Slurm has not started.
struct KeptWaiting {
    std::string job;
    std::string team;  ///< who holds the nodes; empty for unreserved ones
    NodeSet nodes;
    std::string cause, fix;

    /// "job 812 waits although there seems to be room on vision's gpu1: CAUSE"
    std::string text() const;
};

/// False if the cause may be a limit or its --time-min, or if Slurm has looked at the job and found
/// no room.
bool is_kept_waiting(const Turn& turn);

/// What the turn's job waits behind, and what an administrator can do about it.
KeptWaiting explain_turn(Site& site, const Snapshot& snapshot, const Turn& turn);

/// Any job fits for a moment before it starts, so it takes several looks to tell.
class WaitingWatch {
public:
    static constexpr Time usual_patience = 10;

    /// The jobs that were due at every look for `patience` seconds.
    std::vector<KeptWaiting> look(Site& site, const Snapshot& snapshot, const Turns& turns,
                                  Time patience = usual_patience);
    /// The same for a process that is not the usher.
    std::vector<KeptWaiting> look(Site& site, Time patience = usual_patience);
    bool suspects_any() const { return !due_since_.empty(); }

private:
    std::map<std::string, Time> due_since_;
};

/// The usher's notes, for a reader: empty if no usher runs, or the caller may not read them.
UsherNotes notes_of_running_usher(const Policy& policy);

}  // namespace reserve
