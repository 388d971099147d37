#include "sync/sync.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/file_stamp.hpp"
#include "base/lock_file.hpp"
#include "queue/queue_owners.hpp"
#include "starter/boosts.hpp"
#include "store/fallback.hpp"
#include "sync/last_sync.hpp"
#include "sync/leftovers.hpp"
#include "sync/node_plan.hpp"
#include "upkeep/barriers.hpp"
#include "usage/sampling.hpp"

namespace reserve::sync {

namespace {

State state_to_follow(Site& site) {
    // Backing out must work whatever has become of the database.
    if (site.policy().mode == Mode::off) return {};
    return site.state_for_deciding();
}

/// One part failing must not keep the others from their work.
void attempt_part(SyncReport& report, const std::function<void()>& part) {
    try {
        part();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::unreachable) throw;
        report.problems.push_back(error.what() + (error.hint().empty() ? "" : ". " + error.hint()));
    }
}

/// Features and reservations are replaced whole, so syncs run one at a time, and each reads
/// what the last has left.
std::optional<LockFile> lock_sync(Site& site, const SyncReport& report,
                                  std::chrono::seconds patience = sync_patience) {
    if (!report.applied) return std::nullopt;
    LockFile lock(site.policy().database, sync_lock_suffix);
    if (site.machine().lock(lock, LockFile::Kind::exclusive, patience)) {
        site.begin_sync(lock);
        return lock;
    }
    throw failure("another sync has been updating the nodes for over " +
                  count_of(patience.count(), "second"));
}

/// Carries a step out, unless this is a dry run, and adds its name to `done`.
upkeep::Upkeep::Runner reporting_to(SyncReport& report, Names& done) {
    return [&](const std::string& name, const std::function<void()>& step) {
        attempt_part(report, [&] {
            if (report.applied) step();
            done.push_back(name);
        });
    };
}

void sync_barriers(Site& site, const Snapshot& snapshot, SyncReport& report) {
    const upkeep::BarrierPlan plan = upkeep::plan_barriers(site, snapshot);
    report.next_boundary = std::min(report.next_boundary, plan.next_drain);
    upkeep::update_barriers(site, plan.barriers, reporting_to(report, report.reservations_set),
                            reporting_to(report, report.reservations_removed));
}

/// Returns whether any was removed. No queued job should be in them by now.
bool remove_surplus_reservations(Site& site, SyncReport& report) {
    // Without a database there is no lock to take, and backing out must still work.
    const auto lock =
        FileStamp::of(site.policy().database).inode != 0 ? lock_sync(site, report) : std::nullopt;
    if (site.policy().mode == Mode::off) sync_barriers(site, *site.current_snapshot(), report);
    auto native =
        upkeep::upkeep_for(site.policy()).native_reservations(site, *site.current_snapshot());
    if (native.surplus().empty()) return false;
    const auto jobs = site.current_jobs();
    const auto before = report.reservations_removed.size();
    for (const auto& name : native.surplus())
        reporting_to(report, report.reservations_removed)(
            name, [&] { native.remove(site.change(), name, *jobs); });
    return report.reservations_removed.size() > before;
}

bool updates_any(const NodePlan& plan, const NodeSet& nodes) {
    return std::ranges::any_of(plan.updates,
                               [&](const auto& update) { return !(update.first & nodes).empty(); });
}

Nodes with_features_of(const NodePlan& plan, Nodes nodes) {
    for (const auto& [names, update] : plan.updates) {
        for (const auto& name : names) {
            const Node* found = nodes.find(name);
            if (found == nullptr || !update.features) continue;
            Node& node = nodes.visible[found - nodes.visible.data()];
            std::tie(node.traits.features, node.active_features) = *update.features;
        }
    }
    return nodes;
}

void sync_nodes(Site& site, SyncReport& report) {
    const auto store = site.kept_store(report.applied ? store::Connection::Use::write
                                                      : store::Connection::Use::read);
    const auto lock = lock_sync(site, report);
    NodeSet unreached;
    const auto make_plan = [&] {
        const auto snapshot = site.current_snapshot();
        const store::NodeMarks marks = store->marks();
        const auto nodes = nodes_to_plan_for(site, snapshot->state(), marks);
        unreached = nodes->hidden() & nodes_with_settings(snapshot->state());
        return plan_nodes(site, *snapshot, *nodes, marks);
    };
    NodePlan plan = make_plan();
    if (report.applied && updates_any(plan, site.view().nodes()->hidden())) {
        site.ask().forget_hidden_nodes();  // a list is replaced whole, so it must be fresh
        plan = make_plan();
    }
    if (!unreached.empty()) {
        report.problems.push_back(fmt::format(
            "Slurm hides too many powered-down cloud nodes, so the weights and features of {} wait "
            "until they wake. {}",
            unreached.brief(), hidden_nodes_remedy));
    }
    if (report.applied) store->save_marks(plan.marks_during);
    const auto problems_before = report.problems.size();
    const auto nodes_before = site.view().nodes();
    for (const auto& update : plan.updates) {
        attempt_part(report, [&] {
            if (report.applied) site.change().update_nodes(update.first, update.second);
            Names& done = update.second.weight ? report.reweighted : report.refeatured;
            done.insert(done.end(), update.first.begin(), update.first.end());
        });
    }
    if (!report.applied) return;
    if (report.problems.size() == problems_before) {
        store->save_marks(plan.marks_after);
        // Slurm stores features as it is given them. A weight has to be read back.
        if (!plan.updates.empty() && plan.reweighted.empty())
            site.use_view(site.view().with_nodes(with_features_of(plan, *nodes_before)));
    }
    if (plan.reweighted.empty()) return;
    if (const NodeSet ignored = make_plan().reweighted & plan.reweighted; !ignored.empty()) {
        report.problems.push_back("Slurm did not take the weight of " + ignored.brief());
    }
}

/// So that a later sync can take a QOS away that no team has any more.
void remember_given_qos(Site& site, const State& state, SyncReport& report) {
    const Names known = site.kept_store(store::Connection::Use::read)->given_qos();
    const auto& jobs = report.queue.whole_queue;
    Names wanted = own_qos_names(site.policy(), state), former;
    for (const auto& qos : known) {
        if (contains(wanted, qos)) continue;
        former.push_back(qos);
        const auto has_it = [&](const Job& job) {
            return job.gave_no_qos && contains(job.qos, qos);
        };
        if (!jobs || std::ranges::any_of(*jobs, has_it)) wanted.push_back(qos);
    }
    report.leftovers = find_unguarded_qos(site, former);
    if (sorted_unique(wanted) != known)
        site.kept_store(store::Connection::Use::write)->save_given_qos(wanted);
}

void sync_every_part(Site& site, const State& state, QueueSync& queue, const SyncOptions& options,
                     SyncReport& report) {
    const Mode mode = site.policy().mode;
    const bool steers = site.controller().runs_our_plugin() || mode == Mode::off;
    attempt_part(report, [&] {
        report.back_in_service = return_to_service(
            site, state, *site.view().nodes_including(state.retired_nodes().names()),
            !report.applied);
    });

    // The queue first: until it follows, only the gate keeps a job off another team's node.
    const auto steer = [&] {
        if (!steers) return;
        queue.run(
            site, [&] { return state_to_follow(site); }, !report.applied, options.progress,
            report.queue);
    };
    sync_layout(site, report);
    if (!report.reservations_set.empty() || !report.reservations_removed.empty())
        queue.nodes_changed();
    steer();
    if (report.applied && mode == Mode::enforce)
        attempt_part(report, [&] { remember_given_qos(site, state, report); });
    if (mode == Mode::off && report.queue.whole_queue)
        report.leftovers = find_leftovers(site, *report.queue.whole_queue);
    attempt_part(report, [&] {
        report.unboosted = starter::undo_boosts(site, site.policy().database, !report.applied);
    });
    attempt_part(report, [&] {
        if (!remove_surplus_reservations(site, report) || !report.applied) return;
        const auto set_before = report.reservations_set.size();
        sync_layout(site, report);  // one that was edited beyond repair is made afresh
        if (report.reservations_set.size() > set_before) steer();
    });
    if (!steers) {
        report.problems.emplace_back(
            "slurmctld has not loaded the plugin, so nothing is enforced. Add reserve to "
            "JobSubmitPlugins in slurm.conf, and restart slurmctld");
    }

    attempt_part(report, [&] { sync_nodes(site, report); });
    if (report.applied && !report.refeatured.empty()) {
        queue.nodes_changed();
        if (report.queue.held_for_features) steer();
    }
    if (options.dry_run) return;
    attempt_part(report, [&] { remember_cluster(site); });
    if (mode == Mode::off) return;
    attempt_part(report, [&] {
        if (const auto lock = lock_sync(site, report))
            store::update_fallback(*site.kept_store(store::Connection::Use::read));
    });
    attempt_part(report, [&] { usage::sample_usage(site, state, options.watch); });
}

}  // namespace

NodeSet return_to_service(Site& site, const State& state, const Nodes& nodes, bool dry_run) {
    Names back;
    for (const auto& name : state.retired_nodes()) {
        const Node* node = nodes.find(name);
        if (node != nullptr && !node->withdrawn) back.push_back(name);
    }
    if (back.empty() || dry_run) return NodeSet(back);
    const auto unretire = [&](State& latest, Time) {
        for (const auto& name : back) {
            NodeSetting setting = latest.setting(name);
            setting.retired = false;
            latest.set_setting(name, setting);
        }
    };
    site.kept_store(store::Connection::Use::write)
        ->commit({.user = site.name_of(geteuid()), .command = "sync", .reason = "back in service"},
                 unretire, site.machine().clock);
    return NodeSet(back);
}

bool restore_unexpired(Site& site, bool dry_run) {
    if (!site.kept_store(store::Connection::Use::read)->has_expired_too_much(site.now()))
        return false;
    return dry_run ||
           site.kept_store(store::Connection::Use::write)
                   ->restore_unexpired({.user = site.name_of(geteuid()), .command = "sync"},
                                       site.machine().clock)
                   .entry.id != 0;
}

void sync_layout(Site& site, SyncReport& report, std::chrono::seconds patience) {
    if (site.policy().mode != Mode::enforce) return;
    attempt_part(report, [&] {
        const auto lock = lock_sync(site, report, patience);
        const auto snapshot = site.current_snapshot();
        const upkeep::Upkeep& upkeep = upkeep::upkeep_for(site.policy());
        upkeep.prepare(site, *snapshot, reporting_to(report, report.reservations_set));
        sync_barriers(site, *snapshot, report);
        if (report.applied)
            site.kept_store(store::Connection::Use::write)
                ->save_layout(upkeep.observe(site, *snapshot));
    });
}

SyncReport sync(Site& site, QueueSync& queue, const SyncOptions& options) {
    const Mode mode = site.policy().mode;
    SyncReport report{.applied = !options.dry_run && mode != Mode::audit};
    site.expect_to_sync();
    site.controller();
    if (mode != Mode::off)
        attempt_part(report, [&] { report.unexpired = restore_unexpired(site, !report.applied); });
    const ChangeId followed =
        mode == Mode::enforce ? site.kept_store(store::Connection::Use::read)->last_change() : 0;
    const auto snapshot = site.current_snapshot();
    report.next_boundary = snapshot->next_boundary(site.now());
    try {
        sync_every_part(site, snapshot->state(), queue, options, report);
    } catch (const Error& error) {
        if (!report.applied) throw;
        report.cut_short = error;
    }
    report.problems = sorted_unique(report.problems);
    if (mode == Mode::audit) report.queue.stuck.clear();
    if (!options.dry_run && report.in_step()) note_sync(site.policy().database);
    if (const auto jobs = std::exchange(report.queue.whole_queue, {}); jobs && report.applied) {
        const bool is_right =
            mode == Mode::enforce && report.in_step() && !report.queue.left_to_a_write;
        queue::save_queue_owners(site.policy().database,
                                 is_right ? queue::QueueOwners::of(*jobs, followed) : std::nullopt);
    }
    return report;
}

}  // namespace reserve::sync
