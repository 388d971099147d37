#include "config/policy_file.hpp"

#include "base/choice.hpp"
#include "base/text_file.hpp"
#include "config/rack_pattern.hpp"
#include "config/yaml.hpp"
#include "model/names.hpp"

namespace reserve::config {
namespace {

using PolicyField = Yaml::Fields::value_type;

template <class Enum>
PolicyField choice_field(const char* key, Enum& target) {
    return {key, [key, &target](const Yaml& value) {
                target = parse_choice<Enum>(trim(value.scalar(key)), key);
            }};
}

PolicyField names_field(const char* key, Names& target) {
    return {key, [key, &target](const Yaml& value) { target = value.names(key); }};
}

PolicyField nested_fields(const char* key, Yaml::Fields fields) {
    return {key, [fields = std::move(fields)](const Yaml& value) { value.read_fields(fields); }};
}

Time finite_duration(const std::string& text) {
    const Time length = parse_duration(text);
    if (length == forever) throw bad_input(quote(text) + " is not a length of time");
    return length;
}

PolicyField duration_field(const char* key, Time& target) {
    return {key,
            [key, &target](const Yaml& value) { target = finite_duration(value.scalar(key)); }};
}

Time duration_or_zero(const std::string& text) {
    const bool is_zero = !text.empty() && text.find_first_not_of("0:-") == std::string::npos;
    return is_zero ? 0 : finite_duration(text);
}

Time short_jobs_max_time_in(const Yaml& value) {
    const Time length = duration_or_zero(std::string(trim(value.scalar("max_time"))));
    if (length != 0 && length < 60) {
        value.refuse("max_time is under a minute, and no job's time limit is",
                     "Four hours are \"4:00:00\", and 0 turns short jobs off.");
    }
    return length;
}

std::optional<Time> drain_ahead_in(const Yaml& value) {
    const std::string text = lower(trim(value.scalar("drain_ahead")));
    return text == "auto" ? std::nullopt : std::optional(duration_or_zero(text));
}

std::size_t percent_in(const Yaml& value) {
    const auto percent = parse_count(trim(value.scalar("stand_in_percent")));
    if (!percent || *percent > 100) value.refuse("stand_in_percent must be from 0 to 100");
    return static_cast<std::size_t>(*percent);
}

/// Words apart by spaces, or a list of them.
Names command_in(const Yaml& value) {
    Names words;
    if (value.kind == Yaml::Kind::list) {
        for (const Yaml& item : value.items) words.push_back(item.scalar("a word of the command"));
    } else {
        words = split(value.scalar("command"), " \t");
        if (value.text.find_first_of("|&;<>$`'\"") != std::string::npos) {
            value.refuse(
                "the command is not run by a shell, so it has no quotes, pipes or variables",
                "Put those in a script, or give its words as a list.");
        }
    }
    if (!words.empty() && !words.front().starts_with('/'))
        value.refuse("the command must start with an absolute path");
    return words;
}

std::string server_in(const Yaml& value) {
    if (value.kind == Yaml::Kind::null) return "";
    std::string address(trim(value.scalar("server")));
    while (address.ends_with('/')) address.pop_back();
    const bool is_http =
        lower(address).starts_with("http://") || lower(address).starts_with("https://");
    if (!address.empty() && (!is_http || address.find_first_of(" @?#") != std::string::npos ||
                             printable(address) != address))
        value.refuse("server must be http://HOST:PORT, not " + quote(value.text));
    return address;
}

PolicyField notify_field(Policy::Notify& notify) {
    return nested_fields(
        "notify", {{"command", [&](const Yaml& value) { notify.command = command_in(value); }},
                   {"before",
                    [&](const Yaml& value) {
                        notify.before.clear();
                        for (const auto& text : value.names("before"))
                            notify.before.push_back(finite_duration(text));
                    }},
                   duration_field("timeout", notify.timeout)});
}

/// An empty list is none, but "default_policy:" is a slip that must not quietly mean the default.
void refuse_missing_values(const Yaml& document) {
    const Names may_be_empty{"always_shared", "overflow_partitions",
                             "exempt",        "scavenge",
                             "rack_pattern",  "notify",
                             "server",        "own_qos"};
    for (std::size_t i = 0; i + 1 < document.items.size(); i += 2) {
        const Yaml &key = document.items[i], &value = document.items[i + 1];
        if (value.kind == Yaml::Kind::null && !contains(may_be_empty, lower(key.text))) {
            key.refuse(key.text + " has no value", "Give it one, or remove the line.");
        }
        if (lower(key.text) == "short_jobs") refuse_missing_values(value);
    }
}

void read_policy_into(Policy& policy, const Yaml& document) {
    document.read_fields({
        {"version", [](const Yaml& value) { choose(value.scalar("version"), {"1"}, "version"); }},
        {"database",
         [&](const Yaml& value) {
             const auto& path = value.scalar("database");
             if (!path.starts_with('/')) value.refuse("database must be an absolute path");
             policy.database = path;
         }},
        choice_field("mode", policy.mode),
        choice_field("default_policy", policy.default_policy),
        choice_field("teams_from", policy.teams_from),
        choice_field("on_error", policy.on_error),
        {"always_shared",
         [&](const Yaml& value) {
             policy.always_shared = NodeSet::parse(join(value.names("always_shared")));
         }},
        {"overflow",
         [&](const Yaml& value) {
             policy.overflow = parse_yes_or_no(value.scalar("overflow"), "overflow");
         }},
        {"own_qos",
         [&](const Yaml& value) { policy.own_qos = checked_own_qos(value.scalar("own_qos")); }},
        names_field("overflow_partitions", policy.overflow_partitions),
        nested_fields("exempt", {names_field("users", policy.exempt.users),
                                 names_field("partitions", policy.exempt.partitions),
                                 names_field("reservations", policy.exempt.reservations)}),
        nested_fields("scavenge", {names_field("partitions", policy.scavenge.partitions),
                                   names_field("qos", policy.scavenge.qos)}),
        nested_fields("short_jobs", {{"max_time",
                                      [&](const Yaml& value) {
                                          policy.short_jobs.max_time =
                                              short_jobs_max_time_in(value);
                                      }}}),
        choice_field("node_access", policy.node_access),
        choice_field("weights", policy.weights),
        {"auto_features",
         [&](const Yaml& value) {
             policy.auto_features = parse_yes_or_no(value.scalar("auto_features"), "auto_features");
         }},
        {"rack_pattern",
         [&](const Yaml& value) {
             policy.rack_pattern = RackPattern(value.scalar("rack_pattern")).source();
         }},
        choice_field("steering", policy.steering),
        {"drain_ahead", [&](const Yaml& value) { policy.drain_ahead = drain_ahead_in(value); }},
        duration_field("replace_after", policy.replace_after),
        {"stand_in_percent",
         [&](const Yaml& value) { policy.stand_in_percent = percent_in(value); }},
        notify_field(policy.notify),
        {"server", [&](const Yaml& value) { policy.server = server_in(value); }},
    });
    refuse_missing_values(document);
    for (auto& qos : policy.scavenge.qos) qos = lower(qos);  // as slurmdbd stores them
    if (contains(policy.scavenge.qos, policy.own_qos)) {
        document.refuse("own_qos is " + policy.own_qos + ", which is a QOS for scavengers",
                        "Give the owners a QOS of their own.");
    }
}

/// Each line that starts in the first column, with the indented lines after it.
Names top_level_blocks(std::string_view text) {
    Names blocks(1);
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (is_letter(text[i]) && i > 0 && text[i - 1] == '\n') blocks.emplace_back();
        blocks.back() += text[i];
    }
    return blocks;
}

template <class Action>
bool succeeds(Action&& action) {
    try {
        action();
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

Policy parse_policy(const std::string& text, const std::string& file_name) {
    Policy policy;
    read_policy_into(policy, Yaml::parse(text, file_name));
    return policy;
}

bool has_no_keys(const std::string& text, const std::string& file_name) {
    return Yaml::parse(text, file_name).kind == Yaml::Kind::null;
}

Policy salvage_policy(const std::string& path) {
    constexpr std::size_t most_blocks = 200;
    Policy policy;
    Names blocks;
    succeeds(
        [&] { blocks = top_level_blocks(read_text_file(path, max_policy_bytes).value_or("")); });
    blocks.resize(std::min(blocks.size(), most_blocks));
    for (const auto& block : blocks) {
        const auto read = [&](const std::string& text) {
            return succeeds([&] { read_policy_into(policy, Yaml::parse(text, path)); });
        };
        if (!read(block)) read(block.substr(0, block.find('\n')));
    }
    return policy;
}

}  // namespace reserve::config
