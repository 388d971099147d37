#include "gate/prolog.hpp"

namespace reserve::gate {
namespace {

/// The names of all the teams that the user could turn out to be in.
Names possible_teams(const Snapshot& snapshot, Identity identity) {
    identity.named_account.clear();
    return followed_by(followed_by(snapshot.teams_of(identity), identity.accounts),
                       identity.groups);
}

}  // namespace

bool is_plainly_allowed(Site& site, const StartingJob& starting) try {
    if (site.policy().mode == Mode::off) return true;
    const NodeSet given = NodeSet::parse(starting.nodes);
    // A reservation can only add to a grant, and so can any QOS but one for own nodes. This sharing
    // rules out scavenging, and a prolog is not told the job's time limit.
    const Job job{.uid = starting.uid,
                  .account = starting.account,
                  .needs = {.partitions = split(starting.partition)},
                  .sharing = Sharing::same_user,
                  .time_limit = forever};
    if (given.empty() || job.needs.partitions.size() != 1) return false;

    const auto store = site.kept_store(store::Connection::Use::read);
    site.use_only_accounts_of(job);
    // Site::snapshot may ask for the partitions' nodes, which a job in one partition does not need.
    const Snapshot teams_only(site.policy(), store->part_of_state({}, {}), {}, site.accounting());
    if (!teams_only.own_qos().empty()) return false;  // a prolog is not told the job's QOS
    const Request request = site.request_of(job, teams_only);
    State state = store->part_of_state(given, possible_teams(teams_only, request.identity));
    if (state.teams != teams_only.state().teams) return false;

    const NodeSet assumed = state.booked_nodes() | given;
    const Snapshot snapshot(site.policy(), std::move(state), assumed, site.accounting());
    const Time now = site.now();
    return permitted(snapshot, decide(snapshot, request, now).grant, given, now) == given;
} catch (const Error&) {
    return false;  // the Gate will meet the same trouble, and report it
}

}  // namespace reserve::gate
