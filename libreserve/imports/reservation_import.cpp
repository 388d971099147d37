#include <fmt/format.h>

#include <algorithm>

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
    if (window.end <= now) return "it is over";
    if (nodes.empty()) return "it has no nodes";
    if (!whole_nodes) return "it holds only some cores of its nodes";
    for (const char* flag : {"HOURLY", "DAILY", "WEEKDAY", "WEEKEND", "WEEKLY", "TIME_FLOAT"}) {
        if (contains(flags, flag)) return fmt::format("its times move ({})", flag);
    }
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
        Window window{each.window.start > now ? each.window.start : 0, each.window.end};
        if (is_unlimited(each.window)) {
            window.end = forever;
            import.remark(fmt::format(
                "reservation {} gets no end, since Slurm stores UNLIMITED as 365 days", each.name));
        }
        claims.push_back({each.name, std::move(owners), each.nodes, window, false});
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
