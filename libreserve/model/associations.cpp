#include "model/associations.hpp"

#include <algorithm>

namespace reserve {
namespace {

bool is_given(const Associations& all, const QosRule& rule, std::string_view parent,
              const Names& wanted) {
    return std::ranges::any_of(wanted, [&](const std::string& qos) {
        return rule.grants(qos).value_or(false) && !all.holds(parent, qos);
    });
}

}  // namespace

std::optional<bool> QosRule::grants(std::string_view qos) const {
    // Of two allocations on one account, the one that grants wins.
    if (contains(added, qos)) return true;
    if (contains(removed, qos)) return false;
    return only ? std::optional(contains(*only, qos)) : std::nullopt;
}

std::vector<std::string_view> Associations::chain(std::string_view account) const {
    std::vector<std::string_view> names{account};
    while (names.back() != "root" && names.size() <= max_account_depth) {
        const auto found = accounts.find(names.back());
        const bool known = found != accounts.end() && !found->second.parent.empty();
        names.push_back(known ? std::string_view(found->second.parent) : "root");
    }
    return names;
}

bool Associations::holds(std::string_view account, std::string_view qos) const {
    for (const auto name : chain(account)) {
        const auto found = accounts.find(name);
        if (found == accounts.end()) continue;
        if (const auto granted = found->second.qos.grants(qos)) return *granted;
    }
    return qos == "normal";  // what slurmdbd gives a new cluster
}

bool Associations::is_under(std::string_view account, std::string_view ancestor) const {
    return std::ranges::count(chain(account), ancestor) > 0;
}

Names Associations::accounts_given(const Names& qos) const {
    Names names;
    for (const auto& [name, account] : accounts) {
        if (is_given(*this, account.qos, account.parent, qos)) names.push_back(name);
    }
    return names;
}

Names Associations::users_given(const Names& qos) const {
    Names names;
    for (const auto& user : users) {
        if (is_given(*this, user.qos, user.account, qos)) names.push_back(user.name);
    }
    return sorted_unique(std::move(names));
}

}  // namespace reserve
