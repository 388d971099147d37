#include "usage/activity.hpp"

#include "usage/sampling.hpp"

namespace reserve::usage {

TeamActivity read_team_activity(const Site& site, const Nodes& nodes) {
    TeamActivity activity;
    State state = site.state_for_deciding();
    state.drop_expired(site.now());
    activity.site_reservations = access::SiteReservations::read(site, {.state = state});
    std::map<std::string, Usage> by_team;
    Observation present = present_usage(site, state, nodes);
    activity.borrowed = std::move(present.borrowed);
    for (const auto& [key, usage] : present.sample.counts) {
        if (!key.is_of_borrower() && usage.gpus.held() + usage.nodes.held() > 0)
            activity.gpus[key.team] = (by_team[key.team] += usage).gpus;
    }

    const Snapshot snapshot = site.snapshot(std::move(state), nodes.names);
    const auto jobs = site.view().jobs();
    for (const Job& job : *jobs) {
        if (job.stage != Job::Stage::queued) continue;
        ++activity.all_waiting;
        for (const auto& team : site.teams_of(job, snapshot)) ++activity.waiting[team];
    }
    return activity;
}

}  // namespace reserve::usage
