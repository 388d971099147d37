#include "edits/asked.hpp"

#include <fmt/format.h>

#include "base/choice.hpp"
#include "site/catalog.hpp"

namespace reserve::edits {
namespace {

void forbid_together(const Asked& asked, const std::string& one, const std::string& other) {
    if (!asked.has(one) || !asked.has(other)) return;
    throw bad_input(
        fmt::format("give {} or {}, not both", asked.spelled(one), asked.spelled(other)));
}

void require_with(const Asked& asked, const std::string& given, const std::string& needed) {
    if (!asked.has(given) || asked.has(needed)) return;
    throw bad_input(fmt::format("{} needs {}", asked.spelled(given), asked.spelled(needed)));
}

/// 0 if it is not given.
std::size_t amount_asked(const Asked& asked, const std::string& name) {
    constexpr std::int64_t most = 1'000'000'000;
    const auto text = asked.text(name);
    const auto number = parse_count(text.value_or("")).value_or(0);
    if (text && (number == 0 || number > most)) {
        throw bad_input(fmt::format("{} needs a number from 1 {}, not {}", asked.spelled(name),
                                    number == 0 ? "up" : fmt::format("to {}", most), quote(*text)));
    }
    return static_cast<std::size_t>(number);
}

bool starts_earliest(const Asked& asked) {
    return equal_ignoring_case(asked.text("start").value_or(""), "earliest");
}

FlagChanges flags_asked(const Asked& asked) {
    FlagChanges flags{.drain = asked.flag("drain"), .replace_down = asked.flag("replace_down")};
    // Whether a requeue is stored depends on the start, which carry_out knows.
    if (asked.has("running") && !requeues_intruders(asked.text("running"))) flags.requeue = false;
    return flags;
}

BookingRequest booking_asked(const Asked& asked, const std::string& team, Time now) {
    forbid_together(asked, "end", "time");
    BookingRequest request{.team = team,
                           .lend = asked.flag("lend"),
                           .reason = asked.text("reason"),
                           .take_from = asked.text("from").value_or(""),
                           .flags = flags_asked(asked)};
    if (asked.has("start") && !starts_earliest(asked))
        request.start = parse_time(asked.required("start"), now);
    if (const auto time = asked.text("time")) request.duration = parse_duration(*time);

    require_with(asked, "until", "repeat");
    for (const char* needed : {"until", "start"}) require_with(asked, "repeat", needed);
    if (const auto repeat = asked.text("repeat")) {
        request.repeat = static_cast<Repeat>(1 + choose(*repeat, {"daily", "weekdays", "weekly"},
                                                        "value for " + asked.spelled("repeat")));
        request.until = parse_time(asked.required("until"), now);
        if (!request.start) throw bad_input("a series needs a time for its first start");
    }
    // The end of a series' first occurrence, such as 12:00, is the one after its start.
    if (const auto end = asked.text("end")) {
        const bool is_time_of_day = end->find_first_of("-/.") == std::string::npos &&
                                    !lower(*end).starts_with("now") &&
                                    !lower(*end).starts_with("to");
        request.end = parse_time(
            *end, asked.has("repeat") && is_time_of_day ? request.start.value_or(now) : now);
    }
    return request;
}

PickNodes pick_asked(const Asked& asked, BookingRequest request) {
    for (const char* amount : {"count", "gpus"}) forbid_together(asked, amount, "from");
    Names terms;
    for (const char* name : {"start", "end", "time", "reason", "repeat", "until", "gpus",
                             "partition", "constraint", "switches"}) {
        if (const auto text = asked.text(name))
            terms.push_back(fmt::format("--{} {}", name, *text));
    }
    if (request.lend == false) terms.emplace_back("--no-lend");
    return {
        std::move(request),
        {std::max<std::size_t>(amount_asked(asked, "count"), 1),
         asked.text("gpu_type").value_or(""), asked.text("rack").value_or(""), join(terms, " ")},
        asked.has("more"),
        {.gpus = amount_asked(asked, "gpus"),
         .partitions = split(asked.text("partition").value_or("")),
         .constraint = asked.text("constraint").value_or(""),
         .switches = amount_asked(asked, "switches"),
         .earliest = starts_earliest(asked)}};
}

std::string one_node(const std::string& typed) {
    const NodeSet nodes = parse_nodes(typed);
    if (nodes.size() != 1) throw bad_input(quote(typed) + " is more than one node");
    return *nodes.begin();
}

Edit edit_asking(const Asked& asked, decltype(Edit::action) action) {
    return {std::move(action), asked.text("reason"), requeues_intruders(asked.text("running"))};
}

}  // namespace

std::optional<std::string> Asked::text(const std::string& name) const {
    return texts.contains(name) ? std::optional(texts.at(name)) : std::nullopt;
}

std::optional<bool> Asked::flag(const std::string& name) const {
    return flags.contains(name) ? std::optional(flags.at(name)) : std::nullopt;
}

const std::string& Asked::required(const std::string& name) const {
    if (!texts.contains(name)) throw bad_input("give " + spelled(name));
    return texts.at(name);
}

bool requeues_intruders(const std::optional<std::string>& running) {
    return choose(running.value_or("leave"), {"leave", "requeue"}, "value for running") == 1;
}

Edit reserve_edit(const Asked& asked, Time now) {
    forbid_together(asked, "count", "gpus");
    const bool picks = asked.has("count") || asked.has("gpus");
    if (!picks && !asked.has("nodes")) {
        throw bad_input(
            fmt::format("give {} or {}", asked.spelled("nodes"), asked.spelled("count")),
            fmt::format("{} picks by the number of GPUs.", asked.spelled("gpus")));
    }
    for (const char* name :
         {"count", "gpus", "gpu_type", "rack", "more", "partition", "constraint", "switches"})
        forbid_together(asked, "nodes", name);
    BookingRequest request = booking_asked(asked, asked.required("team"), now);
    if (picks) return edit_asking(asked, pick_asked(asked, std::move(request)));
    if (starts_earliest(asked)) {
        throw bad_input(fmt::format("the earliest start goes with {} or {}", asked.spelled("count"),
                                    asked.spelled("gpus")));
    }
    request.nodes = parse_nodes(asked.required("nodes"));
    return edit_asking(asked, Reserve{std::move(request)});
}

Edit loan_edit(const Asked& asked, Time now) {
    if (!asked.has("end") && !asked.has("time"))
        throw bad_input(fmt::format("give {} or {}", asked.spelled("end"), asked.spelled("time")));
    if (starts_earliest(asked)) throw bad_input("a loan needs a time for its start");
    BookingRequest request = booking_asked(asked, asked.required("to"), now);
    request.nodes = parse_nodes(asked.required("nodes"));
    return edit_asking(asked, Loan{std::move(request)});
}

Edit update_edit(const Asked& asked, Time now) {
    Update update{
        parse_reservation_id(asked.required("id")),
        {.lend = asked.flag("lend"), .reason = asked.text("reason"), .flags = flags_asked(asked)}};
    if (const auto start = asked.text("start")) update.changes.start = parse_time(*start, now);
    if (const auto end = asked.text("end")) update.changes.set_end(*end, now);
    forbid_together(asked, "end", "until");
    if (const auto until = asked.text("until")) update.changes.until = parse_time(*until, now);
    if (const auto nodes = asked.text("nodes")) update.changes.nodes = parse_nodes(*nodes);
    return edit_asking(asked, std::move(update));
}

Edit release_by_id_edit(const Asked& asked, Time now) {
    ReleaseReservation release{parse_reservation_id(asked.required("id"))};
    if (const auto day = asked.text("on")) release.occurrence = parse_time(*day, now);
    return edit_asking(asked, release);
}

Edit replace_edit(const Asked& asked) {
    return edit_asking(asked,
                       ReplaceNode{one_node(asked.required("node")),
                                   asked.has("with") ? one_node(asked.required("with")) : ""});
}

std::optional<NodeAccess> parse_team_access(const std::string& word) {
    Names words = spellings(NodeAccess{});
    words.emplace_back("default");
    const auto position = choose(word, words, "node access policy");
    if (position + 1 == words.size()) return std::nullopt;
    return static_cast<NodeAccess>(position);
}

}  // namespace reserve::edits
