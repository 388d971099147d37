#include "access/site_reservations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "access/slurm_access.hpp"
#include "steering/markers.hpp"

namespace reserve::access {
namespace {

/// Slurm repeats reservations in the cluster's time zone. This asks libc, because wall_clock uses
/// the caller's zone while the server answers a user who is in another.
std::tm on_the_calendar(Time moment) {
    const std::time_t seconds = moment;
    std::tm local{};
    localtime_r(&seconds, &local);
    return local;
}

/// Keeps the time of day across a change to or from daylight saving, as Slurm does.
Time days_later(Time moment, int days) {
    std::tm local = on_the_calendar(moment);
    local.tm_mday += days;
    local.tm_isdst = -1;
    return std::mktime(&local);
}

/// Slurm moves a reservation on when it has ended, by the day of the week that it is then.
int days_to_next(const std::string& flag, const Window& ended) {
    constexpr int sunday = 0, friday = 5, saturday = 6;
    const int day = on_the_calendar(ended.end).tm_wday;
    if (flag == "WEEKDAY") return day == friday ? 3 : day == saturday ? 2 : 1;
    if (flag == "WEEKEND") return day == sunday ? 6 : day == saturday ? 1 : saturday - day;
    return flag == "WEEKLY" ? 7 : 1;
}

std::vector<Occurrence> by_start(std::vector<Occurrence> occurrences) {
    std::ranges::stable_sort(occurrences, {}, &Occurrence::window);
    return occurrences;
}

}  // namespace

std::string repeat_flag(const NativeReservation& native) {
    // If it has several, Slurm obeys the first in this order.
    for (const char* flag : {"HOURLY", "DAILY", "WEEKDAY", "WEEKEND", "WEEKLY"}) {
        if (has_flag(native, flag) && !has_flag(native, "TIME_FLOAT")) return flag;
    }
    return "";
}

std::optional<Occurrence> first_occurrence(const NativeReservation& native, const Window& period) {
    Window window = native.window;
    const std::string flag = repeat_flag(native);
    if (flag == "HOURLY" && window.end <= period.start) {
        constexpr Time hour = 3600;
        const Time later = ((period.start - window.end) / hour + 1) * hour;
        window = {window.start + later, window.end + later};
    }
    while (!flag.empty() && window.end <= period.start) {
        const int days = days_to_next(flag, window);
        window = {days_later(window.start, days), days_later(window.end, days)};
    }
    if (period.empty() || !window.overlaps(period)) return std::nullopt;
    return Occurrence{&native, window};
}

std::string describe(const Occurrence& occurrence, Time now) {
    const auto& [native, window] = occurrence;
    if (is_hidden(*native)) return "a reservation of Slurm's that PrivateData hides";
    const std::string repeats = lower(repeat_flag(*native));
    return fmt::format("Slurm's {}{}reservation {}{}{}", repeats.empty() ? "" : repeats + " ",
                       has_flag(*native, "MAINT") ? "maintenance " : "", native->name,
                       describe(window, now),
                       has_flag(*native, "TIME_FLOAT") ? " (its start moves with the clock)" : "");
}

std::string describe(const NodeSet& nodes, const Occurrence& occurrence, Time now) {
    const bool whole = occurrence.native->whole_nodes;
    return fmt::format("{}{} {} in {}", whole ? "" : "part of ", nodes.brief(),
                       whole && nodes.size() > 1 ? "are" : "is", describe(occurrence, now));
}

int cpus_reserved(const NativeReservation& native, const Node& node) {
    if (native.whole_nodes) return native.nodes.contains(node.name) ? node.traits.cpus : 0;
    const auto cores = native.cores.find(node.name);
    return cores == native.cores.end() ? 0 : cores->second * node.cpus_per_core;
}

SiteReservations SiteReservations::read(const Site& site) {
    SiteReservations result;
    result.all_ = site.view().reservations();
    std::erase_if(result.all_,
                  [](const auto& each) { return steering::is_our_reservation(each.name); });
    return result;
}

SiteReservations SiteReservations::read(const Site& site, const KnownState& known) {
    SiteReservations result = read(site);
    if (site.controller().hides_reservations && !site.is_administrator())
        result.allow_for_private_data(site, known, *site.view().nodes());
    return result;
}

void SiteReservations::drop_those_hidden_from(const Viewer& viewer) {
    if (viewer.hidden.reservations)
        std::erase_if(all_,
                      [&](const auto& each) { return !admits_identity(each, viewer.identity); });
}

void SiteReservations::allow_for_private_data(const Site& site, const KnownState& known,
                                              const Nodes& nodes) {
    drop_those_hidden_from(site.viewer());
    may_hide_some_ = true;

    // A node's state says that it is reserved even if the reservation is hidden. But our own
    // reservations set that state too, so a node that a team holds proves nothing.
    const bool may_have_ours =
        !known.policy_is_known || steering::puts_jobs_in_reservations(site.policy());
    if (may_have_ours && known.source == KnownState::Source::nowhere) return;
    const Time now = site.now();
    Names unexplained;
    for (const Node& node : nodes.visible) {
        if (node.in_reservation && on(node.name, {now, now + 1}).empty() &&
            (!may_have_ours || known.state.booking_at(node.name, now) == nullptr))
            unexplained.push_back(node.name);
    }
    if (!unexplained.empty()) all_.push_back({.nodes = NodeSet(std::move(unexplained))});
}

const NativeReservation* SiteReservations::find(std::string_view name) const {
    const auto found = std::ranges::find(all_, name, &NativeReservation::name);
    return found == all_.end() ? nullptr : &*found;
}

std::vector<Occurrence> SiteReservations::during(const Window& period) const {
    std::vector<Occurrence> found;
    for (const auto& native : all_) {
        if (const auto first = first_occurrence(native, period)) found.push_back(*first);
    }
    return by_start(std::move(found));
}

std::vector<Occurrence> SiteReservations::on(std::string_view node, const Window& period) const {
    std::vector<Occurrence> found;
    for (const auto& native : all_) {
        if (!native.nodes.contains(node)) continue;
        if (const auto first = first_occurrence(native, period)) found.push_back(*first);
    }
    return by_start(std::move(found));
}

Availability SiteReservations::availability(const Node& node, Time now) const {
    int cpus = 0, gpus = 0;
    for (const auto& each : on(node.name, {now, now + 1})) {
        cpus += cpus_reserved(*each.native, node);
        gpus += each.native->gpus;
    }
    if (cpus > 0 && cpus >= node.traits.cpus)
        return {node.state == "idle" ? "slurm_reserved" : node.state};
    return {node.state, std::max(0, node.gpus_free - gpus),
            node.in_service && node.cpus_used < node.traits.cpus};
}

std::string SiteReservations::summary(std::string_view node, const Window& period, Time now) const {
    const auto found = on(node, period);
    if (found.empty()) return "";
    // Prefer the earliest, and among those in force one that has the whole node.
    const auto [native, window] = *std::ranges::min_element(found, {}, [&](const Occurrence& each) {
        return std::pair(std::max(each.window.start, now), !each.native->whole_nodes);
    });
    if (is_hidden(*native)) return "?";
    const bool in_force = window.contains(now);
    return fmt::format("{}{} {} {}", native->name, native->whole_nodes ? "" : " (in part)",
                       in_force ? "until" : "from",
                       format_clock(in_force ? window.end : window.start, now));
}

std::optional<std::string> SiteReservations::caveat() const {
    if (!may_hide_some_) return std::nullopt;
    return "PrivateData may hide some of Slurm's own reservations";
}

}  // namespace reserve::access
