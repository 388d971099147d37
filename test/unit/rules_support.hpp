#pragma once

#include "base/error.hpp"
#include "config/policy_file.hpp"
#include "model/booking_edits.hpp"
#include "steering/steering.hpp"
#include "support/catch.hpp"

/// A cluster of cpu[1-2],gpu[1-4] on which vision holds gpu[1-2], and speech gpu3 without lending
/// it.
namespace deciding {

using namespace reserve;

constexpr Time noon = 1'800'014'400;  // 2027-01-15T12:00:00Z

inline NodeSet nodes(std::string_view list) {
    return NodeSet::parse(list);
}

inline State two_teams() {
    State state;
    book(state, {"vision", nodes("gpu[1-2]")}, noon);
    book(state, {.team = "speech", .nodes = nodes("gpu3"), .lend = false}, noon);
    return state;
}

/// A line for each group of bookings, with times in seconds from noon.
inline Names lines_of(const State& state, Time now = noon) {
    Names lines;
    for (const auto& [each, some] : group_bookings(state, now, Grouping::by_reservation)) {
        const auto [start, end] = each.window.from(now);
        lines.push_back(std::to_string(each.reservation) + " " + each.team + " " + some.str() +
                        " " + std::to_string(start - noon) + ".." +
                        (end == forever ? "" : std::to_string(end - noon)) +
                        (each.lend ? "" : " no-lend") +
                        (each.reason.empty() ? "" : " " + each.reason));
    }
    return lines;
}

inline Snapshot snapshot_of(const std::string& policy, State state = two_teams(),
                            bool accounting = false) {
    return {config::parse_policy(policy, "reserve.yaml"), std::move(state),
            nodes("cpu[1-2],gpu[1-4]"), accounting};
}

inline Request member_of(Names groups) {
    return {.identity = {.user = "someone", .groups = std::move(groups)}, .partitions = {"main"}};
}

inline std::string allowed(const Snapshot& snapshot, const Request& request, Time now = noon) {
    const Decision decision = decide(snapshot, request, now);
    if (decision.verdict == Verdict::reject) return "rejected";
    return permitted(snapshot, decision.grant, snapshot.nodes(), now).str();
}

}  // namespace deciding
