#include "check/check.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/choice.hpp"
#include "config/policy_follower.hpp"
#include "output/json.hpp"
#include "rules/holders.hpp"
#include "sync/sync.hpp"
#include "upkeep/upkeep.hpp"

namespace reserve::check {
namespace {

/// A part that cannot be checked is a finding, and the others go on.
void check_part(Findings& findings, const std::string& topic, const std::function<void()>& part) {
    try {
        part();
    } catch (const Error& error) {
        findings.problem(topic, error.what(),
                         error.hint().empty() ? "Fix that, and check again." : error.hint());
    }
}

void check_policy_file(Site& site, Findings& findings) {
    const auto follower = config::PolicyFollower::of_site(site.slurm_conf_path());
    const auto& trouble = follower.trouble();
    if (!trouble) return;
    findings.problem(
        "policy",
        trouble->what() +
            std::string(follower.has_been_good() ? "; the last good policy stays in force" : ""),
        trouble->hint().empty() ? "Fix that, and check again." : trouble->hint());
}

void check_node_names(Site& site, const State& state, Findings& findings) {
    const auto nodes = site.view().nodes();
    const Policy& policy = site.policy();
    for (const auto& team : state.team_names()) {
        const NodeSet held = state.nodes_of(team, {});
        const auto release = [&](const NodeSet& some) {
            return fmt::format("reservectl release {} '{}'", team, some.str());
        };
        const NodeSet absent = held - nodes->names;
        // A dynamic node is retired so that it can be deleted, and may well come back.
        if (const NodeSet retired = absent & state.retired_nodes(); !retired.empty()) {
            findings.advise("missing-node",
                            fmt::format("{} holds {}, which is retired and has left Slurm", team,
                                        retired.brief()),
                            "Unless it is to come back: " + release(retired));
        }
        if (const NodeSet missing = absent - state.retired_nodes(); !missing.empty()) {
            findings.problem(
                "missing-node",
                fmt::format("{} holds {}, which Slurm does not have", team, missing.brief()),
                fmt::format("{}, or if it was renamed: reservectl replace {} --with NODE",
                            release(missing), *missing.begin()));
        }
        if (const NodeSet shared = held & policy.always_shared; !shared.empty()) {
            findings.problem("always-shared",
                             fmt::format("{} reserved {}, but always_shared opens it to everyone",
                                         team, shared.brief()),
                             release(shared));
        }
    }
    if (const NodeSet missing = policy.always_shared - nodes->names; !missing.empty()) {
        findings.problem(
            "missing-node",
            fmt::format("always_shared names {}, which Slurm does not have", missing.brief()),
            "Correct " + site.policy_path());
    }
}

void check_members(Site& site, const State& state, Findings& findings) {
    const bool by_account = site.teams_are_accounts();
    if (by_account && !site.accounting()) {
        findings.problem(
            "teams-from",
            "teams_from is account, but this cluster has no accounting, so no job is in any team",
            "Set teams_from: auto in " + site.policy_path());
    }
    const Names accounts = site.accounts().names();
    for (const auto& name : state.team_names()) {
        const Members team = members_of(name, state.team(name), by_account);
        const auto expect = [&](bool exists, const std::string& kind, const std::string& member) {
            if (exists) return;
            findings.problem(
                "missing-" + kind,
                fmt::format("team {} names the {} {}, which does not exist", name, kind, member),
                fmt::format("Create it, or: reservectl team set {0} --{1}s LIST, or: reservectl "
                            "release {0} --all",
                            name, kind));
        };
        for (const auto& each : team.accounts)
            expect(contains(accounts, lower(each)), "account", each);
        for (const auto& each : team.groups) expect(config::group_exists(each), "group", each);
        for (const auto& each : team.users)
            expect(config::find_user(each).has_value(), "user", each);
        for (const auto& each : state.team(name).leads)
            expect(config::find_user(each).has_value(), "lead", each);
    }
}

void check_drift(Site& site, Findings& findings) {
    if (site.policy().mode == Mode::audit) return;
    sync::QueueSync queue;
    const sync::SyncReport report = sync::sync(site, queue, {.dry_run = true});
    for (const auto& action : report.actions()) {
        findings.problem("drift", "Slurm has drifted: sync " + action, "reservectl sync");
    }
    for (const auto& [cause, jobs] : report.stuck_by_cause()) {
        findings.problem("stuck-job", jobs + " cannot be steered", cause);
    }
}

void check_watcher(Site& site, Findings& findings) {
    if (site.policy().mode == Mode::off || steering::watcher_is_running(site.policy())) return;
    findings.problem("watcher",
                     "the watcher is not running, so nothing follows a reservation's start or end, "
                     "or restores weights and features after a reconfigure",
                     "systemctl enable --now reservectl-sync (it runs reservectl sync --watch)");
}

const char* severity_name(Finding::Severity severity) {
    return severity == Finding::Severity::problem ? "problem" : "advice";
}

}  // namespace

Findings check(Site& site) {
    Findings findings;
    check_part(findings, "policy", [&] { check_policy_file(site, findings); });
    if (const Mode mode = site.policy().mode; mode != Mode::enforce) {
        findings.advise("mode",
                        fmt::format("the mode is {}, so nothing is enforced", spelling(mode)),
                        "When you are ready, set mode: enforce in " + site.policy_path());
    }
    check_part(findings, "controller", [&] { site.controller(); });
    check_part(findings, "slurm-conf", [&] { check_slurm_settings(site, findings); });
    check_part(findings, "spank", [&] { check_spank(site, findings); });
    std::optional<State> state;
    check_part(findings, "database", [&] {
        state = site.open_store(store::Connection::Use::read).state();
        state->drop_expired(site.now());
        check_database_access(site, findings);
        check_notify(site, findings);
    });
    check_disks(site, findings);
    check_part(findings, "locks", [&] { check_locks(site, findings); });
    check_part(findings, "watcher", [&] { check_watcher(site, findings); });
    if (!site.controller_answers()) return findings;
    check_part(findings, "federation", [&] { check_federation(site, findings); });
    check_part(findings, "scavenging", [&] { check_scavenging(site, findings); });
    check_part(findings, "short-jobs", [&] { check_short_jobs(site, findings); });
    check_part(findings, "partitions", [&] { check_partitions(site, findings); });
    check_part(findings, "lost-gpus", [&] { check_lost_gpus(site, findings); });
    check_part(findings, "hidden-nodes", [&] { check_hidden_nodes(site, findings); });
    if (!state) return findings;
    check_part(findings, "node-set", [&] { check_node_sets(site, findings); });
    check_part(findings, "missing-node", [&] { check_node_names(site, *state, findings); });
    check_part(findings, "node-down", [&] { check_failed_nodes(site, *state, findings); });
    check_part(findings, "not-empty", [&] { check_handovers(site, *state, findings); });
    check_part(findings, "no-gap", [&] { check_gaps(site, *state, findings); });
    check_part(findings, "locked-out", [&] { check_lockouts(site, *state, findings); });
    std::optional<access::TeamAccess> access;  // shared, since it looks up every user
    check_part(findings, "limit",
               [&] { check_team_access(site, *state, access.emplace(site, *state), findings); });
    if (access)
        check_part(findings, "own-qos", [&] { check_own_qos(site, *state, *access, findings); });
    check_part(findings, "members", [&] { check_members(site, *state, findings); });
    check_part(findings, "slurm-reservation",
               [&] { check_site_reservations(site, *state, findings); });
    check_part(findings, "steering", [&] {
        for (const auto& [message, fix] : upkeep::upkeep_for(site.policy()).advice(site, *state))
            findings.advise("steering", message, fix);
    });
    check_part(findings, "drift", [&] { check_drift(site, findings); });
    check_part(findings, "scheduler", [&] { check_scheduler(site, findings); });
    check_part(findings, "kept-waiting", [&] { check_kept_waiting(site, findings); });
    return findings;
}

void Findings::problem(std::string topic, std::string message, std::string fix) {
    all.push_back(
        {Finding::Severity::problem, std::move(topic), std::move(message), std::move(fix)});
}

void Findings::advise(std::string topic, std::string message, std::string fix) {
    all.push_back(
        {Finding::Severity::advice, std::move(topic), std::move(message), std::move(fix)});
}

std::size_t Findings::count(Finding::Severity severity) const {
    return std::ranges::count(all, severity, &Finding::severity);
}

output::Table Findings::table() const {
    output::Table result{{"KIND", "TOPIC", "FINDING", "FIX"}};
    for (const auto& each : all)
        result.rows.push_back({severity_name(each.severity), each.topic, each.message, each.fix});
    return result;
}

output::Json Findings::json() const {
    output::Json::array_t problems, advice;
    for (const auto& each : all) {
        (each.severity == Finding::Severity::problem ? problems : advice)
            .push_back({{"topic", each.topic}, {"message", each.message}, {"fix", each.fix}});
    }
    return {
        {"ok", problems.empty()}, {"problems", std::move(problems)}, {"advice", std::move(advice)}};
}

}  // namespace reserve::check
