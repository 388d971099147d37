#include "check/setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "imports/conf_partitions.hpp"

namespace reserve::check {
namespace {

using PartitionLine = config::SlurmConf::PartitionLine;

/// Adds REQUEUE to a PreemptMode, and keeps words that may go with it, such as GANG.
std::string with_requeue(std::string_view preempt_mode) {
    Names words = split(preempt_mode);
    std::erase_if(words, [](const auto& word) {
        return contains({"off", "cluster"}, lower(word));
    });
    return join(followed_by({"REQUEUE"}, words));
}

/// One of the site's partition lines, or a new one, with a note of each change to it.
class PartitionEdit {
public:
    explicit PartitionEdit(PartitionLine original) : partition(std::move(original)) {}

    void set(const std::string& key, const std::string& value) {
        const auto old = partition.find(key);
        changes_.push_back(
            fmt::format("{}={}{}", key, value, old ? " for your " + printable(*old) : ""));
        auto& settings = partition.line.settings;
        if (!partition.line.find(key)) settings.push_back({key, value});
        for (auto& setting : settings) {
            if (equal_ignoring_case(setting.key, key)) setting.value = value;
        }
    }

    void set_tier(std::uint32_t tier) {
        const auto priority = partition.find("Priority");
        if (partition.defaults.find("Priority")) {
            set("Priority", std::to_string(tier));
            changes_.back() += " (its PriorityJobFactor too, since DEFAULT has a Priority)";
            // Priority sets both PriorityJobFactor and PriorityTier, and only the tier is to
            // change.
        } else if (priority) {
            std::erase_if(partition.line.settings, [](const config::ConfSetting& setting) {
                return contains({"priority", "priorityjobfactor", "prioritytier"},
                                lower(setting.key));
            });
            partition.line.settings.push_back({"PriorityJobFactor", *priority});
            partition.line.settings.push_back({"PriorityTier", std::to_string(tier)});
            changes_.push_back(fmt::format("PriorityTier={} for the tier of your Priority={}", tier,
                                           printable(*priority)));
        } else {
            set("PriorityTier", std::to_string(tier));
        }
    }

    void print_if_changed(Names& lines, std::string_view purpose) const {
        if (changes_.empty()) return;
        lines.push_back(fmt::format("# In place of the line at {}, {}. It sets only {}:",
                                    partition.line.place, purpose, join(changes_, " and ")));
        lines.push_back(partition.line.text());
    }

    PartitionLine partition;

private:
    Names changes_;
};

class ScavengingPlanner {
public:
    ScavengingPlanner(Site& site, const config::SlurmConf& conf)
        : site_(site),
          conf_(conf),
          scavenge_(site.policy().scavenge),
          partitions_(conf.partition_lines()),
          type_(join(plugin_names(conf.value("PreemptType")))),
          mode_(conf.value("PreemptMode")),
          was_off_(type_.empty() || type_ == "none") {}

    ScavengingSetup plan() && {
        if (was_off_) turn_preemption_on();
        if (!scavenge_.qos.empty()) plan_qos();
        if (scavenge_.partitions.empty()) return std::move(result_);
        if (type_ == "partition_prio" || (type_ == "qos" && !scavenge_.qos.empty())) {
            for (const auto& name : scavenge_.partitions) plan_partition(name);
        } else {
            remark_on_type("a partition alone", "List a preemptable QOS under scavenge");
        }
        if (was_off_ && type_ == "partition_prio") protect_other_partitions();
        return std::move(result_);
    }

private:
    void turn_preemption_on() {
        type_ = scavenge_.qos.empty() ? "partition_prio" : "qos";
        result_.settings.push_back("PreemptType=preempt/" + type_);
        if (config::frees_nodes(mode_)) return;
        if (!mode_.empty())
            result_.settings.push_back(
                fmt::format("# Your PreemptMode={} preempts nothing.", mode_));
        mode_ = with_requeue(mode_);
        result_.settings.push_back("PreemptMode=" + mode_);
    }

    /// A cluster has only one PreemptType, and changing it would end the preemption that the site
    /// has now. So this only advises.
    void remark_on_type(std::string_view unfit, std::string_view remedy) {
        result_.remarks.push_back(fmt::format(
            "# Your PreemptType=preempt/{} stays, and cannot preempt by {}.", type_, unfit));
        result_.remarks.push_back(
            fmt::format("# {} in {}, and run setup again.", remedy, site_.policy_path()));
    }

    void plan_qos() {
        if (type_ != "qos") return remark_on_type("QOS", "List only partitions under scavenge");
        // If preemption was off, the QOS need setting up in any case, so slurmctld is not asked.
        const bool is_known = !was_off_ && site_.controller_answers() && site_.accounting();
        const auto all = is_known ? site_.view().qos() : std::vector<Qos>{};
        Names unpreempted;
        for (const auto& name : scavenge_.qos) {
            if (std::ranges::find(all, name, &Qos::name) == all.end()) {
                result_.remarks.push_back(fmt::format("# Run{}: sacctmgr add qos {}",
                                                      is_known ? "" : ", unless it exists", name));
            }
            const auto preempts_it = [&](const Qos& qos) {
                return !contains(scavenge_.qos, qos.name) && contains(qos.preempts, name);
            };
            if (std::ranges::none_of(all, preempts_it)) unpreempted.push_back(name);
        }
        if (unpreempted.empty()) return;
        result_.remarks.push_back(
            "# Run, for each QOS of the owners: sacctmgr modify qos normal set Preempt+=" +
            join(unpreempted));
    }

    void plan_partition(const std::string& name) {
        if (type_ != "qos") remark_on_lowest_tier(name);
        const auto found = std::ranges::find(partitions_, name, &PartitionLine::name);
        if (found == partitions_.end()) return add_partition(name);
        PartitionEdit edit(*found);
        if (type_ == "qos") {
            admit_only_scavengers(edit);
        } else {
            const auto lowest = lowest_tier_around(name);
            if (lowest && found->tier() >= *lowest && found->tier() > 0)
                edit.set_tier(std::max(*lowest, 1U) - 1);
            const std::string mode = found->find("PreemptMode").value_or(mode_);
            if (!config::frees_nodes(mode)) edit.set("PreemptMode", "REQUEUE");
        }
        edit.print_if_changed(result_.partitions, "so that owners can preempt its jobs");
    }

    void add_partition(const std::string& name) {
        // At the end of the file it gets what the last DEFAULT line gives.
        auto lines = conf_.lines();
        lines.push_back({name, {{"PartitionName", name}, {"Nodes", "ALL"}}});
        PartitionEdit edit(config::SlurmConf(std::move(lines)).partition_lines().back());
        const PartitionLine& partition = edit.partition;
        edit.set_tier(0);
        if (was_off_ || !config::frees_nodes(partition.find("PreemptMode").value_or(mode_)))
            edit.set("PreemptMode", "REQUEUE");
        if (partition.find("Default")) edit.set("Default", "NO");
        if (type_ == "qos") admit_only_scavengers(edit);
        result_.partitions.emplace_back("# Add this after your other partitions:");
        result_.partitions.push_back(partition.line.text());
    }

    /// Under preempt/qos, a job in any other QOS could take a lent node for good.
    void admit_only_scavengers(PartitionEdit& edit) {
        const Names allowed = split(lower(edit.partition.find("AllowQOS").value_or("")));
        const Names denied = split(lower(edit.partition.find("DenyQOS").value_or("")));
        const bool takes_any = allowed.empty() || allowed == Names{"all"};
        Names kept = takes_any ? scavenge_.qos : allowed;
        std::erase_if(kept, [&](const std::string& qos) {
            return !contains(scavenge_.qos, qos) || (takes_any && contains(denied, qos));
        });
        if (kept.empty()) {
            result_.remarks.push_back(fmt::format(
                "# Partition {} admits no QOS that is under scavenge: give it AllowQOS={}, or list "
                "its own there.",
                edit.partition.name(), join(scavenge_.qos)));
        } else if (kept != allowed) {
            edit.set("AllowQOS", join(kept));
        }
    }

    /// The partitions, scavengers' aside, that have nodes in common with this one.
    std::vector<const PartitionLine*> others_around(const std::string& name) {
        std::vector<const PartitionLine*> others;
        for (const auto& other : partitions_) {
            if (other.name() != name && !contains(scavenge_.partitions, other.name()) &&
                may_overlap(name, other.name()))
                others.push_back(&other);
        }
        return others;
    }

    std::optional<std::uint32_t> lowest_tier_around(const std::string& name) {
        std::optional<std::uint32_t> lowest;
        for (const PartitionLine* other : others_around(name))
            lowest = std::min(other->tier(), lowest.value_or(config::conf_infinite));
        return lowest;
    }

    /// A partition in tier 0 cannot preempt anything. This only says so, since raising its tier
    /// would change its order among the site's other partitions.
    void remark_on_lowest_tier(const std::string& name) {
        for (const PartitionLine* other : others_around(name)) {
            if (other->tier() > 0) continue;
            result_.remarks.push_back(
                fmt::format("# Partition {} ({}) is in tier 0, so its jobs cannot preempt those of "
                            "{}: raise it.",
                            other->name(), other->line.place, name));
        }
    }

    /// Turning preemption on would also let the site's higher tiers preempt its lower ones. This
    /// sets PreemptMode=OFF on those, so that only scavengers are preempted.
    void protect_other_partitions() {
        for (const auto& partition : partitions_) {
            if (contains(scavenge_.partitions, partition.name()) || partition.find("PreemptMode"))
                continue;
            const auto is_higher = [&](const PartitionLine* other) {
                return other->tier() > partition.tier();
            };
            if (std::ranges::none_of(others_around(partition.name()), is_higher)) continue;
            PartitionEdit edit(partition);
            edit.set("PreemptMode", "OFF");
            edit.print_if_changed(result_.partitions, "so that its jobs are still never preempted");
        }
    }

    /// Whether two partitions share a node. True too if slurm.conf alone cannot tell.
    bool may_overlap(const std::string& one, const std::string& other) {
        if (!nodes_) {
            nodes_.emplace();
            try {
                for (auto& partition : imports::partitions_in(conf_))
                    (*nodes_)[partition.name] = std::move(partition.nodes);
            } catch (const Error&) {
                nodes_->clear();
            }
        }
        const auto is_known = [&](const std::string& name) {
            return nodes_->contains(name) && !nodes_->at(name).empty();
        };
        return !is_known(one) || !is_known(other) || !(nodes_->at(one) & nodes_->at(other)).empty();
    }

    Site& site_;
    const config::SlurmConf& conf_;
    const Policy::Scavenge& scavenge_;
    std::vector<PartitionLine> partitions_;
    std::string type_, mode_;  ///< the cluster's, once our lines are in
    bool was_off_;
    std::optional<std::map<std::string, NodeSet>> nodes_;
    ScavengingSetup result_;
};

}  // namespace

ScavengingSetup set_up_scavenging(Site& site, const config::SlurmConf& conf) {
    const Policy::Scavenge& scavenge = site.policy().scavenge;
    if (scavenge.qos.empty() && scavenge.partitions.empty()) return {};
    return ScavengingPlanner(site, conf).plan();
}

}  // namespace reserve::check
