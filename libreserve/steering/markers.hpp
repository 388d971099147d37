#pragma once

#include <cstdint>
#include <optional>

#include "base/node_set.hpp"
#include "steering/node_scope.hpp"

namespace reserve::steering {

/// Everything that we write into a job's fields. Queued jobs carry these across upgrades, so they
/// are stored data: every later release has to read them.
namespace marker {
// clang-format off
constexpr std::string_view
    // In ExcNodeList
    list_divider      = ",,",                               // OWN,,OURS: see ExcludeList
    offer_end         = ",",                                // after those: see ExcludeList
    steer_again       = "reservectl-steer-again",           // from sync: see resteer_request
    scope_usual       = "reservectl-steer-again-usual",     // the same, from the starter
    scope_own_nodes   = "reservectl-steer-again-own",
    scope_all_nodes   = "reservectl-steer-again-all",
    scope_unheld      = "reservectl-steer-again-unheld",
    offer             = "reservectl-steer-again-offer,",    // NODES: see offer_request
    time_left         = "reservectl-steer-again-time-",     // SECONDS: see time_left_request
    all_qos_scavenge  = "reservectl-qos-scavenge",          // after a scope or none: see QosMix
    some_qos_scavenge = "reservectl-qos-mixed",
    // In Reservation
    team_reservation  = "reservectl-",                      // TEAM: that team's nodes
    wide_reservation  = "reservectl_all",                   // every held node, and FLEX
    pool_reservation  = "reservectl_pool",                  // no nodes: see by_reservation.cpp
    leave_reservation = "reservectl_leave",                 // from sync: take a running job out
    // The name of a native reservation that no job is in
    barrier           = "reservectl_handover-",             // TIME-SUM: see barrier_name
    // In the SPANK environment of a job
    own_list          = "SPANK_RESERVE_EXCLUDE=",           // SUM:OWN: see ExcludeList
    paused_until      = "SPANK_RESERVE_PAUSED=",            // TIME: the begin time is overflow_delay
    awaits_nodes      = "SPANK_RESERVE_AWAITS=",            // TIME OWN: see Outcome::awaits_nodes_at
    gave_no_time      = "SPANK_RESERVE_NO_TIME=1",          // see time_left.hpp
    // In the SPANK environment of an update, which Slurm reuses for each task of an array
    added_time_limit  = "SPANK_RESERVE_ADDED_TIME=1",       // its time limit is ours
    asked_list        = "SPANK_RESERVE_ASKED_LIST=",        // +LIST, or nothing if none was given
    sets_no_nice      = "SPANK_RESERVE_ASKED_NO_NICE=",     // the nice value in it is the plugin's
    asked_reservation = "SPANK_RESERVE_ASKED_RESERVATION=", // as asked_list
    asked_qos         = "SPANK_RESERVE_ASKED_QOS=";         // likewise
// clang-format on
}  // namespace marker

/// A job has one excluded node list, which the user and we share. Two devices keep the parts apart:
///
/// - An update stores the list as given, so it is written `own,,ours`.
/// - A submit merges it, so the user's part goes into a note in the job's SPANK environment, with a
///   sum of the merged list. The note counts only while the list still has that sum.
struct ExcludeList {
    std::string_view own, ours;
    /// It ends in a comma, which says that it opens lent nodes: see steering/short_jobs.hpp.
    bool is_offer = false;

    /// Nothing if the list is not in two parts.
    static std::optional<ExcludeList> split(std::string_view text);
    /// Where we add nothing it is just the user's list, unless that has to stay marked as theirs.
    std::string str(bool keep_marked = false) const;
};

/// Whether a job with this list has been offered lent nodes, or is running on them.
bool has_offer(std::string_view list);

/// The same for the same set of names, however Slurm rewrites the list; additive over disjoint
/// sets.
std::uint64_t name_sum(const NodeSet& nodes);

std::string own_list_note(std::string_view own, std::uint64_t merged_sum);
/// The user's part of a job's list. `note` is the job's note without its prefix, if it has one.
std::string own_part(std::string_view list, std::optional<std::string_view> note);

/// Whether all of a job's QOS are for scavenging, or only some. The plugin cannot see them all.
enum class QosMix { unsaid, all_scavenge, some_scavenge };
/// `unsaid` where none is.
QosMix qos_mix(const Policy& policy, const Names& qos);

/// As an update's list, this asks the plugin to work the list out afresh, under slurmctld's locks,
/// and to add these nodes. Without the plugin Slurm refuses it as an unknown node. A scope also
/// ends the job's overflow_delay.
std::string resteer_request(const NodeSet& also_exclude, std::optional<NodeScope> scope = {},
                            QosMix qos = QosMix::unsaid);

struct ResteerRequest {
    NodeSet also_exclude;
    std::optional<NodeScope> scope;
    QosMix qos = QosMix::unsaid;
};
/// Nothing if `list` is no such request.
std::optional<ResteerRequest> parse_resteer_request(std::string_view list);

/// As an update's list, this asks the plugin to open these lent nodes, and no others, to the job.
std::string offer_request(const NodeSet& nodes);
/// Nothing if `list` is no such request.
std::optional<NodeSet> parse_offer_request(std::string_view list);

/// As an update's list, this leaves the list alone, and asks the plugin to give a job that gave no
/// --time the limit for this much room: see time_limit_for.
std::string time_left_request(Time room);
/// Nothing if `list` is no such request.
std::optional<Time> parse_time_left_request(std::string_view list);

/// The native reservation for the jobs that may use exactly this team's nodes.
std::string team_reservation(std::string_view team);
/// Slurm cannot update a reservation of no length, so other nodes make another name.
std::string barrier_name(const Barrier& barrier);
bool is_barrier(std::string_view name);
bool is_our_reservation(std::string_view name);

/// A job's native reservations, apart.
struct ReservationNames {
    Names site, ours;
    explicit ReservationNames(const Names& names);
};

}  // namespace reserve::steering
