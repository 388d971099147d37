#pragma once

#include "config/conf_lines.hpp"
#include "model/state.hpp"

namespace reserve::config {

/// What we need from slurm.conf itself: it can be read while slurmctld is down, and it holds the
/// weights and features that a reconfigure would bring back.
class SlurmConf {
public:
    /// A NodeName line with NodeName=DEFAULT folded in.
    struct NodeLine {
        Names names;  ///< as written, since NodeAddr and Port lists pair up with them
        ConfLine line;

        /// Throws bad_input for one that Slurm would refuse.
        std::uint32_t weight() const;
        Names features() const;
    };

    /// A PartitionName line as written, and what the DEFAULT lines above it give.
    struct PartitionLine {
        ConfLine line, defaults;

        const std::string& name() const { return line.settings.front().value; }
        /// Its own value, else the default.
        std::optional<std::string> find(std::string_view key) const;
        std::uint32_t tier() const;
    };

    explicit SlurmConf(std::vector<ConfLine> lines);

    /// Nothing if the file does not exist. Throws bad_input.
    static std::optional<SlurmConf> read(const std::string& path);

    /// Every value of a cluster-wide key, in order.
    Names values(std::string_view key) const;

    /// The last one, else "".
    std::string value(std::string_view key) const;

    const std::vector<ConfLine>& lines() const { return lines_; }
    const std::vector<NodeLine>& node_lines() const { return node_lines_; }
    std::vector<PartitionLine> partition_lines() const;
    const NodeLine* find_node(std::string_view name) const;
    NodeSet nodes() const;

private:
    std::vector<ConfLine> lines_;
    std::vector<NodeLine> node_lines_;
    ByNode<std::size_t> line_of_node_;
};

/// Whether a PreemptMode takes a job off its nodes.
bool frees_nodes(std::string_view preempt_mode);

}  // namespace reserve::config
