#pragma once

#include <string>
#include <string_view>

#include <map>

#include "base/host_list.hpp"

namespace reserve::inline base {

/// Orders node names naturally in maps and sets.
struct NodeOrder {
    using is_transparent = void;
    bool operator()(std::string_view a, std::string_view b) const { return naturally_before(a, b); }
};

template <class Value>
using ByNode = std::map<std::string, Value, NodeOrder>;

/// A set of node names, in natural order.
class NodeSet {
public:
    NodeSet() = default;
    explicit NodeSet(Names names);

    /// Reads a host list; throws bad_input.
    static NodeSet parse(std::string_view host_list);

    /// A host list that every supported Slurm reads back as exactly this set.
    std::string str() const;

    /// For people: "no nodes", the host list, or its start and a count where it is long.
    std::string brief() const;

    bool empty() const { return names_.empty(); }
    std::size_t size() const { return names_.size(); }
    const Names& names() const { return names_; }
    auto begin() const { return names_.begin(); }
    auto end() const { return names_.end(); }

    bool contains(std::string_view name) const;
    bool includes(const NodeSet& other) const;

    NodeSet operator|(const NodeSet& other) const;
    NodeSet operator&(const NodeSet& other) const;
    NodeSet operator-(const NodeSet& other) const;
    bool operator==(const NodeSet&) const = default;

private:
    Names names_;
};

template <class Value>
NodeSet keys_of(const ByNode<Value>& by_node) {
    Names names;
    for (const auto& entry : by_node) names.push_back(entry.first);
    return NodeSet(std::move(names));
}

/// A list from Slurm or from a job; empty if it has notation that we do not read.
NodeSet nodes_named_in(std::string_view list);

}  // namespace reserve::inline base
