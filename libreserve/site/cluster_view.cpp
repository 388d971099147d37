#include "site/cluster_view.hpp"

#include <algorithm>

namespace reserve::inline site {

std::shared_ptr<const Nodes> ClusterView::nodes_including(const Names& wanted) const {
    auto shown = nodes();
    if (shown->names.size() == shown->visible.size()) return shown;
    Names asked;
    for (const auto& name : wanted) {
        if (asked.size() == most_hidden_nodes_asked) break;
        if (shown->names.contains(name) && shown->find(name) == nullptr && !contains(asked, name))
            asked.push_back(name);
    }
    if (asked.empty()) return shown;
    auto more = std::make_shared<Nodes>(*shown);
    for (Node& node : cache_->hidden_nodes(NodeSet(std::move(asked))))
        more->visible.push_back(std::move(node));
    std::ranges::sort(more->visible, NodeOrder{}, &Node::name);
    return more;
}

ClusterView ClusterView::renewed(std::initializer_list<Part> parts) const {
    ClusterView view = *this;
    for (const Part part : parts) view.slot(part) = {.must_be_new = true};
    return view;
}

ClusterView ClusterView::with_nodes(Nodes nodes) const {
    ClusterView view = *this;
    view.slot(Part::nodes) = {std::make_shared<const Nodes>(std::move(nodes))};
    return view;
}

ClusterView ClusterView::with_jobs(Jobs jobs) const {
    ClusterView view = *this;
    view.slot(Part::jobs) = {std::make_shared<const Jobs>(std::move(jobs))};
    return view;
}

}  // namespace reserve::inline site
