#pragma once

#include <map>

#include "cluster/cluster.hpp"

namespace reserve::starter {

/// A nice value of ours on a job.
struct Boost {
    std::int64_t own_nice = 0, our_nice = 0;
    Time since = 0;
    std::optional<std::int64_t> our_last_nice;  ///< of a boost that this one is to replace

    bool operator==(const Boost&) const = default;
};

/// A start that did not come about. It is tried again when the fingerprint of its nodes changes, or
/// at `until`.
struct Backoff {
    enum class Kind {
        no_room,      ///< Slurm looked at the job, and knows better than we do
        passed_over,  ///< Slurm did not get to it
    };

    Kind kind = Kind::no_room;
    std::size_t fingerprint = 0;
    Time since = 0, until = 0;

    bool operator==(const Backoff&) const = default;
};

/// What the starter keeps in a file beside the database. It is not in the database, since a boost
/// must be undone even if that is locked, broken or restored from a backup.
struct StarterState {
    std::map<std::string, Boost> boosts;  ///< by start_name
    std::map<std::string, Backoff> backoffs;
    std::map<JobId, std::string> limits;  ///< see erased_limit

    /// Empty if there is no file.
    static StarterState read(const std::string& database);
    /// Replaces the file, and waits for the disk.
    void write(const std::string& database) const;

    bool operator==(const StarterState&) const = default;
};

/// Any update of a job clears Slurm's reason, until Slurm next gets to the job. This is the reason
/// that an update of the starter's cleared, if it was a limit; else null.
const std::string* erased_limit(const Job& job, const StarterState& state);

/// "812" or "812_3". Unlike its id and its label, a task keeps this as it leaves its array's
/// record. Empty for the record of several tasks, unless one is named.
std::string start_name(const Job& job, std::optional<std::uint32_t> task = {});

}  // namespace reserve::starter
