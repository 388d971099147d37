#pragma once

#include "site/site.hpp"
#include "visible/data.hpp"

namespace reserve::lists {

struct NodeQuery {
    std::optional<NodeSet> nodes;
    std::string team;         ///< as stored
    bool free_only = false;   ///< a free GPU; on a node with none, a free CPU
    bool fill_order = false;  ///< the order in which Slurm fills them, not by name
    /// To show who holds the nodes then, in place of now. A node is free if nobody does.
    std::optional<Window> window;
};

/// What `nodes` shows.
class NodeList {
public:
    struct Row {
        const Node* node;
        std::string rack, holder;
        std::optional<sync::WeightSource> weight_source;
        access::Availability available;
    };

    /// Throws bad_input for a node that Slurm does not have.
    NodeList(const visible::Data& data, const NodeQuery& query);

    const std::vector<Row>& rows() const { return rows_; }
    const access::SiteReservations& site_reservations() const { return reservations_; }
    /// Names the nodes that were asked for and have no row, if there are any.
    std::optional<std::string> caveat() const;
    /// People get the column of Slurm's reservations only where it has something to say.
    output::Table table(bool with_weight_source, bool with_features, bool for_scripts) const;
    output::Json json() const;

private:
    /// In which Slurm's own reservations are shown.
    Window period() const { return window_.value_or(Window{now_}); }
    /// Nothing for a node that the query leaves out.
    std::optional<Row> row_of(const visible::Data& data, const NodeQuery& query,
                              const Node& node) const;

    std::shared_ptr<const Nodes> nodes_;
    access::SiteReservations reservations_;
    Time now_;
    std::optional<Window> window_;
    bool holders_known_;
    std::vector<Row> rows_;
    NodeSet left_out_;
};

/// slurm.conf's NodeName lines, whole, with our weights and features in them. They replace the
/// site's own, since a node may stand in only one line.
std::string node_lines(const Site& site);

}  // namespace reserve::lists
