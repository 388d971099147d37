#include "config/manifest_writer.hpp"

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/emittermanip.h>

#include <algorithm>
#include <tuple>

#include "base/choice.hpp"
#include "config/yaml.hpp"

namespace reserve::config {
namespace {

/// Whether every YAML reader takes this for a string without quotes: no, 007 and 1e3 are not.
bool is_plain_word(const std::string& text) {
    static const Names special{"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
    const auto plain = [](char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '_'; };
    return !text.empty() && is_letter(text.front()) && std::ranges::all_of(text, plain) &&
           !contains(special, lower(text));
}

void emit_text(YAML::Emitter& out, const std::string& text) {
    if (!is_plain_word(text)) out << YAML::DoubleQuoted;
    out << text;
}

void emit_field(YAML::Emitter& out, const char* key, const std::string& text) {
    if (!text.empty()) emit_text(out << key, text);
}

void emit_list(YAML::Emitter& out, const char* key, const Names& names) {
    out << key << YAML::BeginSeq;
    for (const auto& name : names) emit_text(out, name);
    out << YAML::EndSeq;
}

void emit_nodes(YAML::Emitter& out, const char* key, const NodeSet& nodes) {
    if (!nodes.empty()) out << key << YAML::DoubleQuoted << nodes.str();
}

void emit_entry(YAML::Emitter& out, const Manifest::TeamEntry& entry) {
    const Team& team = entry.settings;
    emit_field(out, "name", entry.name);
    if (!team.accounts.empty()) emit_list(out, "accounts", team.accounts);
    if (!team.groups.empty()) emit_list(out, "groups", team.groups);
    if (!team.users.empty()) emit_list(out, "users", team.users);
    if (!team.leads.empty()) emit_list(out, "leads", team.leads);
    if (team.overflow) out << "overflow" << *team.overflow;
    if (team.own_qos) emit_field(out, "own_qos", team.own_qos->empty() ? "none" : *team.own_qos);
    if (team.node_access) emit_field(out, "node_access", spelling(*team.node_access));
    emit_field(out, "source", team.source);
}

/// As its rule from the first of the occurrences on, where that reads back as exactly those. Else
/// as a list.
void emit_series(YAML::Emitter& out, Series rule, const std::vector<Window>& occurrences) {
    const auto date = [](LocalTime day) { return format_utc(day).substr(0, 10); };
    const ThreadZone zone(rule.zone);
    emit_field(out, "repeat", repeat_name(rule.days));
    emit_field(out, "zone", rule.zone.name());

    const LocalTime first_day = date_of(rule.zone.local(occurrences.front().start));
    rule.start += first_day - date_of(rule.start);
    rule.extra.clear();
    const Window first = rule.occurrence_on(first_day);
    if (Schedule{.series = rule}.all_after(0) == occurrences && rule.falls_on(first_day) &&
        rule.zone.times_shown(rule.start) == 1 &&
        rule.zone.times_shown(rule.start + rule.length) == 1) {
        emit_field(out, "start", format_local(first.start));
        emit_field(out, "end", format_local(first.end));
        emit_field(out, "until", date(rule.last_day));
        Names skipped;
        for (const LocalTime day : rule.skipped) {
            if (rule.falls_on(day)) skipped.push_back(date(day));
        }
        if (!skipped.empty()) emit_list(out, "except", skipped);
        return;
    }
    Names times;
    for (const Window& each : occurrences)
        times.push_back(format_utc(each.start) + "/" + format_utc(each.end));
    emit_list(out, "occurrences", times);
}

void emit_entry(YAML::Emitter& out, const Manifest::ReservationEntry& entry) {
    emit_field(out, "team", entry.team);
    emit_nodes(out, "nodes", entry.nodes);
    if (entry.series) {
        emit_series(out, *entry.series, entry.occurrences);
    } else {
        if (entry.window.start > 0) emit_field(out, "start", format_utc(entry.window.start));
        if (entry.window.end != forever) emit_field(out, "end", format_utc(entry.window.end));
    }
    emit_field(out, "loan_from", entry.loan_from);
    if (entry.flags.extra == true) out << "extra" << true;
    if (const Time limit = entry.flags.max_time.value_or(forever); limit != forever)
        emit_field(out, "max_time", format_duration(limit));
    if (entry.lend) out << "lend" << *entry.lend;
    if (entry.flags.drain == false) out << "drain" << false;
    if (entry.flags.requeue == true) emit_field(out, "running", "requeue");
    if (entry.flags.replace_down == true) out << "replace_down" << true;
    if (entry.flags.keep_idle > 0U) out << "keep_idle" << entry.flags.keep_idle.value_or(0);
    emit_field(out, "reason", reason_as_written(entry.reason));
    emit_field(out, "source", entry.source);
}

void emit_entry(YAML::Emitter& out, const Manifest::NodeEntry& entry) {
    emit_nodes(out, "nodes", entry.nodes);
    if (entry.weight) out << "weight" << *entry.weight;
    if (entry.features) emit_list(out, "features", *entry.features);
}

template <class Entry>
std::string section_text(const std::string& key, const std::optional<std::vector<Entry>>& entries) {
    if (!entries) return {};
    std::string text = key + (entries->empty() ? ": []\n" : ":\n");
    for (const auto& entry : *entries) {
        YAML::Emitter out;
        emit_entry(out << YAML::Flow << YAML::BeginMap, entry);
        text.append("  - ").append((out << YAML::EndMap).c_str()).append("\n");
    }
    return text;
}

Manifest::ReservationEntry entry_like(const Booking& booking, const Origin& origin) {
    Manifest::ReservationEntry entry{
        .team = booking.team,
        .reason = booking.reason,
        .source = booking.source,
        .flags = {booking.flags.drain, booking.flags.requeue, booking.flags.replace_down,
                  booking.flags.keep_idle, booking.flags.extra, booking.flags.max_time},
        .loan_from = booking.kind == HoldingKind::loan ? origin.taken_from : "",
        .series = origin.series};
    if (!booking.lend) entry.lend = false;
    return entry;
}

/// Stand-ins are left out: the watcher finds them anew.
std::vector<Manifest::ReservationEntry> reservation_entries(const State& state, Time now) {
    using Key = std::tuple<std::string, std::vector<Window>, Terms, std::string, ReservationId>;
    std::map<Key, std::pair<Manifest::ReservationEntry, Names>> alike;
    const auto add = [&](const std::string& node, const Booking& booking, const Origin& origin,
                         const std::vector<Window>& windows) {
        Booking terms = booking;
        terms.flags.drain = booking.flags.drain != false;  // absent and true are written alike
        Manifest::ReservationEntry entry = entry_like(terms, origin);
        entry.window = windows.front() | windows.back();
        if (entry.series) entry.occurrences = windows;
        auto& group = alike[{entry.team, windows, terms_of(terms), entry.loan_from,
                             entry.series ? booking.reservation : 0}];
        if (group.second.empty()) group.first = std::move(entry);
        group.second.push_back(node);
    };
    for (const auto& node : state.booked_nodes()) {
        const auto list = state.bookings_as_asked(node);
        std::map<ReservationId, std::pair<const Booking*, std::vector<Window>>> series;
        for (const auto& each : list) {
            const auto [start, end] = each.window;
            if (end <= now || each.kind == HoldingKind::stand_in) continue;
            const auto home = state.reservations.find(each.reservation);
            const Origin none,
                &origin = home != state.reservations.end() ? home->second.origin : none;
            if (!origin.series) {
                add(node, each, origin, {{start > now ? start : 0, end}});
                continue;
            }
            // One that is under way gets its usual start, even if the node came to it later.
            const auto whole = start <= now ? origin.series->after(now) : std::nullopt;
            series[each.reservation].first = &each;
            series[each.reservation].second.push_back({whole ? whole->start : start, end});
        }
        for (const auto& [id, each] : series)
            add(node, *each.first, state.reservations.at(id).origin, each.second);
    }
    std::vector<Manifest::ReservationEntry> entries;
    for (auto& [key, group] : alike) {
        group.first.nodes = NodeSet(std::move(group.second));
        entries.push_back(std::move(group.first));
    }
    return entries;
}

std::vector<Manifest::NodeEntry> node_entries(const State& state) {
    std::map<std::pair<std::optional<std::uint32_t>, Names>, Names> alike;
    for (const auto& [node, setting] : state.settings) {
        if (!setting.weight && setting.features.empty()) continue;
        alike[{setting.weight, setting.features}].push_back(node);
    }
    std::vector<Manifest::NodeEntry> entries;
    for (const auto& [terms, nodes] : alike) {
        entries.push_back({NodeSet(nodes), terms.first});
        if (!terms.second.empty()) entries.back().features = terms.second;
    }
    std::ranges::sort(entries, NodeOrder{},
                      [](const auto& entry) { return std::string_view(*entry.nodes.begin()); });
    return entries;
}

}  // namespace

Manifest manifest_of(const State& state, Time now) {
    std::vector<Manifest::TeamEntry> teams;
    teams.reserve(state.teams.size());
    for (const auto& [name, team] : state.teams) teams.push_back({name, team});
    return {.teams = std::move(teams),
            .reservations = reservation_entries(state, now),
            .nodes = node_entries(state)};
}

std::string write_manifest(const Manifest& manifest) {
    std::string text = std::string(manifest_first_line) + "\n";
    for (const auto& comment : manifest.comments) text += "# Note: " + printable(comment) + "\n";
    YAML::Emitter head;
    head << YAML::BeginMap << "version" << 1;
    emit_field(head, "source", manifest.source);
    emit_nodes(head, "contested", manifest.contested);
    return text + (head << YAML::EndMap).c_str() + "\n" + section_text("teams", manifest.teams) +
           section_text("reservations", manifest.reservations) +
           section_text("nodes", manifest.nodes) + std::string(manifest_last_line) + "\n";
}

std::string reason_as_written(const std::string& reason) {
    std::string text;
    for (std::size_t start = 0; start < reason.size();) {
        const auto end = std::min(reason.find_first_of("\n\t", start), reason.size());
        text += printable(reason.substr(start, end - start)) + reason.substr(end, 1);
        start = end + 1;
    }
    if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return text;
    YAML::Emitter out;  // which replaces Unicode's noncharacters
    return Yaml::parse((out << YAML::DoubleQuoted << text).c_str(), "reason").text;
}

}  // namespace reserve::config
