#include "site/known_state.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/file_stamp.hpp"
#include "config/policy_follower.hpp"
#include "model/names.hpp"

namespace reserve::inline site {
namespace {

void read_holder_features(KnownState& known, const Nodes& nodes) {
    constexpr std::string_view prefix = "team-";
    for (const Node& node : nodes.visible) {
        const auto feature = std::ranges::find_if(node.traits.features, is_holder_feature);
        if (feature == node.traits.features.end()) continue;
        known.source = KnownState::Source::features;
        if (!feature->starts_with(prefix)) continue;
        known.state.add_booking(node.name, {feature->substr(prefix.size())});
        known.inventory[node.name] = node.traits;
    }
}

/// For a caller who cannot open the database. Where the policy file is gone or has no keys,
/// slurmctld goes by its copy of the last good one, which a user cannot read either.
bool has_slurmctlds_policy(const Site& site, const Error& database_trouble) {
    const std::string& conf = site.slurm_conf_path();
    if (!config::PolicyFollower::of_site(conf).good_text().empty()) return true;
    // A machine without the database may be a login node that was never given the file.
    return database_trouble.kind() == ErrorKind::not_permitted &&
           FileStamp::of(config::policy_copy_for(conf)).inode == 0;
}

}  // namespace

KnownState read_known_state(const Site& site) {
    KnownState known;
    try {
        const store::Store store = site.open_store(store::Connection::Use::read);
        known.inventory = store.seen_nodes();
        known.state = store.state();
        known.state.drop_expired(site.now());
        return known;
    } catch (const Error& error) {
        // To an administrator, a database that is there but broken is the answer.
        if (FileStamp::of(site.policy().database).inode != 0 && site.is_administrator()) throw;
        known.source = KnownState::Source::nowhere;
        known.trouble = error;
        known.inventory.clear();
    }
    known.policy_is_known = has_slurmctlds_policy(site, *known.trouble);
    read_holder_features(known, *site.view().nodes());
    return known;
}

Error out_of_reach(const Site& site, const Error& cause) {
    if (access(site.policy().database.c_str(), R_OK) == 0 || geteuid() == 0 ||
        (site.slurm_conf() != nullptr && site.is_administrator()))
        return cause;
    return {cause.kind(),
            "cannot tell: the database is out of reach from here, and Slurm does not have this",
            site.policy().server.empty()
                ? "An administrator can open it to users, with server in reserve.yaml."
                : "Try again once the server is back."};
}

std::optional<std::string> KnownState::caveat() const {
    if (source == Source::database) return std::nullopt;
    if (source == Source::nowhere) {
        return "cannot tell who holds which nodes: the database is out of reach from here, and "
               "sync has not marked the nodes";
    }
    return "the database is out of reach from here, so this comes from the nodes' features: "
           "times, reasons, team settings and the sources of weights are unknown";
}

}  // namespace reserve::inline site
