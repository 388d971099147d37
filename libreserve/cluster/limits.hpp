#pragma once

#include <map>

#include "base/text.hpp"

namespace reserve::inline cluster {

/// A limit that is set on a QOS or an association.
struct Limit {
    std::string setting;   ///< as sacctmgr spells it: GrpTRES, MaxJobsPerUser
    std::string resource;  ///< cpu, mem or gres/gpu, say; empty for jobs and wall time
    std::uint64_t value = 0;
    /// What running jobs take of it: by uid or account if it is for each of those, else under "".
    std::map<std::string, std::uint64_t> used;

    /// Whether the two limit the same thing, whatever their values.
    bool is_like(const Limit& other) const {
        return setting == other.setting && resource == other.resource;
    }
};

/// "GrpTRES=cpu=8,gres/gpu=4 MaxWall=2-00:00:00", as sacctmgr takes them.
std::string sacctmgr_settings(const std::vector<Limit>& limits);

/// The setting of a QOS that takes the place of this setting of an association.
std::string setting_on_a_qos(const std::string& setting);

/// A limit, and whose it is.
struct OwnedLimit {
    std::string owner;  ///< "QOS small of partition gpu", "account vision"
    std::string user;   ///< if it is of a user's own association
    Limit limit;
};

/// As far as PrivateData shows them to the caller.
struct Limits {
    struct OfQos {
        std::vector<Limit> limits;
        bool overrides_partition = false;  ///< OverPartQOS
        bool scales_associations = false;  ///< LimitFactor
    };
    struct OfAssociation {
        std::string account, user, partition;  ///< an account's own has neither of the last two
        std::string parent;                    ///< of an account's own
        std::vector<Limit> limits;             ///< with the Max ones that it inherits
    };

    std::map<std::string, OfQos> qos;
    std::vector<OfAssociation> associations;

    /// A job's QOS and its partition's, with the one that prevails first.
    Names qos_in_order(const std::string& own, const std::string& of_partition) const;
    /// The user's association, then those of its account and the ones above. Null for a hidden one.
    std::vector<const OfAssociation*> chain(const std::string& user, std::string account,
                                            const std::string& partition) const;
    /// Those that Slurm holds a job to. Of the limits of one kind, it heeds only the first QOS's
    /// that has one, else the associations'.
    std::vector<OwnedLimit> in_force(const std::string& user, const std::string& account,
                                     const std::string& job_qos, const std::string& partition,
                                     const std::string& partition_qos) const;
};

/// "QOS normal" for a job's own, and "QOS small of partition gpu" for any other.
std::string describe_qos(const std::string& qos, const std::string& own,
                         const std::string& partition);

}  // namespace reserve::inline cluster
