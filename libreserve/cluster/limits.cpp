#include "cluster/limits.hpp"

#include <algorithm>

#include "model/associations.hpp"

namespace reserve::inline cluster {

Names Limits::qos_in_order(const std::string& own, const std::string& of_partition) const {
    const bool overrides = qos.contains(own) && qos.at(own).overrides_partition;
    Names names = overrides ? Names{own, of_partition} : Names{of_partition, own};
    std::erase_if(names, [&](const std::string& name) { return !qos.contains(name); });
    return names;
}

std::vector<const Limits::OfAssociation*> Limits::chain(const std::string& user,
                                                        std::string account,
                                                        const std::string& partition) const {
    const auto find = [&](const std::string& whose, const std::string& where) {
        const auto found = std::ranges::find_if(associations, [&](const auto& each) {
            return each.account == account && equal_ignoring_case(each.user, whose) &&
                   each.partition == where;
        });
        return found == associations.end() ? nullptr : &*found;
    };
    const auto* own = find(user, partition);
    std::vector<const OfAssociation*> found{own != nullptr ? own : find(user, "")};
    for (int depth = 0; !account.empty() && depth < max_account_depth; ++depth) {
        found.push_back(find("", ""));
        account = found.back() == nullptr ? "" : found.back()->parent;
    }
    return found;
}

std::string describe_qos(const std::string& qos, const std::string& own,
                         const std::string& partition) {
    return "QOS " + qos + (qos == own ? "" : " of partition " + partition);
}

}  // namespace reserve::inline cluster
