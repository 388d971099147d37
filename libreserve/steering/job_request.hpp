#pragma once

#include <sys/types.h>

#include "rules/snapshot.hpp"

namespace reserve::steering {

/// The fields of a job that the rules look at; empty where the job has none.
struct JobChoices {
    uid_t uid = 0;
    std::string account;
    Names partitions, qos, reservations;
    Sharing sharing = Sharing::anyone;
    bool gave_no_qos = false;        ///< when it was submitted
    std::optional<Time> time_limit;  ///< absent until Slurm has given it one
    bool cron = false;
};

/// Who a job's owner is. The plugin answers from slurmctld's memory, and everything else by RPC.
class OwnerLookup {
public:
    struct Association {
        Names accounts;    ///< its own, then the ancestors; empty if there is no such association
        std::string user;  ///< if it is at hand, which spares a look-up
        Names default_qos;
    };

    virtual ~OwnerLookup() = default;
    /// With no account, the user's default one.
    virtual Association association(uid_t uid, const std::string& account,
                                    const std::string& partition, bool with_qos) const = 0;
    /// Those of the accounts, which are sorted, that the user has an association in or under.
    virtual Names accounts_among(uid_t uid, const Names& accounts) const = 0;
    /// `forever` for a partition that is not known.
    virtual Time max_time_of(const std::string& partition) const = 0;
    /// The name, and the groups if they are wanted.
    virtual Identity unix_user(uid_t uid, bool with_groups) const = 0;
    /// Whether Slurm has `qos`, and would run a job under it wherever `usual` could have gone.
    virtual bool can_replace(const std::string& usual, const std::string& qos,
                             const Names& partitions) const = 0;
    /// Whether that was a QOS for own nodes until lately. Only sync has to know.
    virtual bool was_given(const std::string& /*qos*/) const { return false; }
};

/// The one place where a job becomes a Request, so that the plugin, sync, the gate and `why` all
/// take it for the same one.
Request make_request(const Snapshot& snapshot, JobChoices job, const OwnerLookup& owner);

}  // namespace reserve::steering
