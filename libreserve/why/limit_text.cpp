#include "why/waiting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/assert.hpp"
#include "starter/limit_check.hpp"
#include "starter/reached_limit.hpp"

namespace reserve::why {
namespace {

struct LimitKind {
    std::string_view reason;  ///< Slurm's, in lower case, with no owner and * for the resource
    std::string_view setting;
    std::string_view unit;  ///< what the value counts, if no resource; * for minutes of one
    std::string_view scope;
    /// Whether it limits each job by itself, so that waiting for others to end does not help.
    bool of_one_job = false;
};

constexpr std::array<LimitKind, 21> limit_kinds{{
    {"grpjobs", "GrpJobs", "running job", "in all"},
    {"grpsubmitjobs", "GrpSubmitJobs", "submitted job", "in all"},
    {"grpwall", "GrpWall", "minute", "of run time in all"},
    {"grp*", "GrpTRES", "", "at once"},
    {"grp*minutes", "GrpTRESMins", "*", "in all"},
    {"grp*runminutes", "GrpTRESRunMins", "*", "still to run at once"},
    {"maxjobs", "MaxJobs", "running job", "at once"},
    {"maxjobsperuser", "MaxJobsPerUser", "running job", "for each user"},
    {"maxjobsperaccount", "MaxJobsPerAccount", "running job", "for each account"},
    {"maxsubmitjob", "MaxSubmitJobs", "submitted job", "at once"},
    {"maxsubmitjobperuser", "MaxSubmitJobsPerUser", "submitted job", "for each user"},
    {"maxsubmitjobsperaccount", "MaxSubmitJobsPerAccount", "submitted job", "for each account"},
    {"max*peruser", "MaxTRESPerUser", "", "at once for each user"},
    {"max*peraccount", "MaxTRESPerAccount", "", "at once for each account"},
    {"max*runminsperuser", "MaxTRESRunMinsPerUser", "*", "still to run for each user"},
    {"max*runminsperaccount", "MaxTRESRunMinsPerAccount", "*", "still to run for each account"},
    {"maxwalldurationperjob", "MaxWall", "minute", "for one job", true},
    {"max*perjob", "MaxTRESPerJob", "", "for one job", true},
    {"max*pernode", "MaxTRESPerNode", "", "on each node of a job", true},
    {"max*minutesperjob", "MaxTRESMinsPerJob", "*", "for one job", true},
    {"min*", "MinTRESPerJob", "", "for one job", true},
}};

/// The kinds of resource that Slurm's reasons tell apart. The last stands for any other.
constexpr std::array<std::string_view, 10> resource_words{
    "cpu", "memory", "mem", "node", "energy", "gres", "license", "bb", "billing", "unknown"};

struct LimitReason {
    const LimitKind* kind;
    std::string_view resource;
    bool of_association;

    bool is_about(const Limit& limit) const {
        if (limit.setting != kind->setting) return false;
        const std::string type = limit.resource.substr(0, limit.resource.find('/'));
        if (resource == "unknown")
            return std::ranges::find(resource_words, type) == resource_words.end();
        return type == resource;
    }
};

/// Reads QOSMaxGRESPerUser, AssocGrpCpuLimit, MaxJobsPerAccount and their like.
std::optional<LimitReason> parse_limit_reason(const std::string& reason) {
    std::string rest = lower(reason);
    const bool of_association = rest.starts_with("assoc");
    rest.erase(0, of_association ? 5 : rest.starts_with("qos") ? 3 : 0);
    for (const std::string_view ending : {"limit", "notsatisfied"}) {
        if (rest.ends_with(ending)) rest.resize(rest.size() - ending.size());
    }
    constexpr std::size_t after_verb = 3;  // grp, max or min
    std::string_view resource;
    for (const auto word : resource_words) {
        if (rest.size() < after_verb || rest.compare(after_verb, word.size(), word) != 0) continue;
        rest.replace(after_verb, word.size(), "*");
        resource = word == "memory" ? "mem" : word;
        break;
    }
    const auto* kind = std::ranges::find(limit_kinds, rest, &LimitKind::reason);
    if (kind == limit_kinds.end()) return std::nullopt;
    return LimitReason{kind, resource, of_association};
}

/// What a limit counts, in the singular: "running job", "a100 GPU", "CPU minute".
std::string unit_of(const LimitKind& kind, std::string_view resource) {
    if (resource.empty()) return std::string(kind.unit);
    const bool in_minutes = kind.unit == "*";
    std::string noun = fmt::format("{} unit", resource == "unknown" ? "resource" : resource);
    if (resource == "cpu") noun = "CPU";
    if (resource == "node") noun = "node";
    if (resource == "mem") noun = in_minutes ? "memory MB" : "megabyte";
    if (resource == "gres") noun = "generic resource";
    if (resource == "gres/gpu") noun = "GPU";
    if (resource.starts_with("gres/gpu:"))
        noun = fmt::format("{} GPU", resource.substr(resource.find(':') + 1));
    return in_minutes ? noun + " minute" : noun;
}

std::string describe_limit(const std::string& owner, const std::string& whom, const LimitKind& kind,
                           const Limit& limit) {
    const std::string unit = unit_of(kind, limit.resource);
    return fmt::format("{} {}{} {}{} {} ({})", owner,
                       kind.setting.starts_with("Min") ? "demands at least" : "allows",
                       whom.empty() ? "" : " " + whom, count_of(limit.value, unit),
                       unit == "megabyte" ? " of memory" : "", kind.scope, kind.setting);
}

const char* opening_for(const LimitKind& kind) {
    return kind.of_one_job ? "As it is, it cannot start under" : "It waits for";
}

Limits limits_if_shown(const Site& site, const std::string& user) {
    try {
        return site.viewer().visible_part_of(site.ask().limits(user, {}));
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::unreachable) throw;
        return {};
    }
}

/// The limits that may be the one meant, since Slurm's reason names only a kind of limit.
struct Candidates {
    Names limits;
    bool some_are_hidden = false;
};

Candidates qos_candidates(const Job& job, const LimitReason& reason, const Limits& limits,
                          const std::vector<Partition>& partitions) {
    Candidates found;
    for (const auto& name : job.needs.partitions) {
        const auto partition = std::ranges::find(partitions, name, &Partition::name);
        found.some_are_hidden |= partition == partitions.end();
        const std::string of_partition = partition == partitions.end() ? "" : lower(partition->qos);
        for (const auto& own : job.qos) {
            Names settled;
            for (const auto& qos : limits.qos_in_order(own, of_partition)) {
                const std::string owner = describe_qos(qos, own, name);
                for (const Limit& limit : limits.qos.at(qos).limits) {
                    if (!reason.is_about(limit) || contains(settled, limit.resource)) continue;
                    settled.push_back(limit.resource);
                    found.limits =
                        followed_by(found.limits, {describe_limit(owner, "", *reason.kind, limit)});
                }
            }
        }
    }
    return found;
}

Candidates association_candidates(const Job& job, const std::string& user,
                                  const LimitReason& reason, const Limits& limits) {
    const std::string_view setting = reason.kind->setting;
    const bool scaled =
        (setting == "GrpTRES" || setting == "MaxTRESPerJob") &&
        std::ranges::any_of(job.qos, [&](const auto& name) {
            return limits.qos.contains(name) && limits.qos.at(name).scales_associations;
        });
    Candidates found;
    auto chain = limits.chain(user, job.account,
                              job.needs.partitions.empty() ? "" : job.needs.partitions.front());
    // An account's Grp limits count for all below it together. Its Max ones are only inherited.
    if (!setting.starts_with("Grp")) chain.resize(1);
    for (const auto* association : chain) {
        found.some_are_hidden |= association == nullptr;
        if (association == nullptr) continue;
        for (const Limit& limit : association->limits) {
            if (!reason.is_about(limit)) continue;
            found.limits.push_back(describe_limit("account " + association->account,
                                                  association->user, *reason.kind, limit) +
                                   (scaled ? ", times its QOS's LimitFactor" : ""));
        }
    }
    return found;
}

const LimitKind& kind_of(const Limit& limit) {
    const auto* kind = std::ranges::find(limit_kinds, limit.setting, &LimitKind::setting);
    RESERVE_ASSERT(kind != limit_kinds.end());
    return *kind;
}

Limits with_nothing_used(Limits limits) {
    for (auto& entry : limits.qos) {
        for (Limit& limit : entry.second.limits) limit.used.clear();
    }
    for (auto& association : limits.associations) {
        for (Limit& limit : association.limits) limit.used.clear();
    }
    return limits;
}

/// Slurm counts every CPU and GPU of such a job's nodes against the limits. This is the least that
/// it can come to.
Job on_whole_nodes(Job job, const std::vector<NodeTraits>& nodes) {
    NodeTraits least = nodes.front();
    int gpus = total(least.gpus);
    for (const NodeTraits& node : nodes) {
        least.cpus = std::min(least.cpus, node.cpus);
        gpus = std::min(gpus, total(node.gpus));
        for (auto& [type, count] : least.gpus)
            count = std::min(count, count_matching(node.gpus, type));
    }
    least.gpus.erase("");
    const int of_no_one_type = gpus - total(least.gpus);
    least.gpus[""] = of_no_one_type;
    job.needs.cpus = std::max(job.needs.cpus, least.cpus * job.needs.nodes);
    if (gpus > 0) job.needs.gpus_per_node = std::move(least.gpus);
    return job;
}

}  // namespace

std::optional<std::string> explain_limit_out_of_reach(const Site& site, const Job& job,
                                                      const std::vector<NodeTraits>& nodes,
                                                      std::string_view whole_nodes_by) {
    const std::string user = site.name_of(job.uid);
    const Limits limits = with_nothing_used(limits_if_shown(site, user));
    const std::vector<Partition> partitions = site.view().partitions();
    auto reached = starter::reached_limit(job, user, limits, partitions);
    std::string cause;
    if (!reached && job.sharing == Sharing::nobody && !nodes.empty()) {
        reached = starter::reached_limit(on_whole_nodes(job, nodes), user, limits, partitions);
        cause = fmt::format(" It takes whole nodes ({}), and Slurm counts all of each.",
                            whole_nodes_by);
    }
    if (!reached) return std::nullopt;
    return fmt::format(
        "As it is, it cannot start under a limit: {}.{}",
        describe_limit(reached->owner, reached->user, kind_of(reached->limit), reached->limit),
        cause);
}

std::optional<std::string> explain_limit(const Job& job, const std::string& user,
                                         const Limits& limits,
                                         const std::vector<Partition>& partitions) {
    const auto reason = parse_limit_reason(job.reason);
    if (!reason) return std::nullopt;
    const LimitKind& kind = *reason->kind;
    const auto [candidates, some_are_hidden] =
        reason->of_association ? association_candidates(job, user, *reason, limits)
                               : qos_candidates(job, *reason, limits, partitions);
    const char* opening = opening_for(kind);
    if (candidates.empty()) {
        const std::string owner =
            reason->of_association ? "account " + job.account +
                                         (kind.setting.starts_with("Grp") ? " or one above it" : "")
                                   : "QOS " + join(job.qos, " or ") + " or its partition's";
        return fmt::format("{} a limit of {}, on {}s {} ({}). Slurm does not show you its value.",
                           opening, owner, unit_of(kind, reason->resource), kind.scope,
                           kind.setting);
    }
    return fmt::format(
        "{} {}: {}{}.", opening, candidates.size() > 1 ? "one of these limits" : "a limit",
        join(candidates, "; "),
        some_are_hidden ? ". Or it is one of that kind that Slurm does not show you" : "");
}

std::optional<std::string> explain_limit(const Site& site, const Job& job) {
    if (!parse_limit_reason(job.reason)) return std::nullopt;
    const std::string user = site.name_of(job.uid);
    return explain_limit(job, user, limits_if_shown(site, user), site.view().partitions());
}

std::optional<std::string> explain_reached_limit(const Site& site, const Job& job) {
    if (!site.controller().enforces_limits) return std::nullopt;
    const std::string user = site.name_of(job.uid);
    const auto reached =
        starter::reached_limit(job, user, limits_if_shown(site, user), site.view().partitions());
    if (!reached) return std::nullopt;
    const LimitKind& kind = kind_of(reached->limit);
    return fmt::format("{} a limit: {}.", opening_for(kind),
                       describe_limit(reached->owner, reached->user, kind, reached->limit));
}

std::optional<std::string> explain_lack_of_licences(const Site& site, const Job& job) {
    if (job.licences.empty()) return std::nullopt;
    const auto free = site.ask().free_licences();
    for (const auto& [name, count] : starter::licences_in(job.licences)) {
        if (!free.contains(name) || free.at(name) >= count) continue;
        const std::int64_t left = std::max<std::int64_t>(0, free.at(name));
        return fmt::format("It waits for licences: it needs {} of {}, and {} {} free.", count,
                           printable(name), left, left == 1 ? "is" : "are");
    }
    return std::nullopt;
}

}  // namespace reserve::why
