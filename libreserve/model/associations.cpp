#include "model/associations.hpp"

#include <algorithm>

namespace reserve::inline model {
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

Names QosRule::applied_to(Names inherited) const {
    if (only) inherited = *only;
    std::erase_if(inherited, [&](const std::string& name) { return contains(removed, name); });
    return followed_by(std::move(inherited), added);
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
    return contains(qos_of(account), qos);
}

Names Associations::qos_of(std::string_view account) const {
    Names qos{"normal"};  // what slurmdbd gives a new cluster
    auto names = chain(account);
    std::ranges::reverse(names);
    for (const auto name : names) {
        if (const auto found = accounts.find(name); found != accounts.end())
            qos = found->second.qos.applied_to(std::move(qos));
    }
    return qos;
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
    const Names holders = accounts_given(qos);
    Names names;
    for (const auto& user : users) {
        // Until it restarts, slurmctld may show a parent's QOS on a user and not on the account.
        const auto is_above = [&](auto account) {
            return std::ranges::binary_search(holders, account);
        };
        if (is_given(*this, user.qos, user.account, qos) &&
            std::ranges::none_of(chain(user.account), is_above))
            names.push_back(user.name);
    }
    return sorted_unique(std::move(names));
}

}  // namespace reserve::inline model
