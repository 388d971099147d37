#include <fmt/format.h>

#include <algorithm>

#include "access/site_reservations.hpp"
#include "edits/apply.hpp"
#include "imports/imports.hpp"

namespace reserve::imports {
namespace {

/// Why the reservation cannot become one of ours; empty if it can.
std::string why_left_out(const NativeReservation& reservation, const Policy& policy, Time now) {
    const auto& [name, nodes, window, accounts, groups, users, flags, whole_nodes, cores, gpus] =
        reservation;
    const auto denies = [](const Names& list) {
        return std::ranges::any_of(list, [](const auto& each) { return each.starts_with('-'); });
    };
    const auto only_root = [](const Names& list) { return list.empty() || list == Names{"root"}; };
    if (contains(flags, "MAINT")) return "it is for maintenance";
    if (contains(policy.exempt.reservations, name)) return "it is exempt";
    if (!access::first_occurrence(reservation, {now})) return "it is over";
    if (nodes.empty()) return "it has no nodes";
    if (!whole_nodes) return "it holds only some cores of its nodes";
    if (contains(flags, "TIME_FLOAT")) return "its times move (TIME_FLOAT)";
    if (contains(flags, "HOURLY")) return "it repeats more than once a day (HOURLY)";
    if (denies(accounts) || denies(groups) || denies(users)) return "it lists who may not use it";
    if (only_root(accounts) && only_root(groups) && only_root(users)) {
        return "it names no account, group or user but root";
    }
    return {};
}

/// Slurm stores Duration=UNLIMITED as 365 days, and no length at all as the highest 32-bit time.
bool is_unlimited(const Window& window) {
    constexpr Time year = Time{365} * 24 * 3600, highest = 0xffff'ffff;
    return window.end - window.start == year || window.end >= highest;
}

/// Slurm's repeats never end, and a series must. So it gets a year, or what its size allows. The
/// days are taken from the occurrences, since Slurm goes by the day on which one ends. Throws
/// bad_input if they run into each other.
void make_series(Claim& claim, const NativeReservation& native, Time now) {
    constexpr Time year = Time{365} * 24 * 3600;
    const Window first = access::first_occurrence(native, {now}).value().window;
    const Zone zone = Zone::current();
    // The first may be on any day, and seven more have all the days that Slurm comes back to.
    unsigned days = 0;
    Window next = first;
    for (int count = 0; count < 7; ++count) {
        next = access::first_occurrence(native, {next.end}).value().window;
        days |= static_cast<unsigned>(
            Series::starting_with(zone, next, Repeat::weekly, next.start).days);
    }
    Series rule = Series::starting_with(zone, first, static_cast<Repeat>(days), first.start + year);
    claim.occurrences = occurrences_of(rule, now).windows;
    if (const auto most = most_occurrences(native.nodes.size()); claim.occurrences.size() > most) {
        rule.end_by(claim.occurrences[most].start);
        claim.occurrences.resize(most);
    }
    claim.window = claim.occurrences.front() | claim.occurrences.back();
    claim.series = std::move(rule);
}

}  // namespace

Import import_reservations(const std::vector<NativeReservation>& reservations, const Policy& policy,
                           const Names& skipped, Time now) {
    check_chosen(skipped, names_of(reservations), "reservation");
    Import import{{.source = std::string(edits::reservations_source)}};
    std::vector<Claim> claims;
    for (const auto& each : reservations) {
        if (contains(skipped, each.name)) continue;
        if (const auto cause = why_left_out(each, policy, now); !cause.empty()) {
            import.remark(fmt::format("reservation {} is left out: {}", each.name, cause));
            continue;
        }
        Team owners{.groups = sorted_unique(each.groups), .users = sorted_unique(each.users)};
        if (owners.users == Names{"root"} && !each.accounts.empty()) owners.users.clear();
        if (!owners.lists_members()) {
            owners.accounts = without_root(each.accounts);
        } else if (!each.accounts.empty()) {
            import.remark(fmt::format("reservation {}: the team is not narrowed to Accounts={}",
                                      each.name, join(each.accounts)));
        }
        Claim claim{each.name,
                    std::move(owners),
                    each.nodes,
                    {each.window.start > now ? each.window.start : 0, each.window.end},
                    false};
        if (const std::string flag = access::repeat_flag(each); !flag.empty()) {
            try {
                make_series(claim, each, now);
            } catch (const Error& error) {
                import.remark(
                    fmt::format("reservation {} is left out: {}", each.name, error.what()));
                continue;
            }
            import.remark(fmt::format(
                "reservation {} ({}) becomes a series of extra nodes. Slurm gives it no last day, "
                "so "
                "set until to that of the course; it now has {}",
                each.name, flag, format_local(claim.occurrences.back().start).substr(0, 10)));
        } else if (is_unlimited(each.window)) {
            claim.window.end = forever;
            import.remark(fmt::format(
                "reservation {} gets no end, since Slurm stores UNLIMITED as 365 days", each.name));
        }
        claims.push_back(std::move(claim));
    }
    if (!claims.empty()) {
        import.remark(
            "once this is applied, delete Slurm's own reservations of these names: "
            "scontrol delete ReservationName=NAME");
    }
    settle_claims(import, std::move(claims), policy.always_shared, ClaimKind::reservation);
    return import;
}

}  // namespace reserve::imports
