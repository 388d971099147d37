// A QOS can lift an association's limit, or a partition's, for its own jobs. But Slurm still counts
// those jobs towards it, so an owner who fills its nodes has less room on the shared ones. Only a
// limit on the other jobs' QOS is free of that.
#include <fmt/format.h>

#include "check/own_qos.hpp"

namespace reserve::check {
namespace {

/// The setting of a QOS that limits the same jobs. Empty for a limit on a single job, and for one
/// on minutes, to which UsageFactor=0 adds nothing.
std::string successor_of(const Limit& limit, bool is_of_user) {
    const std::string whose = is_of_user ? "PerUser" : "PerAccount";
    if (limit.setting == "GrpTRES") return "MaxTRES" + whose;
    if (limit.setting == "GrpJobs") return "MaxJobs" + whose;
    if (limit.setting == "GrpSubmitJobs") return "MaxSubmitJobs" + whose;
    const std::string same = setting_on_a_qos(limit.setting);
    return same != limit.setting ? same : "";
}

bool adds_up(const Limit& limit) {
    return limit.setting.find("Mins") == std::string::npos && limit.setting != "GrpWall" &&
           (limit.setting.starts_with("Grp") || limit.setting.ends_with("PerUser") ||
            limit.setting.ends_with("PerAccount"));
}

std::string clearing(const Limit& limit) {
    return limit.setting + (limit.resource.empty() ? "" : "=" + limit.resource) + "=-1";
}

OwnQosNeed need_to_move(const Limit& limit, const Limit& moved, const std::string& whose,
                        const std::string& where, const std::string& usual_qos) {
    return {Finding::Severity::advice,
            fmt::format("jobs on own nodes still count towards {} of {}, which leaves less for "
                        "those on other nodes",
                        sacctmgr_settings({limit}), whose),
            {},
            fmt::format("Move it to QOS {0}, where it holds for all who use that: sacctmgr modify "
                        "qos {0} set {1}; sacctmgr modify {2} set {3}",
                        usual_qos, sacctmgr_settings({moved}), where, clearing(limit))};
}

}  // namespace

std::vector<OwnQosNeed> limits_to_move(const Site& site, const Limits& limits,
                                       const Names& accounts, const Names& partitions,
                                       const std::string& usual_qos) {
    struct Holders {
        Limit limit;
        Names accounts;
    };
    std::map<std::pair<std::string, bool>, Holders>
        alike;  // by the limit, and whether users have it
    for (const auto& each : limits.associations) {
        if (!contains(accounts, each.account)) continue;
        const auto parents = limits.chain("", each.user.empty() ? each.parent : each.account, "");
        for (const Limit& limit : each.limits) {
            const auto is_same = [&](const Limit& other) {
                return other.is_like(limit) && other.value == limit.value;
            };
            const bool is_inherited = limit.setting.starts_with("Max") &&
                                      parents.front() != nullptr &&
                                      std::ranges::any_of(parents.front()->limits, is_same);
            if (is_inherited || successor_of(limit, false).empty()) continue;
            Holders& holders = alike[{sacctmgr_settings({limit}), !each.user.empty()}];
            holders.limit = limit;
            holders.accounts.push_back(each.account);
        }
    }
    std::vector<OwnQosNeed> needs;
    for (const auto& [key, holders] : alike) {
        const Names names = sorted_unique(holders.accounts);
        Limit moved = holders.limit;
        moved.setting = names == Names{"root"} && moved.setting.starts_with("Grp")
                            ? moved.setting
                            : successor_of(moved, key.second);
        needs.push_back(need_to_move(
            holders.limit, moved,
            fmt::format("{}account {}", key.second ? "users in " : "", first_few(names)),
            (key.second ? "user where account=" : "account where name=") + join(names) +
                on_this_cluster(site),
            usual_qos));
    }
    for (const Partition& each : site.view().partitions()) {
        const auto qos = limits.qos.find(lower(each.qos));
        if (qos == limits.qos.end() || !contains(partitions, each.name)) continue;
        for (const Limit& limit : qos->second.limits) {
            if (!adds_up(limit)) continue;
            OwnQosNeed need = need_to_move(limit, limit, describe_qos(qos->first, "", each.name),
                                           "qos " + qos->first, usual_qos);
            if (qos->first == usual_qos)
                need.advice = fmt::format(
                    "Take QOS={} off that partition's line in slurm.conf. The limit then holds for "
                    "the jobs that have that QOS themselves",
                    usual_qos);
            needs.push_back(std::move(need));
        }
    }
    return needs;
}

}  // namespace reserve::check
