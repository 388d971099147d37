#pragma once

#include <optional>
#include <string>

#include "base/node_set.hpp"
#include "base/time.hpp"

namespace reserve::inline model {

enum class Mode { enforce, audit, off };
enum class DefaultPolicy { shared, deny };
enum class TeamsFrom { automatic, account, group };
enum class OnError { automatic, allow, reject };
enum class NodeAccess { shared, single_user, single_job };  // from loose to strict
enum class Weights { keep, cpu_first };
enum class SteeringMode { node_list, reservation };

// clang-format off
inline Names spellings(Mode) { return {"enforce", "audit", "off"}; }
inline Names spellings(DefaultPolicy) { return {"shared", "deny"}; }
inline Names spellings(TeamsFrom) { return {"auto", "account", "group"}; }
inline Names spellings(OnError) { return {"auto", "allow", "reject"}; }
inline Names spellings(NodeAccess) { return {"shared", "single_user", "single_job"}; }
inline Names spellings(Weights) { return {"keep", "cpu_first"}; }
inline Names spellings(SteeringMode) { return {"node_list", "reservation"}; }
// clang-format on

/// The site's reserve.yaml; docs/configuration.md explains each key.
struct Policy {
    struct Exempt {
        Names users{"root"}, partitions, reservations;
        bool operator==(const Exempt&) const = default;
    };
    struct Scavenge {
        Names partitions, qos;
        bool operator==(const Scavenge&) const = default;
    };
    struct ShortJobs {
        Time max_time = 0;  ///< 0 turns them off
        bool operator==(const ShortJobs&) const = default;
    };
    struct Notify {
        Names command;  ///< a program and its arguments
        std::vector<Time> before{7 * 86'400, 86'400};
        Time timeout = 30;
        bool operator==(const Notify&) const = default;
    };

    std::string database = "/var/lib/reservectl/reserve.db";
    Mode mode = Mode::enforce;
    DefaultPolicy default_policy = DefaultPolicy::shared;
    TeamsFrom teams_from = TeamsFrom::automatic;
    OnError on_error = OnError::automatic;
    NodeSet always_shared;
    bool overflow = false;  ///< for the teams that do not set it
    Names overflow_partitions;
    std::string own_qos;  ///< of jobs on their team's nodes; empty if they keep theirs
    Exempt exempt;
    Scavenge scavenge;
    ShortJobs short_jobs;
    NodeAccess node_access = NodeAccess::shared;
    Weights weights = Weights::keep;
    bool auto_features = false;
    std::string rack_pattern;
    SteeringMode steering = SteeringMode::node_list;
    std::optional<Time> drain_ahead;  ///< absent for auto
    Time replace_after = 300;
    std::size_t stand_in_percent = 25;
    Notify notify;
    std::string server;  ///< with no slash at its end

    bool teams_are_accounts(bool accounting) const {
        return teams_from == TeamsFrom::automatic ? accounting : teams_from == TeamsFrom::account;
    }

    /// Under `mode: off` this is node_list: that method wants no native reservations, so sync
    /// removes ours.
    SteeringMode steering_in_force() const {
        return mode == Mode::off ? SteeringMode::node_list : steering;
    }

    bool rejects_on_error() const {
        return on_error == OnError::automatic ? default_policy == DefaultPolicy::deny
                                              : on_error == OnError::reject;
    }

    bool operator==(const Policy&) const = default;
};

}  // namespace reserve::inline model
