#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/choice.hpp"
#include "history/events.hpp"
#include "history/history.hpp"
#include "lists/audit_summary.hpp"
#include "output/json.hpp"
#include "output/table.hpp"
#include "session.hpp"
#include "site/catalog.hpp"
#include "usage/report.hpp"

namespace reserve::cli {
namespace {

std::optional<Time> past_time(const Arguments& arguments, const std::string& option, Time now) {
    const auto text = arguments.find(option);
    return text ? std::optional(parse_past_time(*text, now)) : std::nullopt;
}

std::int64_t positive_number(const std::string& text, std::string_view what) {
    const auto number = parse_count(text).value_or(0);
    if (number == 0) throw bad_input(fmt::format("{} is not {}", quote(text), what));
    return number;
}

std::string author_of(const store::HistoryEntry& entry) {
    return entry.via.empty() ? entry.user : fmt::format("{} ({})", entry.user, entry.via);
}

/// Before an answer that has only a user's own teams in it.
void say_scope(Session& session) {
    const Viewer& viewer = session.data().viewer();
    if (viewer.is_limited && session.is_for_people())
        session.out.line(fmt::format("Only the teams of {} are shown.", viewer.identity.user));
}

void print_history(Session& session, const std::vector<history::HistoryRecord>& records) {
    if (records.empty()) session.out.line("No changes.");
    for (const auto& record : records) {
        const store::HistoryEntry& entry = record.entry;
        session.out.line(fmt::format("change {}  {}  {}  {}", entry.id, format_local(entry.time),
                                     author_of(entry), entry.command));
        if (!entry.reason.empty() && entry.command != "?")
            session.out.line("    Reason: " + entry.reason);
        session.out.lines(record.changes, "    ");
    }
}

Exit run_history(Session& session, const Arguments& arguments) {
    const Time now = session.data().now();
    history::HistoryFilter filter{.team = arguments.find("--team").value_or(""),
                                  .period = {past_time(arguments, "--start", now).value_or(0),
                                             past_time(arguments, "--end", now).value_or(forever)}};
    if (filter.period.end < filter.period.start) throw bad_input("the end is before the start");
    if (const auto nodes = arguments.find("--node")) filter.nodes = parse_nodes(*nodes);
    if (const auto last = arguments.find("--last")) {
        filter.limit = positive_number(*last, "a number of changes");
    }
    const auto records = session.data().history(filter);
    if (records.empty()) session.data().check_past_names(filter.team, filter.nodes);
    if (session.is_for_people()) {
        say_scope(session);
        print_history(session, records);
        return Exit::done;
    }
    output::Table table{{"CHANGE", "TIME", "USER", "COMMAND", "REASON", "CHANGES"}};
    output::Json::array_t items;
    for (const auto& record : records) {
        const store::HistoryEntry& entry = record.entry;
        table.rows.push_back({std::to_string(entry.id), format_local(entry.time), entry.user,
                              entry.command, entry.reason, join(record.changes, "; ")});
        items.push_back(record.json());
    }
    session.show(table, [&] { return output::Json{{"history", std::move(items)}}; });
    return Exit::done;
}

/// Returns the id of the last that has been printed.
std::int64_t print_new_events(Session& session, const Arguments& arguments,
                              const store::EventFilter& filter) {
    const Events events = session.data().events(filter);
    if (events.empty()) return filter.after;
    if (session.wants_json()) {
        for (const Event& event : events) session.out.text(history::event_line(event));
    } else {
        session.out.text(history::events_table(events).str(
            {filter.after == 0 && !arguments.has("--noheader"), arguments.has("--parsable2")}));
    }
    return events.back().id;
}

Exit follow_events(Session& session, const Arguments& arguments, store::EventFilter filter) {
    if (Session::Served* served = session.served()) {  // the client asks again every second
        if (served->events_since == 0) served->events_since = filter.since;
        filter.since = served->events_since;
        served->last_event = print_new_events(session, arguments, filter);
        return Exit::done;
    }
    for (;; session.site().machine().pause(std::chrono::seconds(1))) {
        filter.after = print_new_events(session, arguments, filter);
        if (!session.out.flush()) return Exit::failed;
    }
}

Exit run_events(Session& session, const Arguments& arguments) {
    const visible::Data& data = session.data();
    const store::EventFilter filter{
        .after = session.served() != nullptr ? session.served()->last_event : 0,
        .since = past_time(arguments, "--since", data.now()).value_or(0),
        .team = arguments.find("--team").value_or("")};
    const Events events = data.events(filter);
    if (events.empty() && filter.after == 0) data.check_past_names(filter.team);
    if (!steering::monitor_is_running(data.policy()))
        session.out.warn(
            "most events are recorded by the watcher under mode: enforce, and none is at work");
    if (arguments.has("--follow")) return follow_events(session, arguments, filter);
    say_scope(session);
    if (events.empty() && session.is_for_people()) {
        session.out.line("No events.");
    } else {
        session.show(history::events_table(events), [&] { return history::events_json(events); });
    }
    return Exit::done;
}

edits::Edit read_undo(const Arguments& arguments, Time /*now*/) {
    return {edits::Undo{positive_number(arguments.get("CHANGE"), "the number of a change")}};
}

Exit run_report(Session& session, const Arguments& arguments) {
    for (const char* other : {"--json", "--parsable2"}) arguments.forbid_together("--csv", other);
    const visible::Data& data = session.data();
    usage::ReportQuery query{past_time(arguments, "--start", data.now()),
                             past_time(arguments, "--end", data.now()),
                             arguments.find("--team").value_or("")};
    if (const auto step = arguments.find("--by")) query.set_step(*step);
    query.borrowers = arguments.has("--borrowers");
    const usage::UsageReport report = data.report(query);
    if (report.rows.empty()) data.check_past_names(query.team);
    if (arguments.has("--csv")) {
        session.out.text(output::to_csv(report.wide_table(), !arguments.has("--noheader")));
        return Exit::done;
    }
    if (session.is_for_people()) {
        say_scope(session);
        session.out.line(fmt::format("From {} to {}{}", format_local(report.period.start),
                                     format_local(report.period.end),
                                     !report.rows.empty() ? ":"
                                     : query.borrowers ? " no job was seen on another team's nodes."
                                                       : " no nodes were held."));
        if (report.rows.empty()) return Exit::done;
    }
    session.show(report.table(), [&] { return report.json(); });
    const auto is_mostly_unseen = [](const auto& row) {
        return row.hours.nodes.unobserved > row.hours.nodes.held() / 10;
    };
    if (session.is_for_people() && std::ranges::any_of(report.rows, is_mostly_unseen)) {
        session.out.line("Time is observed while reservectl sync --watch runs.");
    }
    return Exit::done;
}

Exit run_audit(Session& session, const Arguments& arguments) {
    Site& site = session.site();
    site.require_administrator();
    const auto summary =
        lists::AuditSummary::read(site, past_time(arguments, "--since", site.now()).value_or(0));
    if (session.is_for_people()) session.out.lines(summary.heading());
    if (!session.is_for_people() || !summary.rows.empty())
        session.show(summary.table(), [&] { return summary.json(); });
    if (summary.lost > 0) {
        session.out.warn(fmt::format("{} more could not be recorded in {}", summary.lost,
                                     store::audit_log_path(site.policy().database)));
    }
    if (site.policy().mode != Mode::audit)
        session.out.warn(
            fmt::format("the mode is {}, so no job is added", spelling(site.policy().mode)));
    return Exit::done;
}

}  // namespace

Commands history_commands() {
    const Option team{"--team", "TEAM", "Only this team"};
    const Option end{"--until,--end", "TIME", "Only before this time"};
    return {
        {.name = "history",
         .kind = Command::Kind::read,
         .runs = Command::Runs::served,
         .summary = "Show who changed what, when and why",
         .options = {team,
                     {"--nodes,--node", "HOSTLIST", "Only changes to any of these nodes"},
                     {"--since,--start", "TIME", "Only from this time on"},
                     end,
                     {"--last", "N", "Only the latest N"}},
         .examples = {"history --team vision --since now-7days", "history --node gpu2 --last 1"},
         .run = run_history},
        {.name = "events",
         .kind = Command::Kind::read,
         .runs = Command::Runs::served,
         .summary = "Show what has happened to the teams' nodes",
         .options = {team,
                     {"--since", "TIME", "Only from this time on"},
                     {"--follow", "", "Keep printing new ones; with --json, a line each"}},
         .details =
             "Starts and ends, failed nodes and their stand-ins, requeues, and jobs in the way.",
         .examples = {"events --team vision --since now-7days"},
         .run = run_events},
        {.name = "undo",
         .kind = Command::Kind::write,
         .runs = Command::Runs::served,
         .summary = "Reverse one change, as a new change",
         .operands = {{"CHANGE", "Its number, from history"}},
         .options = {{"--reason", "TEXT", "Why, for the history"}},
         .details = "If later changes have built on it, it exits 3 and says which to undo first.",
         .examples = {"undo 41 --dry-run"},
         .routes = {{"POST", "/history/*/undo", "CHANGE"}},
         .read_edit = read_undo},
        {.name = "report",
         .kind = Command::Kind::read,
         .runs = Command::Runs::served,
         .summary = "Show how much of what the teams held was used",
         .options =
             {team,
              {"--since,--start", "TIME", "From this time; 30 days before the end unless given"},
              end,
              {"--by", "hour|day|week|month",
               "A row for each such step; months are the calendar's, with a total for each team"},
              {"--borrowers", "", "Who has used each team's nodes, by account"},
              {"--csv", "", "Print CSV"}},
         .details = "GPU-hours and node-hours for each team and GPU type. sync --watch takes the "
                    "samples;\n"
                    "time that it did not see is shown as unobserved.",
         .examples = {"report", "report --by month --borrowers",
                      "report --start 2026-07-01 --end 2026-10-01 --by week --csv"},
         .run = run_report},
        {.name = "audit",
         .kind = Command::Kind::read,
         .summary = "Sum up what enforcing would have changed",
         .options = {{"--since", "TIME", "Only jobs from this time on"}},
         .details = "For the jobs that were submitted under mode: audit, by account and partition. "
                    "Each was\n"
                    "judged by the reservations of its time. Run it on the controller.",
         .examples = {"audit", "audit --since now-7days"},
         .run = run_audit},
    };
}

}  // namespace reserve::cli
