#include "starter/reached_limit.hpp"

#include <algorithm>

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

}  // namespace

std::optional<OwnedLimit> reached_limit(const Job& job, const std::string& user,
                                        const Limits& limits,
                                        const std::vector<Partition>& partitions) {
    std::optional<OwnedLimit> reached;
    for (const auto& name : job.needs.partitions) {
        const auto partition = std::ranges::find(partitions, name, &Partition::name);
        if (partition == partitions.end()) return std::nullopt;
        for (const auto& qos : job.qos) {
            const auto all = limits.in_force(user, job.account, qos, name, partition->qos);
            const auto found = std::ranges::find_if(
                all, [&](const OwnedLimit& each) { return is_reached(job, each.limit); });
            if (found == all.end()) return std::nullopt;
            reached = *found;
        }
    }
    return reached;
}

}  // namespace reserve::starter
