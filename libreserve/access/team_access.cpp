#include "access/team_access.hpp"

#include <fmt/format.h>

#include "rules/holders.hpp"

namespace reserve::access {
namespace {

bool has_a_list(const Partition& each) {
    return !each.allow_accounts.empty() || !each.allow_groups.empty() || !each.allow_qos.empty() ||
           !each.deny_accounts.empty() || !each.deny_qos.empty();
}

/// What the nodes have together, by the names that limits use, with the GPUs first.
std::vector<std::pair<std::string, std::uint64_t>> resources_of(const Nodes& all,
                                                                const NodeSet& nodes) {
    std::map<std::string, std::uint64_t> by_type;
    std::uint64_t gpus = 0, cpus = 0;
    for (const auto& name : nodes) {
        const Node* node = all.find(name);
        if (node == nullptr) continue;
        cpus += node->traits.cpus;
        gpus += total(node->traits.gpus);
        for (const auto& [type, count] : node->traits.gpus) by_type["gres/gpu:" + type] += count;
    }
    std::vector<std::pair<std::string, std::uint64_t>> amounts{{"gres/gpu", gpus}};
    amounts.insert(amounts.end(), by_type.begin(), by_type.end());
    amounts.insert(amounts.end(), {{"node", nodes.size()}, {"cpu", cpus}});
    return amounts;
}

std::string amount_of(const std::string& resource, std::uint64_t count) {
    if (resource == "cpu") return count_of(count, "CPU");
    if (resource == "node") return count_of(count, "node");
    const auto colon = resource.find(':');
    return count_of(count,
                    colon == std::string::npos ? "GPU" : resource.substr(colon + 1) + " GPU");
}

/// Whether it is a limit on what running jobs have at once.
bool is_on_the_sum(const Limit& limit, const std::string& resource) {
    return limit.resource == resource &&
           contains({"GrpTRES", "MaxTRESPerAccount", "MaxTRESPerUser"}, limit.setting);
}

bool is_for_one_user(const OwnedLimit& each) {
    return !each.user.empty() || each.limit.setting == "MaxTRESPerUser";
}

bool any_is_below(const Limits& all, const std::string& resource, std::uint64_t amount) {
    const auto has_one = [&](const std::vector<Limit>& limits) {
        return std::ranges::any_of(limits, [&](const Limit& each) {
            return is_on_the_sum(each, resource) && each.value < amount;
        });
    };
    return std::ranges::any_of(all.qos,
                               [&](const auto& each) { return has_one(each.second.limits); }) ||
           std::ranges::any_of(all.associations,
                               [&](const auto& each) { return has_one(each.limits); });
}

}  // namespace

TeamAccess::TeamAccess(const Site& site, const State& state)
    : site_(site), state_(state), partitions_(site.view().partitions()) {
    std::erase_if(partitions_,
                  [&](const Partition& each) { return !is_for_plain_jobs(each, site.policy()); });
}

const SlurmsSetup& TeamAccess::setup() {
    if (!setup_) setup_ = SlurmsSetup::of(site_, partitions_, {}, state_);
    return *setup_;
}

const Limits& TeamAccess::limits() {
    if (!limits_) limits_ = site_.ask().limits("", {});
    return *limits_;
}

const std::vector<Submitter>& TeamAccess::members_of(const std::string& team) {
    if (!members_) {
        members_.emplace();
        const Snapshot snapshot(site_.policy(), state_, {}, site_.accounting());
        for (const Submitter& each : setup().submitters.known) {
            for (const auto& name : snapshot.teams_of(each.identity))
                (*members_)[name].push_back(each);
        }
    }
    std::vector<Submitter>& members = (*members_)[team];
    if (members.empty()) {
        const Members listed =
            rules::members_of(team, state_.team(team), site_.teams_are_accounts());
        const std::string account = listed.accounts.empty() ? "" : lower(listed.accounts.front());
        members.push_back({{"", site_.accounts().with_ancestors(account), listed.groups}});
    }
    return members;
}

NodeSet TeamAccess::out_of_reach(const std::string& team, const NodeSet& nodes,
                                 const std::string& lender) {
    NodeSet left = nodes & site_.view().nodes()->names;
    // An association for one partition keeps its user out of all others.
    const bool goes_by_association = std::ranges::any_of(
        site_.accounts().of_user, [](const auto& each) { return !each.second.partition.empty(); });
    for (const Partition& each : partitions_) {
        if (!goes_by_association && !has_a_list(each)) left = left - each.nodes;
    }
    if (left.empty()) return left;

    std::vector<Submitter> members = members_of(team);
    const auto is_lenders = [&](const Submitter& member) {
        return std::ranges::any_of(members_of(lender), [&](const Submitter& other) {
            return other.identity.user == member.identity.user &&
                   other.identity.accounts == member.identity.accounts;
        });
    };
    if (!lender.empty() && !std::ranges::all_of(members, is_lenders))
        std::erase_if(members, is_lenders);
    for (const Partition& each : partitions_) {
        const auto gets_in = [&](const Submitter& member) {
            // Nothing tells which groups and QOS the first user of a team will have.
            if (!member.identity.user.empty()) return admits(each, member, setup().enforcement);
            Submitter anyone = member;
            if (!member.identity.accounts.empty()) anyone.identity.groups = each.allow_groups;
            Enforcement enforced = setup().enforcement;
            enforced.qos = false;
            enforced.accounts = enforced.accounts && !member.identity.accounts.empty();
            return admits(each, anyone, enforced);
        };
        if (!(each.nodes & left).empty() && std::ranges::any_of(members, gets_in))
            left = left - each.nodes;
    }
    return left;
}

Shortfall TeamAccess::describe_out_of_reach(const std::string& team, const NodeSet& nodes) const {
    Names closed;
    std::string usual = "an open partition";
    for (const Partition& each : partitions_) {
        if (!(each.nodes & nodes).empty()) {
            closed.push_back(each.name);
        } else if (each.is_default) {
            usual = "partition " + each.name;
        }
    }
    const bool one = nodes.size() == 1;
    const std::string add =
        fmt::format("add {} to the Nodes of {} in slurm.conf", nodes.brief(), usual);
    if (closed.empty()) {
        return {fmt::format("{} cannot use {}: {} in no partition for users' plain jobs", team,
                            nodes.brief(), one ? "it is" : "they are"),
                "To mend that, " + add};
    }
    return {
        fmt::format("{} cannot use {}: {} only in partition {}, which Slurm does not let {} into",
                    team, nodes.brief(), one ? "it is" : "they are", first_few(closed), team),
        fmt::format(
            "To mend that, {}; other teams' jobs still stay off. Or let {} into partition {}", add,
            team, closed.front())};
}

/// For each member, the tightest in the partition where that is loosest, and each of those once.
/// None if some member has no limit.
std::vector<OwnedLimit> TeamAccess::limits_that_bind(const std::string& team, const NodeSet& nodes,
                                                     const std::string& resource,
                                                     bool for_each_user) {
    const std::string& own_qos = state_.team(team).own_qos_under(site_.policy());
    std::map<std::pair<std::string, std::string>, OwnedLimit> binding;  // by owner, and for whom
    for (const Submitter& member : members_of(team)) {
        const std::string& user = member.identity.user;
        const Names& accounts = member.identity.accounts;
        std::optional<OwnedLimit> loosest;
        for (const Partition& each : partitions_) {
            if (accounts.empty() || (each.nodes & nodes).empty() ||
                (!user.empty() && !admits(each, member, setup().enforcement)))
                continue;
            const bool gets_own_qos =
                site_.qos_table().can_replace(member.default_qos, own_qos, {each.name});
            auto all =
                limits().in_force(user, accounts.front(),
                                  gets_own_qos ? own_qos : member.default_qos, each.name, each.qos);
            std::erase_if(all, [&](const OwnedLimit& one) {
                return !is_on_the_sum(one.limit, resource) || is_for_one_user(one) != for_each_user;
            });
            if (all.empty() || (for_each_user && user.empty())) return {};
            const OwnedLimit& tightest = *std::ranges::min_element(
                all, {}, [](const OwnedLimit& one) { return one.limit.value; });
            if (!loosest || tightest.limit.value > loosest->limit.value) loosest = tightest;
        }
        if (!loosest) continue;
        const bool is_for_account = loosest->limit.setting == "MaxTRESPerAccount";
        binding.emplace(std::pair(loosest->owner, for_each_user    ? user
                                                  : is_for_account ? accounts.front()
                                                                   : ""),
                        *loosest);
    }
    std::vector<OwnedLimit> found;
    found.reserve(binding.size());
    for (auto& entry : binding) found.push_back(std::move(entry.second));
    return found;
}

std::optional<Shortfall> TeamAccess::limit_below(const std::string& team, const NodeSet& nodes) {
    if (!site_.controller().enforces_limits) return std::nullopt;
    for (const auto& [resource, held] : resources_of(*site_.view().nodes(), nodes)) {
        if (!any_is_below(limits(), resource, held)) continue;
        for (const bool for_each_user : {false, true}) {
            std::uint64_t most = 0;
            Names names;
            const auto binding = limits_that_bind(team, nodes, resource, for_each_user);
            for (const auto& [owner, user, limit] : binding) {
                most += limit.value;
                names.push_back(fmt::format("{}{} has {}",
                                            user.empty() ? "" : "user " + user + " in ", owner,
                                            sacctmgr_settings({limit})));
            }
            if (binding.empty() || most >= held) continue;
            const Viewer& viewer = site_.viewer();
            const bool is_hidden =
                viewer.is_limited && viewer.hidden.accounts && !viewer.knows(team);
            const std::string& own_qos = state_.team(team).own_qos_under(site_.policy());
            const Limit enough{binding.front().limit.setting, resource, held};
            return Shortfall{
                fmt::format(
                    "{} can use only {} of its {} at once: {}", team, most,
                    amount_of(resource, held),
                    is_hidden ? "Slurm has a limit on it" : first_few(sorted_unique(names))),
                own_qos.empty() ? fmt::format("To lift that on its own nodes alone, set own_qos: "
                                              "owner in {}, and run reservectl setup",
                                              site_.policy_path())
                : binding.front().owner == "QOS " + own_qos
                    ? fmt::format("To raise that: sacctmgr modify qos {} set {}", own_qos,
                                  sacctmgr_settings({enough}))
                    : fmt::format(
                          "QOS {} does not lift that yet: reservectl setup prints the commands",
                          own_qos)};
        }
    }
    return std::nullopt;
}

}  // namespace reserve::access
