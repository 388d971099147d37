#pragma once

#include "config/conf_lines.hpp"
#include "model/state.hpp"

namespace reserve {

/// What we need from slurm.conf itself: it can be read while slurmctld is down, and it holds the
/// weights and features that a reconfigure would bring back.
class SlurmConf {
public:
    /// A NodeName line with NodeName=DEFAULT folded in.
    struct NodeLine {
        Names names;  ///< as written, since NodeAddr and Port lists pair up with them
        ConfLine line;

        std::uint32_t weight() const;
        Names features() const;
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
    const NodeLine* find_node(std::string_view name) const;
    NodeSet nodes() const;

private:
    std::vector<ConfLine> lines_;
    std::vector<NodeLine> node_lines_;
    ByNode<std::size_t> line_of_node_;
};

}  // namespace reserve
