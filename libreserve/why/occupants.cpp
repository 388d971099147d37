#include "why/waiting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "steering/markers.hpp"

namespace reserve::why {
namespace {

/// A running job on a node of a team that it is not in, or a scavenger.
struct Guest {
    const Job* job;
    NodeSet nodes;
    bool is_scavenger;
};

std::string describe_stay(const Guest& guest, Time now) {
    const Job& job = *guest.job;
    if (job.is_being_preempted) {
        return fmt::format("is being preempted, but may stay until {} (GraceTime)",
                           format_clock(job.end, now));
    }
    if (guest.is_scavenger && job.preemptable_from > now && job.preemptable_from < job.end) {
        return fmt::format("cannot be preempted until {} (PreemptExemptTime)",
                           format_clock(job.preemptable_from, now));
    }
    return job.end == forever ? "has no time limit" : "ends by " + format_clock(job.end, now);
}

}  // namespace

std::string describe_occupants(const Site& site, queue::QueueReviewer& rules, const Job& job,
                               const NodeSet& busy) {
    constexpr std::size_t most_named = 3;
    const Time now = rules.now();
    const Snapshot& snapshot = rules.snapshot();
    const Grant grant = rules.decision(job).grant;
    const NodeSet own = permitted(snapshot, held_part_of(grant), busy, now);
    if (own.empty()) return "";

    std::vector<Guest> guests;
    Names members;
    const auto jobs = site.view().jobs();
    for (const Job& other : *jobs) {
        if (other.stage != Job::Stage::running || !site.viewer().slurm_shows(other)) continue;
        NodeSet there = nodes_named_in(other.nodes) & own;
        if (there.empty()) continue;
        const bool is_scavenger = rules.decision(other).rule == Rule::scavenger;
        const Names teams = snapshot.teams_serving(site.request_of(other, snapshot).identity);
        if (is_scavenger || !share_a_name(teams, grant.teams)) {
            guests.push_back({&other, std::move(there), is_scavenger});
        } else {
            members.push_back(site.name_of(other.uid));
        }
    }
    std::ranges::stable_sort(guests, std::greater{}, [&](const Guest& each) {
        return each.job->is_being_preempted || each.job->preemptable_from > now;
    });

    std::string text;
    for (std::size_t i = 0; i < std::min(guests.size(), most_named); ++i) {
        const Guest& guest = guests[i];
        text += fmt::format(" Job {} of {}, {}, is on {} and {}.", guest.job->label,
                            site.name_of(guest.job->uid),
                            guest.is_scavenger                        ? "a scavenger"
                            : steering::has_offer(guest.job->exclude) ? "a short job"
                                                                      : "not one of the team's",
                            guest.nodes.brief(), describe_stay(guest, now));
    }
    if (guests.size() > most_named) {
        text += fmt::format(" Scavengers and others have {} there.",
                            count_of(guests.size() - most_named, "more job"));
    }
    Time last_end = 0;
    for (const Guest& each : guests) {
        if (!each.is_scavenger && steering::has_offer(each.job->exclude))
            last_end = std::max(last_end, each.job->end);
    }
    if (last_end != 0 && last_end != forever)
        text +=
            fmt::format(" No more short jobs start there while it waits, and the last ends by {}.",
                        format_clock(last_end, now));
    if (!members.empty())
        text += fmt::format(" The team's jobs there are those of {}.",
                            first_few(sorted_unique(std::move(members))));
    return text;
}

}  // namespace reserve::why
