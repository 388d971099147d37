#include "cluster/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace reserve::inline cluster {

Names plugin_names(std::string_view setting) {
    Names names = split(setting);
    for (auto& name : names) name.erase(0, name.rfind('/') + 1);
    return names;
}

std::string release_name(std::uint32_t number) {
    return fmt::format("{}.{:02}.{}", number >> 16U, number >> 8U & 0xffU, number & 0xffU);
}

PartitionTerms Partition::terms() const {
    return {default_time, max_time, lower(qos), split(lower(join(allow_qos))),
            split(lower(join(deny_qos)))};
}

const Node* Nodes::find(std::string_view name) const {
    const auto found = std::ranges::lower_bound(visible, name, NodeOrder{}, &Node::name);
    return found != visible.end() && found->name == name ? &*found : nullptr;
}

Inventory Nodes::inventory() const {
    Inventory result;
    for (const auto& node : visible) result.emplace_hint(result.end(), node.name, node.traits);
    return result;
}

NodeSet Nodes::hidden() const {
    if (names.size() == visible.size()) return {};
    Names unseen;
    for (const auto& name : names) {
        if (find(name) == nullptr) unseen.push_back(name);
    }
    return NodeSet(std::move(unseen));
}

const Accounts::Association* Accounts::find(uid_t uid, const std::string& account,
                                            const std::string& partition) const {
    const auto [first, last] = of_user.equal_range(uid);
    std::string_view real = account;
    for (auto each = first; each != last && real.empty(); ++each) {
        if (each->second.is_default) real = each->second.account;
    }
    const Association* found = nullptr;
    for (auto each = first; each != last; ++each) {
        const Association& own = each->second;
        if (own.account != real) continue;
        if (own.partition == partition) return &own;
        if (own.partition.empty()) found = &own;
    }
    return found;
}

Names Accounts::chain(uid_t uid, const std::string& account, const std::string& partition) const {
    const Association* found = find(uid, account, partition);
    return found != nullptr ? with_ancestors(found->account) : Names{};
}

Names Accounts::with_ancestors(std::string account) const {
    Names accounts;
    while (!account.empty() && !contains(accounts, account)) {
        accounts.push_back(account);
        const auto parent = parents.find(account);
        account = parent == parents.end() ? "" : parent->second;
    }
    return accounts;
}

Names Accounts::names() const {
    Names result;
    for (const auto& entry : parents) result.push_back(entry.first);
    return result;
}

}  // namespace reserve::inline cluster
