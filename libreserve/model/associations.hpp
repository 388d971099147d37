#pragma once

#include <map>
#include <optional>

#include "base/text.hpp"

namespace reserve::inline model {

constexpr int max_account_depth = 64;

/// What one association says about the QOS that it inherits.
struct QosRule {
    std::optional<Names> only;  ///< replaces them
    Names added, removed;

    /// Nothing if the parent decides.
    std::optional<bool> grants(std::string_view qos) const;
    Names applied_to(Names inherited) const;
};

/// Who may use which QOS on one cluster. Accounts and QOS are in lower case.
struct Associations {
    struct Account {
        std::string parent;  ///< empty for root
        QosRule qos;
    };
    struct User {
        std::string name, account;
        QosRule qos;
        std::string partition;          ///< the only one that this association is good for, if any
        std::string default_qos;        ///< empty if Slurm falls back on "normal"
        bool sets_default_qos = false;  ///< otherwise that is so only while it has no second QOS
    };

    std::map<std::string, Account, std::less<>> accounts;
    std::vector<User> users;

    /// An unknown account counts as a child of root.
    bool holds(std::string_view account, std::string_view qos) const;
    Names qos_of(std::string_view account) const;

    /// Whether `account` is `ancestor` or lies below it.
    bool is_under(std::string_view account, std::string_view ancestor) const;

    /// The accounts, and the users, that have one of these QOS while their parent does not. Sorted.
    Names accounts_given(const Names& qos) const;
    Names users_given(const Names& qos) const;

    /// The account, then its ancestors up to root; cut short past max_account_depth.
    std::vector<std::string_view> chain(std::string_view account) const;
};

}  // namespace reserve::inline model
