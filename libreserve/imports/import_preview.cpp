#include "imports/site_imports.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "config/manifest_writer.hpp"
#include "edits/apply.hpp"

namespace reserve::imports {
namespace {

NodeSet nodes_of_all(const std::vector<Partition>& partitions) {
    Names names;
    for (const Partition& each : partitions)
        names.insert(names.end(), each.nodes.begin(), each.nodes.end());
    return NodeSet(std::move(names));
}

/// Accepts every name of an account, group or user. The real `apply` checks them later, once the
/// dump that makes them has been loaded into slurmdbd.
State after_applying(State state, const Import& import, const NodeSet& nodes, const Site& site) {
    const auto any = [](const std::string& name) { return name; };
    // The manifest is written out and parsed again, so that an error can name its line.
    edits::apply_manifest(
        state, config::parse_manifest(config::write_manifest(import.manifest), "the manifest"),
        {.prune = true}, {any, any, any, any, nodes, site.policy()}, site.now());
    return state;
}

void preview(Import& import, Site& site, const State& before, const NodeSet& nodes, bool accounting,
             const std::function<access::SlurmsSetup(const State& after)>& setup) {
    if (!import.manifest.reservations) return;
    const State after = after_applying(before, import, nodes, site);
    const auto moment = access::first_difference(before, after, site.now());
    if (!moment) return;
    Policy policy = site.policy();
    policy.mode = Mode::enforce;
    import.usable_nodes =
        access::count_usable_nodes(setup(after), {policy, before, nodes, accounting},
                                   {policy, after, nodes, accounting}, *moment);
    import.warnings =
        followed_by(import.warnings, import.usable_nodes->warnings(site.policy_path()));
}

void cannot_tell(Import& import, const Error& error) {
    import.warnings.push_back(
        fmt::format("cannot tell who can reach which nodes: {}", error.what()));
}

}  // namespace

State state_before_import(Site& site) {
    State before;
    if (::access(site.policy().database.c_str(), F_OK) == 0 || errno != ENOENT)
        before = site.open_store(store::Connection::Use::read).state();
    before.drop_expired(site.now());
    return before;
}

State state_made_by(const Import& import, const Site& site) {
    return after_applying({}, import, import.nodes_given(), site);
}

void preview_here(Import& import, Site& site, std::vector<Partition> partitions) try {
    const State before = state_before_import(site);
    const NodeSet nodes = site.view().nodes()->names | nodes_of_all(partitions);
    preview(import, site, before, nodes, site.accounting(), [&](const State& after) {
        return access::SlurmsSetup::of(site, std::move(partitions), before, after);
    });
} catch (const Error& error) {
    cannot_tell(import, error);
}

void preview_elsewhere(Import& import, Site& site, std::vector<Partition> partitions) try {
    preview(import, site, {}, nodes_of_all(partitions), true, [&](const State& /*after*/) {
        return access::SlurmsSetup{partitions, {}, access::imagined_submitters(partitions)};
    });
} catch (const Error& error) {
    cannot_tell(import, error);
}

}  // namespace reserve::imports
