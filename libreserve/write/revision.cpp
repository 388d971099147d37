#include "write/revision.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "history/change_text.hpp"
#include "history/history.hpp"

namespace reserve::write {
namespace {

std::size_t digest_of_reservation(const Reservation& each) {
    std::string facts = fmt::format(
        "{} {} {} {:d}{:d}{:d}{:d}{:d} {} {}", each.nodes.str(), each.window.start, each.window.end,
        each.lend, each.flags.drains(), each.flags.requeue, each.flags.replace_down,
        each.flags.extra, each.flags.keep_idle, each.flags.max_time);
    for (const auto& [nodes, schedule] : each.schedules()) {
        facts += "\n" + nodes.str();
        for (const auto& [start, end] : schedule.all_after(0))
            facts += fmt::format(" {} {}", start, end);
    }
    return std::hash<std::string>{}(facts + "\n" + each.reason);
}

std::string revision_text(ChangeId last_change, std::size_t digest) {
    return fmt::format("{}.{:x}", last_change, digest);
}

/// `what` has `digest` now. The causes are looked for in the team's history.
void require_same(const std::string& what, std::size_t digest, const std::string& seen,
                  const std::string& team, const store::Store& store, const Viewer& viewer,
                  Time now) {
    const Names parts = split(seen, ".");
    const auto since = parts.size() == 2 ? parse_count(parts.front()) : std::nullopt;
    if (!since) {
        throw bad_input(quote(seen) + " is not a revision",
                        "Take a team's from GET /api/v1/teams/TEAM/nodes.");
    }
    if (parts.back() == fmt::format("{:x}", digest)) return;
    Names causes;
    for (const auto& record : history::find_history(store, {.team = team, .limit = 5}, viewer)) {
        const store::HistoryEntry& entry = record.entry;
        if (entry.id <= *since || record.changes.empty()) continue;
        // An edit has a line for how things were and one for how they are, for each set of nodes.
        const Names& lines = record.changes;
        causes.push_back(fmt::format(
            "{} made change {} at {} ({})", entry.user, entry.id, format_clock(entry.time, now),
            lines.size() <= 2 ? join(lines, ", ") : lines.back() + ", and more"));
    }
    if (causes.empty()) {
        causes.emplace_back("a reservation began or ended, or the database was restored");
    }
    throw Error(ErrorKind::conflict,
                fmt::format("{} has changed meanwhile: {}", what, join(causes, "; ")));
}

}  // namespace

Revisions::Revisions(const State& state, ChangeId last_change, Time now)
    : last_change_(last_change), now_(now) {
    std::map<std::string, std::string> facts;
    for (const auto& [name, team] : state.teams) facts[name] = history::describe(team);
    for (const auto& [terms, nodes] : group_bookings(state, now, Grouping::by_terms)) {
        facts[terms.team] +=
            fmt::format("\n{} {} {} {} {} {}", nodes.str(), terms.window.start, terms.window.end,
                        terms.window.contains(now), terms.lend, terms.reason);
    }
    for (const auto& [team, text] : facts) digests_[team] = std::hash<std::string>{}(text);
}

std::size_t Revisions::digest_of(const std::string& team) const {
    return digests_.contains(team) ? digests_.at(team) : 0;
}

std::string Revisions::of(const std::string& team) const {
    return revision_text(last_change_, digest_of(team));
}

void Revisions::require(const std::string& team, const std::string& seen, const store::Store& store,
                        const Viewer& viewer) const {
    require_same(team, digest_of(team), seen, team, store, viewer, now_);
}

std::string revision_of(const Reservation& reservation, ChangeId last_change) {
    return revision_text(last_change, digest_of_reservation(reservation));
}

void require_revision(ReservationId id, const Reservation& reservation, const std::string& seen,
                      const store::Store& store, const Viewer& viewer, Time now) {
    // The lender of a loan need not be in its team.
    const std::string& team =
        viewer.knows(reservation.team) ? reservation.team : reservation.origin.taken_from;
    require_same(fmt::format("reservation {}", id), digest_of_reservation(reservation), seen, team,
                 store, viewer, now);
}

}  // namespace reserve::write
