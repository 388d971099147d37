#include "site/name_checks.hpp"

#include "rules/holders.hpp"
#include "site/catalog.hpp"

namespace reserve::inline site {

NameChecks NameChecks::of(const Site& site, const Catalog& catalog) {
    return {[&catalog](const std::string& name) { return catalog.account(name); },
            [&site](const std::string& name) { return Catalog::group(name, site.machine().users); },
            [&site](const std::string& name) { return Catalog::user(name, site.machine().users); },
            [&catalog](const std::string& name) { return catalog.team(name, {}); },
            catalog.nodes(),
            site.policy(),
            std::bind_front(&Catalog::check_means, &catalog)};
}

void NameChecks::check_new_nodes(const State& state, const NodeSet& wanted) const {
    check_known_nodes(wanted, nodes);
    check_reservable(policy, state, wanted);
}

}  // namespace reserve::inline site
