#include "lists/node_list.hpp"

#include "model/names.hpp"
#include "model/weights.hpp"
#include "sync/node_plan.hpp"

namespace reserve::lists {
namespace {

/// Some keys list one value for each node of the line, in its order.
std::string value_for(const config::ConfSetting& setting, const config::SlurmConf::NodeLine& line,
                      const std::vector<std::size_t>& members) {
    const std::string key = lower(setting.key);
    if (!contains({"nodename", "nodeaddr", "nodehostname", "bcastaddr", "port"}, key)) {
        return setting.value;
    }
    if (members.size() == line.names.size()) return setting.value;
    const bool bare_range = key == "port" && !setting.value.starts_with('[');
    const Names values = expand_host_list(bare_range ? "[" + setting.value + "]" : setting.value);
    if (values.size() < line.names.size()) return setting.value;
    Names chosen;
    for (const auto member : members) chosen.push_back(values[member]);
    if (key == "port") return chosen.size() == 1 ? chosen.front() : "[" + join(chosen) + "]";
    return NodeSet(chosen).names() == chosen ? NodeSet(chosen).str() : join(chosen);
}

}  // namespace

std::string node_lines(const Site& site) {
    const config::SlurmConf* conf = site.slurm_conf();
    if (conf == nullptr) throw failure("there is no " + printable(site.slurm_conf_path()));
    const auto shown = site.view().nodes();
    const auto nodes = site.view().nodes_including(shown->names.names());
    const Snapshot snapshot =
        site.snapshot(site.open_store(store::Connection::Use::read).state(), nodes->names);
    const sync::NodeWishes wishes(snapshot, *nodes, site.now());

    std::string text =
        "# These replace all NodeName lines: slurmctld ends if a node stands in two.\n";
    for (const auto& line : conf->node_lines()) {
        Names theirs = line.features();
        std::erase_if(theirs, is_holder_feature);
        // In slurm.conf's order, which breaks ties between equal weights on older releases.
        using Wish = std::pair<std::uint32_t, Names>;
        std::vector<std::pair<Wish, std::vector<std::size_t>>> runs;
        for (std::size_t i = 0; i < line.names.size(); ++i) {
            Wish wish{wishes.weight(line.names[i]).value_or(line.weight()),
                      followed_by(theirs, wishes.features(line.names[i], theirs))};
            if (runs.empty() || runs.back().first != wish)
                runs.emplace_back(std::move(wish), std::vector<std::size_t>{});
            runs.back().second.push_back(i);
        }
        for (const auto& [wish, members] : runs) {
            config::ConfLine written{line.line.place};
            for (const auto& setting : line.line.settings) {
                if (contains({"weight", "feature", "features"}, lower(setting.key))) continue;
                written.settings.push_back({setting.key, value_for(setting, line, members)});
            }
            const auto& [weight, features] = wish;
            written.settings.push_back(
                {"Weight", weight == infinite_weight ? "INFINITE" : std::to_string(weight)});
            written.settings.push_back({"Features", join(features)});
            text += written.text() + "\n";
        }
    }
    return text;
}

}  // namespace reserve::lists
