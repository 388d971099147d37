#include "starter/reached_limit.hpp"

#include <algorithm>
#include <set>

namespace reserve::starter {
namespace {

/// Of one type, or of all for "".
std::int64_t gpus_of(const Job& job, const std::string& type) {
    const auto count = [&](const GpuCounts& gpus) -> std::int64_t {
        return count_matching(gpus, type);
    };
    return std::max(count(job.needs.gpus_per_node) * job.needs.nodes,
                    count(job.needs.gpus_per_job));
}

/// The least that the job would count for under the limit.
std::int64_t need_of(const Job& job, const Limit& limit) {
    if (contains({"GrpJobs", "MaxJobs", "MaxJobsPerUser", "MaxJobsPerAccount"}, limit.setting))
        return 1;
    if (limit.setting == "MaxWall") return job.least_time == forever ? 0 : job.least_time / 60;
    if (!contains({"GrpTRES", "MaxTRESPerUser", "MaxTRESPerAccount", "MaxTRESPerJob"},
                  limit.setting)) {
        return 0;
    }
    const std::string& resource = limit.resource;
    if (resource == "cpu") return job.needs.cpus;
    if (resource == "node") return job.needs.nodes;
    if (resource == "mem") {
        return job.needs.memory_mb_per_cpu != 0 ? job.needs.memory_mb_per_cpu * job.needs.cpus
                                                : job.needs.memory_mb_per_node * job.needs.nodes;
    }
    if (resource == "gres/gpu") return gpus_of(job, "");
    if (resource.starts_with("gres/gpu:"))
        return gpus_of(job, resource.substr(resource.find(':') + 1));
    return 0;
}

bool is_reached(const Job& job, const Limit& limit) {
    const std::string whose = limit.setting.ends_with("PerUser")      ? std::to_string(job.uid)
                              : limit.setting.ends_with("PerAccount") ? job.account
                                                                      : "";
    // A node that its other jobs are on does not count twice.
    const bool adds_up = limit.resource != "node" && limit.used.contains(whose);
    const auto need = static_cast<std::uint64_t>(need_of(job, limit));
    return need > 0 && need + (adds_up ? limit.used.at(whose) : 0) > limit.value;
}

/// Of the limits of one kind, Slurm heeds only the first QOS's that has one, else the
/// associations'.
std::optional<ReachedLimit> reached_under(const Job& job, const std::string& user,
                                          const Limits& limits, const Partition& partition,
                                          const std::string& own_qos) {
    std::set<std::pair<std::string, std::string>> settled;  // settings and resources
    bool is_scaled = false;
    for (const auto& qos : limits.qos_in_order(own_qos, lower(partition.qos))) {
        is_scaled |= limits.qos.at(qos).scales_associations;
        for (const Limit& limit : limits.qos.at(qos).limits) {
            if (settled.emplace(limit.setting, limit.resource).second && is_reached(job, limit)) {
                return ReachedLimit{describe_qos(qos, own_qos, partition.name), "", limit};
            }
            if (limit.setting.starts_with("MaxJobsPer")) settled.emplace("MaxJobs", "");
        }
    }
    for (const auto* association : limits.chain(user, job.account, partition.name)) {
        if (association == nullptr) continue;
        for (const Limit& limit : association->limits) {
            const bool counts = (!association->user.empty() || limit.setting.starts_with("Grp")) &&
                                !settled.contains({limit.setting, limit.resource}) &&
                                (!is_scaled || limit.resource.empty());
            if (counts && is_reached(job, limit))
                return ReachedLimit{"account " + association->account, association->user, limit};
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<ReachedLimit> reached_limit(const Job& job, const std::string& user,
                                          const Limits& limits,
                                          const std::vector<Partition>& partitions) {
    std::optional<ReachedLimit> reached;
    for (const auto& name : job.needs.partitions) {
        const auto partition = std::ranges::find(partitions, name, &Partition::name);
        if (partition == partitions.end()) return std::nullopt;
        for (const auto& qos : job.qos) {
            reached = reached_under(job, user, limits, *partition, qos);
            if (!reached) return std::nullopt;
        }
    }
    return reached;
}

}  // namespace reserve::starter
