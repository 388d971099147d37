#include <fmt/format.h>

#include "check/check.hpp"
#include "config/partition_features.hpp"
#include "model/names.hpp"
#include "sync/node_plan.hpp"

namespace reserve::check {
namespace {

/// For each feature, the nodes on which `sync` adds it to what slurm.conf says, or takes it off.
std::map<std::string, Names> overridden_features(Site& site, const config::SlurmConf& conf) {
    const auto snapshot = site.current_snapshot();
    const auto nodes = sync::nodes_to_plan_for(site, snapshot->state(), {});
    const sync::NodeWishes wishes(*snapshot, *nodes, site.now());
    std::map<std::string, Names> overridden;
    for (const auto& node : nodes->names) {
        const auto* line = conf.find_node(node);
        const Names configured = line != nullptr ? line->features() : Names{};
        Names theirs = configured;
        std::erase_if(theirs, is_holder_feature);
        const Names synced = followed_by(theirs, wishes.features(node, theirs));
        for (const auto& feature : followed_by(synced, configured)) {
            if (contains(synced, feature) != contains(configured, feature))
                overridden[feature].push_back(node);
        }
    }
    return overridden;
}

}  // namespace

void check_hidden_nodes(Site& site, Findings& findings) {
    const NodeSet hidden = site.view().nodes()->hidden();
    if (hidden.empty()) return;
    const std::string fact = fmt::format(
        "Slurm hides {} ({})", count_of(hidden.size(), "powered-down cloud node"), hidden.brief());
    if (hidden.size() > most_hidden_nodes_asked) {
        return findings.problem(
            "hidden-nodes",
            fmt::format("{}. Only {} can be asked for by name, so the others get no features "
                        "while they sleep, and nodes leaves them out",
                        fact, most_hidden_nodes_asked),
            std::string(hidden_nodes_remedy));
    }
    findings.advise("hidden-nodes",
                    fact +
                        ", so sync and nodes must ask for each by name, and the page, report "
                        "and reserve --count leave them out",
                    std::string(hidden_nodes_remedy));
}

void check_node_sets(Site& site, Findings& findings) {
    const config::SlurmConf* conf = site.slurm_conf();
    if (conf == nullptr || site.policy().mode == Mode::off) return;
    const auto sources = config::partition_features(*conf);
    if (sources.empty()) return;
    const auto overridden = overridden_features(site, *conf);
    for (const auto& source : sources) {
        const auto nodes = overridden.find(source.feature);
        if (nodes == overridden.end()) continue;
        findings.problem("node-set", source.unsteady_with(NodeSet(nodes->second)),
                         is_holder_feature(source.feature)
                             ? "That feature follows the reservations: name the nodes on that line"
                             : fmt::format("Put {} on those nodes' NodeName lines, or name the "
                                           "nodes on that line",
                                           source.feature));
    }
}

}  // namespace reserve::check
