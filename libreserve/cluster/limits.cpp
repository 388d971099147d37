#include "cluster/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/time.hpp"
#include "model/associations.hpp"

namespace reserve::inline cluster {

std::string sacctmgr_settings(const std::vector<Limit>& limits) {
    std::map<std::string, Names> values;
    for (const Limit& each : limits) {
        values[each.setting].push_back(
            each.setting.ends_with("Wall") ? format_duration(static_cast<Time>(each.value) * 60)
            : each.resource.empty()        ? std::to_string(each.value)
                                           : fmt::format("{}={}", each.resource, each.value));
    }
    Names settings;
    for (const auto& [setting, some] : values) settings.push_back(setting + "=" + join(some));
    return join(settings, " ");
}

std::string setting_on_a_qos(const std::string& setting) {
    return setting == "MaxJobs" || setting == "MaxSubmitJobs" ? setting + "PerUser" : setting;
}

std::vector<OwnedLimit> Limits::in_force(const std::string& user, const std::string& account,
                                         const std::string& job_qos, const std::string& partition,
                                         const std::string& partition_qos) const {
    std::vector<OwnedLimit> found;
    std::set<std::pair<std::string, std::string>> settled;  // settings and resources
    bool is_scaled = false;
    for (const auto& name : qos_in_order(job_qos, lower(partition_qos))) {
        is_scaled |= qos.at(name).scales_associations;
        for (const Limit& limit : qos.at(name).limits) {
            if (settled.emplace(limit.setting, limit.resource).second)
                found.push_back({describe_qos(name, job_qos, partition), "", limit});
            if (limit.setting.starts_with("MaxJobsPer")) settled.emplace("MaxJobs", "");
        }
    }
    for (const auto* association : chain(user, account, partition)) {
        if (association == nullptr) continue;
        for (const Limit& limit : association->limits) {
            if ((!association->user.empty() || limit.setting.starts_with("Grp")) &&
                !settled.contains({limit.setting, limit.resource}) &&
                (!is_scaled || limit.resource.empty()))
                found.push_back({"account " + association->account, association->user, limit});
        }
    }
    return found;
}

Names Limits::qos_in_order(const std::string& own, const std::string& of_partition) const {
    const bool overrides = qos.contains(own) && qos.at(own).overrides_partition;
    Names names = overrides ? Names{own, of_partition} : Names{of_partition, own};
    std::erase_if(names, [&](const std::string& name) { return !qos.contains(name); });
    return names;
}

std::vector<const Limits::OfAssociation*> Limits::chain(const std::string& user,
                                                        std::string account,
                                                        const std::string& partition) const {
    const auto find = [&](const std::string& whose, const std::string& where) {
        const auto found = std::ranges::find_if(associations, [&](const auto& each) {
            return each.account == account && equal_ignoring_case(each.user, whose) &&
                   each.partition == where;
        });
        return found == associations.end() ? nullptr : &*found;
    };
    const auto* own = find(user, partition);
    std::vector<const OfAssociation*> found{own != nullptr ? own : find(user, "")};
    for (int depth = 0; !account.empty() && depth < max_account_depth; ++depth) {
        found.push_back(find("", ""));
        account = found.back() == nullptr ? "" : found.back()->parent;
    }
    return found;
}

std::string describe_qos(const std::string& qos, const std::string& own,
                         const std::string& partition) {
    return "QOS " + qos + (qos == own ? "" : " of partition " + partition);
}

}  // namespace reserve::inline cluster
