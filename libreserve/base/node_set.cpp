#include "base/node_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/error.hpp"

namespace reserve::inline base {
namespace {

/// lower_bound that costs little when the answer is near `from`, so that walking one set through
/// another is cheap both when they are alike and when one is tiny.
Names::const_iterator seek(Names::const_iterator from, Names::const_iterator end,
                           const std::string& name) {
    if (from == end || *from == name) return from;
    std::ptrdiff_t step = 1;
    for (; step < end - from && naturally_before(from[step - 1], name); step *= 2) from += step;
    return std::lower_bound(from, from + std::min(step, end - from), name, NodeOrder{});
}

/// Calls `found` with the place in `all` of each of `names` that is there, in order.
template <class Visit>
void for_each_in(const NodeSet& all, const NodeSet& names, Visit found) {
    auto next = all.begin();
    for (const auto& name : names) {
        next = seek(next, all.end(), name);
        if (next == all.end()) return;
        if (*next == name) found(next++);
    }
}

}  // namespace

NodeSet::NodeSet(Names names) : names_(std::move(names)) {
    if (!std::is_sorted(names_.begin(), names_.end(), NodeOrder{})) {
        std::sort(names_.begin(), names_.end(), NodeOrder{});
    }
    names_.erase(std::unique(names_.begin(), names_.end()), names_.end());
}

NodeSet NodeSet::parse(std::string_view host_list) {
    return NodeSet(expand_host_list(host_list));
}

std::string NodeSet::str() const {
    return fold_host_list(names_);
}

std::string NodeSet::brief() const {
    constexpr std::size_t longest = 200, shown_names = 8;
    if (empty()) return "no nodes";
    std::string whole = str();
    if (whole.size() <= longest || size() <= shown_names) return whole;
    return fmt::format("{} and {} more", fold_host_list(Names(begin(), begin() + shown_names)),
                       size() - shown_names);
}

bool NodeSet::contains(std::string_view name) const {
    return std::binary_search(begin(), end(), name, NodeOrder{});
}

bool NodeSet::includes(const NodeSet& other) const {
    std::size_t common = 0;
    if (other.size() <= size()) for_each_in(*this, other, [&](auto) { ++common; });
    return common == other.size();
}

NodeSet NodeSet::operator|(const NodeSet& other) const {
    NodeSet result;
    result.names_.reserve(std::max(size(), other.size()));
    std::set_union(begin(), end(), other.begin(), other.end(), std::back_inserter(result.names_),
                   NodeOrder{});
    return result;
}

NodeSet NodeSet::operator&(const NodeSet& other) const {
    if (other.size() > size()) return other & *this;
    NodeSet result;
    for_each_in(*this, other, [&](auto place) { result.names_.push_back(*place); });
    return result;
}

NodeSet NodeSet::operator-(const NodeSet& other) const {
    NodeSet result;
    Names& kept = result.names_;
    if (other.size() > size()) {
        auto next = other.begin();
        for (const auto& name : names_) {
            next = seek(next, other.end(), name);
            if (next == other.end() || *next != name) kept.push_back(name);
        }
        return result;
    }
    kept.reserve(size() - other.size());
    auto rest = begin();
    for_each_in(*this, other, [&](auto place) {
        kept.insert(kept.end(), rest, place);
        rest = place + 1;
    });
    kept.insert(kept.end(), rest, end());
    return result;
}

NodeSet nodes_named_in(std::string_view list) try {
    return NodeSet::parse(list);
} catch (const Error&) {
    return {};
}

}  // namespace reserve::inline base
