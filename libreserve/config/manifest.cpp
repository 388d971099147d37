#include "config/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/choice.hpp"
#include "base/text_file.hpp"
#include "config/yaml.hpp"
#include "model/names.hpp"
#include "model/weights.hpp"

namespace reserve::config {
namespace {

using ManifestField = Yaml::Fields::value_type;

/// A key with a single value, which `parse` reads.
template <class Target, class Parse>
ManifestField parsed_field(const char* key, Target& target, Parse parse) {
    return {key, [key, &target, parse](const Yaml& value) {
                target = parse(std::string(trim(value.scalar(key))));
            }};
}

template <class Flag>
ManifestField flag_field(const char* key, Flag& target) {
    return parsed_field(key, target,
                        [key](const std::string& word) { return parse_yes_or_no(word, key); });
}

ManifestField members_field(const char* key, Names& target) {
    return {key, [key, &target](const Yaml& value) {
                target = sorted_unique(value.names(key));
                for (const auto& name : target) {
                    if (printable(name) != name) value.refuse(quote(name) + " is not a name");
                }
            }};
}

std::string checked_team_name(const std::string& name) {
    check_team_name(name);
    return name;
}

std::string checked_source(const std::string& name) {
    if (!name.empty() && !is_usable_feature(name)) {
        throw bad_input(quote(name) + " cannot name a source: use letters, digits, _ . and -");
    }
    return lower(name);
}

/// A time such as now+2days would move with every apply.
Time fixed_time(const std::string& text) {
    if (text.size() < 5 || !parse_count(text.substr(0, 4)) || text[4] != '-') {
        throw bad_input(quote(text) + " is not a date that starts with the year",
                        "Write 2027-01-15T08:00:00Z, or 2027-01-15T08:00 for local time.");
    }
    return parse_time(text, 0);
}

/// START/END
Window occurrence_in(const std::string& text) {
    const Names ends = split(text, "/");
    if (ends.size() != 2)
        throw bad_input(quote(text) + " is not a start and an end with / between");
    return {fixed_time(ends[0]), fixed_time(ends[1])};
}

/// The keys of an entry that make it a series.
struct SeriesKeys {
    Repeat repeat = Repeat::never;
    Time until = forever;
    std::vector<Time> except;
};

/// The zone has to be known before any time of the entry is read, wherever its key stands.
std::optional<ThreadZone> zone_of(const Yaml& item) {
    for (std::size_t i = 1; item.kind == Yaml::Kind::map && i < item.items.size(); i += 2) {
        const Yaml& value = item.items[i];
        if (!equal_ignoring_case(item.items[i - 1].text, "zone") || value.text.empty()) continue;
        try {
            return std::optional<ThreadZone>(std::in_place, Zone(std::string(trim(value.text))));
        } catch (const Error& error) {
            value.refuse(error.what(), error.hint());
        }
    }
    return std::nullopt;
}

/// A series has its first occurrence and `until`, or lists them all.
void settle_occurrences(Manifest::ReservationEntry& entry, const SeriesKeys& keys) {
    auto& windows = entry.occurrences;
    if (keys.repeat == Repeat::never) {
        if (keys.until != forever || !keys.except.empty() || !windows.empty())
            throw bad_input("until, except and occurrences need repeat");
        return;
    }
    if (!entry.loan_from.empty()) throw bad_input("a loan cannot repeat");
    if (windows.empty()) {
        if (entry.window.start == 0) throw bad_input("a series needs a start");
        Series series =
            Series::starting_with(Zone::current(), entry.window, keys.repeat, keys.until);
        for (const Time day : keys.except) series.skipped.insert(series.day_meant_by(day));
        windows = occurrences_of(series, 0).windows;
        if (windows.empty()) throw bad_input("the series has no occurrence");
        entry.series = std::move(series);
    } else if (entry.window != Window{} || keys.until != forever || !keys.except.empty()) {
        throw bad_input("give occurrences, or start, end, until and except, not both");
    }
    std::ranges::sort(windows);
    const auto overlap = [](const Window& one, const Window& next) { return next.start < one.end; };
    if (std::ranges::any_of(windows, &Window::empty) ||
        std::ranges::adjacent_find(windows, overlap) != windows.end())
        throw bad_input("each occurrence must end after its start, and before the next");
    check_size_of_series(windows.size(), entry.nodes.size());
    entry.window = windows.front() | windows.back();
    if (!entry.series)
        entry.series = Series::fitted_to(Zone::current(), windows, keys.repeat, entry.window);
}

template <class Entry, class Read>
ManifestField section_field(const char* key, std::optional<std::vector<Entry>>& target, Read read) {
    return {key, [key, &target, read](const Yaml& value) {
                target.emplace();
                for (const auto& item : value.list(key)) target->push_back(read(item));
            }};
}

/// yaml-cpp reads ahead to a bracket's end before the depth can be checked, at some hundred bytes
/// of memory for each bracket in between. This rough count stops only what is far past the limit.
void refuse_bracket_flood(std::string_view text, const std::string& file_name) {
    constexpr int flood = 10'000;
    int depth = 0, line = 1;
    bool quoted = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (c == '\n') ++line;
        if (c == '\\' && quoted) ++i;
        if (c == '"' || c == '\n') quoted = c == '"' && !quoted;
        if (quoted) continue;
        if (c == ']' || c == '}') depth = std::max(0, depth - 1);
        if ((c == '[' || c == '{') && ++depth > flood) {
            throw bad_input(fmt::format("{}:{}: nested over {} levels deep", printable(file_name),
                                        line, max_yaml_depth));
        }
    }
}

class ManifestReader {
public:
    Manifest read(const Yaml& document) {
        Manifest manifest;
        document.read_fields({
            {"version",
             [](const Yaml& value) { choose(trim(value.scalar("version")), {"1"}, "version"); }},
            parsed_field("source", manifest.source, checked_source),
            nodes_field("contested", manifest.contested),
            section_field("teams", manifest.teams, [this](const Yaml& item) { return team(item); }),
            section_field("reservations", manifest.reservations,
                          [this](const Yaml& item) { return reservation(item); }),
            section_field("nodes", manifest.nodes, [this](const Yaml& item) { return node(item); }),
        });
        if (!manifest.teams && !manifest.reservations && !manifest.nodes) {
            document.refuse("the manifest is empty: it has no teams, reservations or nodes",
                            "If another command wrote it, see why that failed. To say that there "
                            "are none, write: reservations: []");
        }
        if (!manifest.source.empty() && own_source_ != nullptr) {
            own_source_->refuse("an entry cannot have a source where the whole manifest has one");
        }
        return manifest;
    }

private:
    ManifestField nodes_field(const char* key, NodeSet& target) {
        return {
            key, [this, key, &target](const Yaml& value) {
                Names names = expand_host_list(join(value.names(key)));
                if ((nodes_named_ += names.size()) > max_manifest_nodes) {
                    value.refuse("the manifest names over " + count_of(max_manifest_nodes, "node"));
                }
                target = NodeSet(std::move(names));
            }};
    }

    Manifest::TeamEntry team(const Yaml& item) {
        Manifest::TeamEntry entry{.place = item.place};
        Team& team = entry.settings;
        item.read_fields({parsed_field("name", entry.name, checked_team_name),
                          parsed_field("renamed_from", entry.renamed_from, checked_team_name),
                          members_field("accounts", team.accounts),
                          members_field("groups", team.groups), members_field("users", team.users),
                          members_field("leads", team.leads), flag_field("overflow", team.overflow),
                          parsed_field("own_qos", team.own_qos, checked_own_qos),
                          parsed_field("node_access", team.node_access,
                                       [](const std::string& word) {
                                           return parse_choice<NodeAccess>(word, "node_access");
                                       }),
                          parsed_field("source", team.source, checked_source)});
        if (entry.name.empty()) item.refuse("this team has no name");
        if (const auto [first, fresh] = teams_.emplace(lower(entry.name), item.place); !fresh) {
            item.refuse(fmt::format("team {} is listed at {} already", entry.name, first->second));
        }
        if (!team.source.empty()) own_source_ = &item;
        return entry;
    }

    Manifest::ReservationEntry reservation(const Yaml& item) {
        Manifest::ReservationEntry entry{.place = item.place};
        const auto zone = zone_of(item);
        SeriesKeys series;
        item.read_fields(
            {parsed_field("team", entry.team, checked_team_name),
             nodes_field("nodes", entry.nodes),
             parsed_field("start", entry.window.start, fixed_time),
             parsed_field("end", entry.window.end, fixed_time),
             {"zone", [](const Yaml& value) { value.scalar("zone"); }},
             parsed_field("repeat", series.repeat, parse_repeat),
             parsed_field("until", series.until, fixed_time),
             {"except",
              [&](const Yaml& value) {
                  for (const auto& text : value.names("except"))
                      series.except.push_back(fixed_time(text));
              }},
             {"occurrences",
              [&](const Yaml& value) {
                  for (const auto& text : value.names("occurrences"))
                      entry.occurrences.push_back(occurrence_in(text));
              }},
             parsed_field("loan_from", entry.loan_from, checked_team_name),
             flag_field("lend", entry.lend),
             flag_field("drain", entry.flags.drain),
             parsed_field("running", entry.flags.requeue,
                          [](const std::string& word) {
                              return choose(word, {"leave", "requeue"}, "value for running") == 1;
                          }),
             flag_field("replace_down", entry.flags.replace_down),
             parsed_field(
                 "keep_idle", entry.flags.keep_idle,
                 [](const std::string& word) { return parse_keep_idle(word, "keep_idle"); }),
             flag_field("extra", entry.flags.extra),
             parsed_field("max_time", entry.flags.max_time,
                          [](const std::string& word) { return parse_max_time(word, "max_time"); }),
             {"reason", [&](const Yaml& value) { entry.reason = value.scalar("reason"); }},
             parsed_field("source", entry.source, checked_source)});
        if (entry.team.empty()) item.refuse("this reservation has no team");
        if (entry.nodes.empty()) item.refuse("this reservation has no nodes");
        if (entry.window.end <= entry.window.start) item.refuse("the end is not after the start");
        if (!entry.loan_from.empty() && entry.window.end == forever)
            item.refuse("a loan needs an end");
        if (equal_ignoring_case(entry.loan_from, entry.team))
            item.refuse("a team cannot lend to itself");
        try {
            settle_occurrences(entry, series);
        } catch (const Error& error) {
            item.refuse(error.what(), error.hint());
        }
        if ((nodes_named_ += entry.nodes.size() * entry.occurrences.size()) > max_manifest_nodes)
            item.refuse("with each occurrence, the manifest names over " +
                        count_of(max_manifest_nodes, "node"));
        if (entry.reason.find('\0') != std::string::npos) item.refuse("the reason is not text");
        if (!entry.source.empty()) own_source_ = &item;
        return entry;
    }

    Manifest::NodeEntry node(const Yaml& item) {
        Manifest::NodeEntry entry{.place = item.place};
        item.read_fields({nodes_field("nodes", entry.nodes),
                          parsed_field("weight", entry.weight, parse_weight),
                          {"features", [&](const Yaml& value) {
                               entry.features = sorted_unique(value.names("features"));
                               std::ranges::for_each(*entry.features, check_feature_name);
                           }}});
        if (entry.nodes.empty()) item.refuse("this entry has no nodes");
        if (!entry.weight && !entry.features) item.refuse("this entry has no weight or features");
        if (entry.features &&
            (features_given_ += entry.features->size() * entry.nodes.size()) > max_yaml_values) {
            item.refuse(fmt::format("the nodes have over {} features in all", max_yaml_values));
        }
        return entry;
    }

    std::size_t nodes_named_ = 0, features_given_ = 0;
    std::map<std::string, std::string> teams_;
    const Yaml* own_source_ = nullptr;
};

}  // namespace

Manifest parse_manifest(const std::string& text, const std::string& file_name) {
    const auto last_line = fmt::format("{}:{}", printable(file_name),
                                       std::ranges::count(text, '\n') + !text.ends_with('\n'));
    const Names lines = split(lower(text), "\n");
    const bool sealed = contains(lines, manifest_last_line);
    if (!sealed && contains(lines, manifest_first_line)) {
        throw bad_input(fmt::format("{}: the manifest is cut off: it has no line \"{}\"", last_line,
                                    manifest_last_line),
                        "Write or copy it again. If it is whole, put that line back at its end.");
    }
    refuse_bracket_flood(text, file_name);
    Manifest manifest = ManifestReader().read(Yaml::parse(text, file_name));
    const auto end = text.find_last_not_of(" \t");
    if (!sealed && std::string_view("\n]}").find(text.at(end)) == std::string_view::npos) {
        manifest.stops_short_at = last_line;
    }
    return manifest;
}

Manifest read_manifest(const std::string& path) {
    return parse_manifest(read_text_input(path, max_manifest_bytes), input_name(path));
}

}  // namespace reserve::config
