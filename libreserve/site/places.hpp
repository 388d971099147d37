#pragma once

#include "base/error.hpp"
#include "config/rack_pattern.hpp"
#include "site/site.hpp"

namespace reserve::inline site {

/// Where the nodes stand: on which switch, and in which rack.
class Places {
public:
    /// Where closeness is only preferred, a topology that cannot be read counts as none.
    explicit Places(const Site& site, bool needs_switches = false)
        : racks_(site.policy().rack_pattern) {
        if (!site.controller().has_topology) return;
        try {
            for (const NodeSet& nodes : site.ask().switches()) {
                ++switches_;
                for (const auto& node : nodes) switch_of_.emplace(node, switches_);
            }
        } catch (const Error& error) {
            if (needs_switches) throw;
            warning_ = std::string("nodes were chosen without regard to switches: ") + error.what();
        }
    }

    /// Set if the topology could not be read.
    const std::optional<std::string>& warning() const { return warning_; }
    bool has_switches() const { return switches_ > 0; }
    /// From 1; 0 for a node that the topology lacks.
    std::size_t switch_of(const std::string& node) const {
        const auto found = switch_of_.find(node);
        return found == switch_of_.end() ? 0 : found->second;
    }
    /// Empty if it is in none.
    std::string rack_of(const std::string& node, const NodeTraits& traits) const {
        return racks_.rack_of(node, traits.features).value_or("");
    }

private:
    config::RackPattern racks_;
    ByNode<std::size_t> switch_of_;
    std::size_t switches_ = 0;
    std::optional<std::string> warning_;
};

}  // namespace reserve::inline site
