#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "check/check.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "output/json.hpp"
#include "remote/check_server.hpp"
#include "session.hpp"
#include "watcher/watcher.hpp"

namespace reserve::cli {
namespace {

void log_watch_line(Session& session, const std::string& line, bool is_trouble) {
    if (is_trouble) return session.out.warn(line);
    const bool journal_adds_time = std::getenv("JOURNAL_STREAM") != nullptr;
    session.out.line(journal_adds_time ? line : format_local(current_time()) + " " + line);
    session.out.flush();
}

volatile std::sig_atomic_t told_to_stop = 0;

/// The watcher is safe to kill at any point, so it gets only a few seconds to tidy up before
/// SIGALRM ends it.
void stop_soon(int /*signal*/) {
    constexpr unsigned seconds_to_finish = 3;
    told_to_stop = 1;
    alarm(seconds_to_finish);
}

[[noreturn]] void watch(Session& session) {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, stop_soon);
    std::signal(SIGALRM, [](int) { _exit(0); });
    const auto log = [&](const std::string& line, bool is_trouble) {
        log_watch_line(session, line, is_trouble);
    };
    const auto cluster = libslurm::connect_to_slurm();
    watcher::Watcher watcher(*cluster, session.site().policy(), session.site().slurm_conf_path(),
                             log);
    log("following " + session.site().policy().database, false);
    while (told_to_stop == 0) {
        const int rest = watcher.tick();
        if (told_to_stop == 0) watcher.rest(rest);
    }
    watcher.finish();
    _exit(0);
}

Exit run_sync(Session& session, const Arguments& arguments) {
    arguments.forbid_together("--watch", "--dry-run");
    arguments.forbid_together("--watch", "--json");
    if (arguments.has("--watch")) watch(session);

    sync::QueueSync queue;
    const sync::SyncReport report =
        sync::sync(session.site(), queue, {session.dry_run(), session.write_options().progress});
    if (session.wants_json()) {
        output::Json fields{{"changed", report.changed()}, {"change", output::Json()}};
        fields.update(report.json());
        session.print_json(std::move(fields));
    } else {
        session.out.lines(report.actions());
        if (!report.changed() && report.in_step())
            session.out.line("Slurm is in step. Nothing to do.");
    }
    for (const auto& warning : report.warnings()) session.out.warn(warning);
    return report.in_step() ? Exit::done : Exit::out_of_step;
}

void print_findings(Session& session, const check::Findings& findings,
                    check::Finding::Severity severity, const char* title) {
    if (findings.count(severity) > 0) session.out.line(title);
    for (const check::Finding& finding : findings.all) {
        if (finding.severity != severity) continue;
        session.out.line("  - " + finding.message);
        session.out.line("    Fix: " + finding.fix);
    }
}

Exit run_check(Session& session, const Arguments& /*arguments*/) {
    session.open_site(Session::OnBrokenPolicy::use_anything);
    session.site().require_administrator();
    check::Findings findings = check::check(session.site());
    check_server(session.site(), findings);
    const auto problems = findings.count(check::Finding::Severity::problem);
    if (session.is_for_people()) {
        print_findings(session, findings, check::Finding::Severity::problem, "Problems:");
        if (problems == 0) session.out.line("No problems.");
        print_findings(session, findings, check::Finding::Severity::advice, "Advice:");
    } else {
        session.show(findings.table(), [&] { return findings.json(); });
    }
    return problems == 0 ? Exit::done : Exit::problem_found;
}

}  // namespace

Commands sync_commands() {
    return {
        {.name = "sync",
         .kind = Command::Kind::write,
         .summary = "Make Slurm agree with the database",
         .options = {{"--watch", "", "Keep doing so, as a service"}},
         .details = "Steers the queued jobs again and restores weights and features. Every write "
                    "does this too.\n"
                    "It is safe to repeat and to interrupt.",
         .examples = {"sync", "sync --watch"},
         .run = run_sync},
        {.name = "check",
         .kind = Command::Kind::read,
         .summary = "Find misconfiguration and drift",
         .details = "Run it on the controller. It changes nothing, and exits 6 if it finds a "
                    "problem; advice\n"
                    "alone gives 0.",
         .examples = {"check"},
         .run = run_check},
    };
}

}  // namespace reserve::cli
