#pragma once

#include "cluster/cluster.hpp"

namespace reserve::inline cluster {

/// The cluster's QOS, and what the partitions say of them, for questions about many jobs.
class QosTable {
public:
    QosTable(const std::vector<Qos>& all, const std::vector<Partition>& partitions,
             bool enforces_limits);

    /// Null if Slurm has no such QOS.
    const Qos* find(std::string_view name) const;
    /// The QOS of a job that names none. The association may be null.
    std::string default_of(const Accounts::Association* association) const;
    /// Whether Slurm would still run a job in these partitions if it traded `usual` for `qos`.
    bool can_replace(const std::string& usual, const std::string& qos,
                     const Names& partitions) const;
    /// The longest time limit that the job may have in any of its partitions under that QOS.
    Time longest_time(const std::string& qos, const Names& partitions,
                      const Accounts::Association* association) const;

private:
    std::map<std::string, Qos, std::less<>> by_name_;
    std::map<std::uint32_t, std::string> names_by_id_;
    SiteLayout layout_;
    bool enforces_limits_;
};

}  // namespace reserve::inline cluster
