#include "check/own_qos.hpp"

#include <fmt/format.h>

namespace reserve::check {
namespace {

using enum Finding::Severity;

/// So high that no team reaches it. A QOS lifts a limit only by setting the same one.
Limit lifted(const Limit& limit, Time max_wall) {
    constexpr std::uint64_t many = 1'000'000'000, ten_years = 3650ULL * 24 * 60;
    const std::string setting = setting_on_a_qos(limit.setting);
    const bool is_on_minutes = setting.find("Mins") != std::string::npos;
    return {setting, limit.resource,
            setting == "MaxWall"   ? static_cast<std::uint64_t>(max_wall / 60)
            : setting == "GrpWall" ? ten_years
            : is_on_minutes        ? many * 1000
                                   : many};
}

/// What one QOS for own nodes needs.
class Planner {
public:
    Planner(const Site& site, const State& state, access::TeamAccess& access, std::string qos)
        : site_(site),
          limits_(access.limits()),
          qos_(std::move(qos)),
          present_(site.qos_table().find(qos_)),
          is_sites_(qos_ == site.policy().own_qos) {
        NodeSet held;
        for (const auto& team : state.team_names()) {
            if (state.team(team).own_qos_under(site.policy()) != qos_) continue;
            held = held | state.nodes_of(team, {});
            const auto& members = access.members_of(team);
            members_.insert(members_.end(), members.begin(), members.end());
            teams_accounts_ =
                followed_by(std::move(teams_accounts_),
                            members_of(team, state.team(team), site.teams_are_accounts()).accounts);
        }
        for (const auto& each : members_) {
            accounts_ = followed_by(std::move(accounts_), each.identity.accounts);
            usual_qos_ = followed_by(std::move(usual_qos_), {each.default_qos});
        }
        if (usual_qos_.empty()) usual_qos_ = {"normal"};
        partitions_ = site.view().partitions();
        std::erase_if(partitions_, [&](const Partition& each) {
            return !access::is_for_plain_jobs(each, site.policy()) ||
                   contains(site.policy().exempt.partitions, each.name) ||
                   (!held.empty() && (each.nodes & held).empty());
        });
    }

    std::vector<OwnQosNeed> plan(const Associations& associations) && {
        plan_billing();
        plan_time();
        if (site_.controller().enforces_limits) plan_limits();
        plan_rank();
        if (present_ == nullptr) {
            needs_ = {
                {problem,
                 fmt::format("Slurm has no QOS {}, so jobs pay as usual on their own nodes", qos_),
                 {fmt::format("add qos {} {}", qos_, join(settings_, " "))}}};
        }
        plan_associations(associations);
        plan_partitions();
        if (!site_.controller().enforces_limits) return std::move(needs_);
        Names partitions;
        for (const Partition& each : partitions_) partitions.push_back(each.name);
        for (auto& need : limits_to_move(site_, limits_, accounts_, partitions, usual_qos_.front()))
            needs_.push_back(std::move(need));
        return std::move(needs_);
    }

private:
    /// `lack` is what is wrong without the setting.
    void want(const std::string& setting, Finding::Severity severity, const std::string& lack) {
        std::string for_a_new_one = setting;
        if (const auto plus = setting.find("+="); plus != std::string::npos)
            for_a_new_one.erase(plus, 1);
        settings_.push_back(for_a_new_one);
        needs_.push_back({severity,
                          fmt::format("QOS {} {}", qos_, lack),
                          {fmt::format("modify qos {} set {}", qos_, setting)}});
    }

    /// A team's own QOS may carry over the price of a partition that it had.
    void plan_billing() {
        if (present_ != nullptr && present_->usage_factor < 1) return;
        want("UsageFactor=0", is_sites_ ? problem : advice,
             "bills jobs in full, so owners lose fair share on their own nodes");
        if (present_ == nullptr || is_sites_) return;
        OwnQosNeed& need = needs_.back();
        need.advice = "Unless you mean that: sacctmgr " + join(std::exchange(need.commands, {}));
    }

    void plan_time() {
        const QosTimes has = present_ != nullptr ? present_->times : QosTimes{};
        const bool is_new = present_ == nullptr;
        Names flags;
        if (!has.lifts_max_time &&
            (is_new || std::ranges::any_of(partitions_, [](const Partition& each) {
                 return each.max_time != forever;
             })))
            flags.emplace_back("PartitionTimeLimit");
        if (!has.overrides_partition &&
            (is_new || std::ranges::any_of(
                           partitions_, [](const Partition& each) { return !each.qos.empty(); })))
            flags.emplace_back("OverPartQOS");
        if (flags.empty()) return;
        want("Flags+=" + join(flags), problem,
             fmt::format("lacks the flag {}, so the partitions' limits hold on own nodes",
                         join(flags, " and ")));
    }

    /// 30 days, or more where a job may have more already. `forever` if it may have any time.
    Time longest_general_time() const {
        Time longest = 30 * seconds_a_day;
        for (const Partition& each : partitions_) {
            for (const auto& usual : usual_qos_)
                longest =
                    std::max(longest, site_.qos_table().longest_time(usual, {each.name}, nullptr));
        }
        return longest;
    }

    void plan_limits() {
        const Time longest = longest_general_time();
        std::map<std::pair<std::string, std::string>, Limit> wanted;
        Names general;
        const auto lift = [&](const std::vector<Limit>& limits, const std::string& whose) {
            for (const Limit& limit : limits) {
                const Limit high = lifted(limit, std::min(longest, 365 * seconds_a_day));
                const auto is_same = [&](const Limit& own) { return own.is_like(high); };
                if (limit.setting.starts_with("Min") ||
                    (present_ != nullptr && limits_.qos.contains(qos_) &&
                     std::ranges::any_of(limits_.qos.at(qos_).limits, is_same)))
                    continue;
                if (wanted.emplace(std::pair(high.setting, high.resource), high).second)
                    general.push_back(fmt::format("{} of {}", sacctmgr_settings({limit}), whose));
            }
        };
        for (const auto& each : limits_.associations) {
            // A new QOS for the whole site is also for the teams that are yet to get nodes.
            if ((is_sites_ && present_ == nullptr) || contains(accounts_, each.account))
                lift(each.limits, "account " + each.account);
        }
        for (const Partition& each : partitions_) {
            if (const auto found = limits_.qos.find(lower(each.qos)); found != limits_.qos.end())
                lift(found->second.limits, describe_qos(found->first, "", each.name));
        }
        // PartitionTimeLimit alone would let a job ask for any time at all.
        if (present_ == nullptr && longest != forever)
            wanted.emplace(std::pair("MaxWall", ""), lifted({"MaxWall"}, longest));
        std::vector<Limit> all;
        all.reserve(wanted.size());
        for (auto& entry : wanted) all.push_back(std::move(entry.second));
        if (!all.empty())
            want(sacctmgr_settings(all), problem,
                 fmt::format("does not lift {}, which therefore holds on own nodes",
                             first_few(general)));
    }

    void plan_rank() {
        Names victims = site_.policy().scavenge.qos;
        std::uint32_t priority = 0;
        for (const auto& name : usual_qos_) {
            const Qos* usual = site_.qos_table().find(name);
            if (usual == nullptr) continue;
            victims = followed_by(std::move(victims), usual->preempts);
            priority = std::max(priority, usual->priority);
        }
        std::erase_if(victims, [&](const std::string& name) {
            return name == qos_ || (present_ != nullptr && contains(present_->preempts, name));
        });
        if (!victims.empty())
            want("Preempt+=" + join(victims), problem,
                 fmt::format("cannot preempt {}, so an owner would wait for those jobs",
                             join(victims, " or ")));
        if (priority > (present_ != nullptr ? present_->priority : 0))
            want(fmt::format("Priority={}", priority), advice,
                 "has a lower Priority than its teams' default QOS, so their other jobs go first");
    }

    /// Slurm takes an association's only QOS for its default, which a second one would end.
    Names commands_to_keep_defaults(const Associations& all,
                                    const std::vector<const Associations::User*>& users) const {
        Names commands;
        for (const auto* user : users) {
            if (user->sets_default_qos || user->default_qos.empty() ||
                user->default_qos == "normal")
                continue;
            const bool is_accounts = all.qos_of(user->account) == Names{user->default_qos};
            const std::string where = is_accounts ? "account where name=" + user->account
                                                  : fmt::format("user where name={} account={}",
                                                                user->name, user->account);
            commands = followed_by(std::move(commands),
                                   {fmt::format("modify {}{} set DefaultQOS={}", where,
                                                on_this_cluster(site_), user->default_qos)});
        }
        return commands;
    }

    void plan_associations(const Associations& all) {
        std::set<std::pair<std::string, std::string>> are_members;
        for (const auto& each : members_) {
            if (!each.identity.accounts.empty())
                are_members.emplace(each.identity.user, each.identity.accounts.front());
        }
        std::vector<const Associations::User*> lacking;
        Names by_default, names, whole_accounts;
        std::map<std::string, Names> single_users;  // by account
        for (const auto& user : all.users) {
            if (user.default_qos == qos_) by_default.push_back(user.name);
            if (!are_members.contains({user.name, user.account}) || user.qos.grants(qos_) == true)
                continue;
            lacking.push_back(&user);
            names.push_back(user.name);
            const bool is_teams = std::ranges::any_of(teams_accounts_, [&](const auto& each) {
                return all.is_under(user.account, lower(each));
            });
            (is_teams ? whole_accounts : single_users[user.account])
                .push_back(is_teams ? user.account : user.name);
        }
        if (!by_default.empty()) {
            needs_.push_back({problem,
                              fmt::format("QOS {} is the default of {}, whose plain jobs can "
                                          "therefore use no node but their team's own",
                                          qos_, first_few(sorted_unique(by_default))),
                              {},
                              "Give them another DefaultQOS. Their jobs get this one on their own "
                              "nodes by themselves"});
        }
        if (lacking.empty() || !site_.controller().enforces_qos) return;
        if (site_.policy().mode != Mode::enforce) {
            return needs_.push_back({advice,
                                     fmt::format("nothing keeps QOS {} to own nodes under this "
                                                 "mode, so no user is to have it yet",
                                                 qos_),
                                     {},
                                     "Run reservectl setup again under mode: enforce"});
        }
        Names commands = commands_to_keep_defaults(all, lacking);
        const auto give = [&](const std::string& where) {
            commands.push_back(
                fmt::format("modify {}{} set QOS+={}", where, on_this_cluster(site_), qos_));
        };
        if (!whole_accounts.empty()) {
            // The first is for the users to come. It does not reach one who has a list of their
            // own.
            give("account where name=" + join(sorted_unique(whole_accounts)));
            give("user where account=" + join(sorted_unique(whole_accounts)));
        }
        for (const auto& [account, users] : single_users)
            give(fmt::format("user where name={} account={}", join(sorted_unique(users)), account));
        needs_.push_back(
            {problem,
             fmt::format("{} may not ask for QOS {}, so their jobs meet the general limits at "
                         "submit, and get it only once the watcher has seen them",
                         first_few(sorted_unique(names)), qos_),
             std::move(commands)});
    }

    void plan_partitions() {
        for (const Partition& each : partitions_) {
            const PartitionTerms terms = each.terms();
            if (terms.admits(qos_) || std::ranges::none_of(usual_qos_, [&](const auto& usual) {
                    return terms.admits(usual);
                }))
                continue;
            needs_.push_back(
                {problem,
                 fmt::format("partition {} does not admit QOS {}, so jobs there pay as usual on "
                             "their own nodes",
                             each.name, qos_),
                 {},
                 terms.allow_qos.empty()
                     ? fmt::format("Take {} out of DenyQOS on its line in slurm.conf", qos_)
                     : fmt::format("Set AllowQOS={},{} on its line in slurm.conf",
                                   join(terms.allow_qos), qos_)});
        }
    }

    const Site& site_;
    const Limits& limits_;
    std::string qos_;
    const Qos* present_;  ///< null if Slurm lacks it
    bool is_sites_;       ///< the policy's, and not only some team's
    std::vector<access::Submitter> members_;
    Names teams_accounts_;  ///< those that the teams list
    Names accounts_;        ///< of the members, with the ancestors
    Names usual_qos_;
    std::vector<Partition> partitions_;  ///< through which the teams get to their nodes
    Names settings_;                     ///< for sacctmgr add qos
    std::vector<OwnQosNeed> needs_;
};

}  // namespace

std::string on_this_cluster(const Site& site) {
    const std::string name =
        site.slurm_conf() != nullptr ? site.slurm_conf()->value("ClusterName") : "";
    return name.empty() ? "" : " cluster=" + lower(name);
}

std::vector<OwnQosNeed> own_qos_needs(const Site& site, const State& state,
                                      access::TeamAccess& access) {
    const Names names = own_qos_names(site.policy(), state);
    if (names.empty()) return {};
    if (!site.accounting()) {
        return {
            {problem,
             fmt::format("own_qos is {}, but this cluster has no accounting, so Slurm has no QOS",
                         first_few(names)),
             {},
             "Set up slurmdbd, or remove own_qos"}};
    }
    const Associations associations = site.ask().associations();
    std::vector<OwnQosNeed> needs;
    for (const auto& qos : names) {
        for (auto& need : Planner(site, state, access, qos).plan(associations)) {
            if (std::ranges::find(needs, need.message, &OwnQosNeed::message) == needs.end())
                needs.push_back(std::move(need));
        }
    }
    return needs;
}

void check_own_qos(Site& site, const State& state, access::TeamAccess& access, Findings& findings) {
    if (site.policy().mode == Mode::off) return;
    for (const auto& [severity, message, commands, otherwise] : own_qos_needs(site, state, access))
        findings.all.push_back(
            {severity, "own-qos", message,
             commands.empty() ? otherwise : "sacctmgr " + join(commands, "; sacctmgr ")});
}

}  // namespace reserve::check
