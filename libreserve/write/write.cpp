#include "write/write.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "edits/editing.hpp"
#include "history/change_text.hpp"
#include "impact/unusable_gains.hpp"
#include "model/loans.hpp"
#include "model/names.hpp"
#include "output/json.hpp"
#include "queue/early_exclude.hpp"
#include "steering/markers.hpp"
#include "store/state_cache.hpp"
#include "write/concerned_jobs.hpp"
#include "write/leads_rights.hpp"
#include "write/requeuing.hpp"
#include "write/revision.hpp"

namespace reserve::write {

using output::Json;

namespace {

/// Between the commit and its new list, a job could start on a node that it has just lost; see
/// steering::early_exclude_lead. A job that only loses nodes needs no second update.
void exclude_early(Site& site, const impact::Impact& impact, bool lift) {
    for (const auto& [id, nodes, scope] : impact.losses) {
        try {
            site.change().update_job(
                id, {.exclude = steering::resteer_request(lift ? NodeSet{} : nodes, scope)});
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::unreachable) return;  // else it has started or left
        }
    }
}

std::vector<JobId> ids_of_losers(const impact::Impact& impact) {
    std::vector<JobId> ids;
    ids.reserve(impact.losses.size());
    for (const auto& each : impact.losses) ids.push_back(each.job);
    return ids;
}

/// Reports the weights that Slurm had and now has, as it gives them itself.
void read_back_weights(Site& site, const Nodes& before, const NodeSet& nodes,
                       WriteResult& result) try {
    site.renew({Part::nodes});
    const auto after = site.view().nodes_including(nodes.names());
    std::map<std::pair<std::uint32_t, std::uint32_t>, Names> alike;
    for (const auto& name : nodes) {
        const Node *was = before.find(name), *is = after->find(name);
        if (was != nullptr && is != nullptr) alike[{was->weight, is->weight}].push_back(name);
    }
    for (const auto& [weights, names] : alike)
        result.weights->push_back({NodeSet(names), weights.first, weights.second});
} catch (const Error& error) {
    result.warnings.emplace_back(error.what());
}

std::string history_reason(const edits::Edit& edit) {
    const auto* undo = std::get_if<edits::Undo>(&edit.action);
    return edit.reason.value_or(undo != nullptr ? fmt::format("undo of change {}", undo->change)
                                                : "");
}

/// Whether the edit itself says where the time goes that a move or a loan gives up.
bool moves_time_whole(const edits::Edit& edit) {
    return std::holds_alternative<edits::Undo>(edit.action) ||
           std::holds_alternative<edits::Return>(edit.action) ||
           std::holds_alternative<edits::ReplaceNode>(edit.action);
}

/// Whoever takes nodes from a team may not know that it has lent some.
Names loans_left_behind(const State& before, const State& after) {
    Names warnings;
    const auto known = loans_without_lender(before);
    for (const ReservationId id : loans_without_lender(after)) {
        if (known.contains(id) || !before.reservations.contains(id)) continue;
        const Reservation& loan = after.reservations.at(id);
        warnings.push_back(fmt::format("{}'s loan of {} to {} (reservation {}) stays until {}",
                                       loan.origin.taken_from, loan.nodes.brief(), loan.team, id,
                                       format_local(loan.window.end)));
    }
    return warnings;
}

Names stand_ins_handed_back(const ChangeSet& change) {
    Names warnings;
    for (const auto& [id, was] : change.removed.reservations) {
        const auto is = change.added.reservations.find(id);
        if (was.kind == HoldingKind::stand_in &&
            (is == change.added.reservations.end() || is->second.window.end < was.window.end))
            warnings.push_back(
                fmt::format("{} gets no other stand-in for {} until that has been back in service",
                            was.team, was.origin.stands_in_for));
    }
    return warnings;
}

/// For a lead's `reserve --dry-run`.
std::string advice_to_send(std::string command) {
    constexpr std::string_view flag = " --dry-run";
    if (const auto place = command.rfind(flag); place != std::string::npos)
        command.erase(place, flag.size());
    return "only an administrator can make this reservation. Send them: reservectl " + command;
}

class Write {
public:
    Write(Site& site, const edits::Edit& edit, const WriteOptions& options)
        : site_(site),
          edit_(edit),
          options_(options),
          catalog_(site),
          store_(site.open_store(options.dry_run ? store::Connection::Use::read
                                                 : store::Connection::Use::write)),
          live_(catalog_.live_nodes() != nullptr),
          enforcing_(live_ && site.policy().mode == Mode::enforce),
          result_{.dry_run = options.dry_run} {}

    WriteResult run(const Actor& actor) {
        const State before = preview();
        const auto* weight = std::get_if<edits::SetWeight>(&edit_.action);
        if (weight != nullptr) result_.weights.emplace();
        if (!options_.dry_run) {
            const auto weighed = weight != nullptr && live_
                                     ? site_.view().nodes_including(weight->nodes.names())
                                     : nullptr;
            if (options_.before_saving) options_.before_saving();
            save(actor, before);
            if (options_.on_saved) options_.on_saved(result_);
            follow_in_slurm();
            if (weighed) read_back_weights(site_, *weighed, weight->nodes, result_);
        }
        warn_of_what_is_not_done();
        return std::move(result_);
    }

private:
    /// Runs for the preview and again in the transaction. A lead's rights are checked both times,
    /// since someone else may write in between.
    void apply(State& state, Time now) {
        if (!site_.viewer().is_limited) {
            check_revision(state, now);
            return carry_out_edit(state, now);
        }
        const LeadsRights rights(site_, state, now, options_.dry_run);
        rights.check_request(edit_);
        check_revision(state, now);
        try {
            carry_out_edit(state, now);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::conflict) throw rights.conflict_for(edit_, error);
            throw;
        }
        rights.check_outcome(edit_, state);
        if (LeadsRights::is_proposal(edit_))
            notes_.warnings.push_back(advice_to_send(options_.command));
        leads_title_ = rights.title_in(state);
    }

    void check_revision(const State& state, Time now) {
        if (!edit_.only_if_still) return;
        const auto& [team, revision, id] = *edit_.only_if_still;
        const store::Store store = site_.open_store(store::Connection::Use::read);
        if (id != 0)
            return require_revision(id, find_reservation(state, id), revision, store,
                                    site_.viewer(), now);
        // A team that is about to be made has the revision of none.
        Revisions(state, 0, now)
            .require(catalog_.stored_team(team, state).value_or(team), revision, store,
                     site_.viewer());
    }

    void carry_out_edit(State& state, Time now) {
        edits::Editing editing{site_, catalog_, edit_,          options_.command,
                               state, now,      result_.renames};
        const auto taken = moves_time_whole(edit_) ? Reservations{} : taken_from_others(state);
        std::visit([&](const auto& action) { edits::carry_out(editing, action); }, edit_.action);
        notes_ = std::move(editing.notes);
        notes_.warnings = followed_by(notes_.warnings, return_freed_time(taken, state, now));
    }

    void describe_change(const State& before, const State& after) {
        result_.change = ChangeSet::between(before, after);
        result_.changes = history::describe_for(site_.viewer(), result_.change,
                                                catalog_.inventory(), site_.now());
        result_.remarks = followed_by(notes_.remarks, edit_.remarks);
        for (const Rename& each : result_.renames) {
            result_.changes.insert(result_.changes.begin(), each.line());
            result_.remarks = followed_by(result_.remarks, edits::remarks_on(each, after));
        }
        result_.is_already_so = notes_.is_already_so;
        result_.picked = notes_.picked;
        result_.picked_window = notes_.picked_window;
        result_.warnings =
            followed_by(followed_by(notes_.warnings, loans_left_behind(before, after)),
                        followed_by(result_.impact.warnings, unusable_gains_));
        if (site_.viewer().is_limited)
            result_.warnings = followed_by(result_.warnings, stand_ins_handed_back(result_.change));
    }

    bool any_is_busy(const NodeSet& names) const {
        const auto nodes = site_.view().nodes();
        return std::ranges::any_of(names, [&](const std::string& name) {
            const Node* node = nodes->find(name);
            return node != nullptr && node->cpus_used > 0;
        });
    }

    bool is_administrators_manifest() const {
        return std::holds_alternative<edits::Apply>(edit_.action) && !site_.viewer().is_limited;
    }

    void assess(const State& before, const State& after) {
        // Other teams' running jobs have to be found, and Slurm can list jobs by user but not by
        // node. So that takes the whole queue.
        if (concerned_ &&
            any_is_busy(notes_.claimed | ChangeSet::between(before, after).added.booked_nodes()))
            concerned_.reset();
        const auto jobs = concerned_ ? concerned_->load()
                          : live_    ? site_.current_jobs()
                                     : std::make_shared<const Jobs>();
        result_.impact = impact::assess_impact(
            site_, before, after, notes_.claimed, catalog_.nodes(), catalog_.inventory(), *jobs,
            {is_administrators_manifest(), edit_.requeue_running});
        for (auto& running : result_.impact.foreign_jobs) {
            running.requeued_then = running.requeued_then && enforcing_;
            running.requeued =
                edit_.requeue_running && enforcing_ && running.from == 0 &&
                running.job.requeueable &&
                (!edit_.requeue_only || contains(*edit_.requeue_only, running.job.label)) &&
                !(nodes_named_in(running.job.nodes) & notes_.claimed).empty();
        }
    }

    /// A loan that its borrower cannot use would only take the nodes from the lender.
    void look_at_gains(const State& before, const State& after) {
        const bool is_loan = std::holds_alternative<edits::Loan>(edit_.action);
        if (std::holds_alternative<edits::ReplaceDownNodes>(edit_.action)) return;
        if (live_) {
            unusable_gains_ = impact::warn_of_unusable_gains(site_, before, after, is_loan);
        } else if (is_loan) {
            unusable_gains_ = {
                "cannot reach slurmctld, so whether the borrower can use the nodes is unknown"};
        }
    }

    /// Returns the state that it started from.
    State preview() {
        const Time now = site_.now();
        const ChangeId last_change = store_.last_change();
        State before = store_.state();
        before.drop_expired(now);
        if (!site_.viewer().is_limited)
            result_.renames = edits::renames_asked(site_, catalog_, store_, edit_, before);
        for (const Rename& each : result_.renames) {
            rename_team(before, each);
            store_.check_name_is_new(each);
        }
        State after = before;
        apply(after, now);
        view_of_preview_ = site_.view();
        after.drop_expired(now);
        after.check_overlaps(ChangeSet::between(before, after).added.booked_nodes());
        look_at_gains(before, after);
        if (enforcing_ && result_.renames.empty())
            concerned_.emplace(site_, before, after, last_change, catalog_.nodes());
        assess(before, after);
        describe_change(before, after);
        return before;
    }

    void save(const Actor& actor, const State& previewed) {
        const bool excludes_early = enforcing_ && site_.controller().runs_our_plugin();
        store::Store::Commit commit;
        try {
            const queue::EarlyExcludeLock lock(
                site_, excludes_early ? ids_of_losers(result_.impact) : std::vector<JobId>{});
            if (excludes_early) exclude_early(site_, result_.impact, false);
            // From a newer view the edit might pick other nodes than were just excluded. It would
            // also have to ask slurmctld while it holds the database's lock.
            const ClusterView newer = site_.use_view(view_of_preview_);
            commit = store_.commit(
                {0, 0, actor.user, leads_title_.value_or(actor.via), options_.command,
                 history_reason(edit_)},
                [&](State& state, Time now) { apply(state, now); }, site_.machine().clock,
                result_.renames);
            site_.use_view(newer);
        } catch (const Error&) {
            if (excludes_early) exclude_early(site_, result_.impact, true);
            throw;
        }
        result_.id = commit.entry.id;
        try {
            // Someone else may have written meanwhile, and a job may have started.
            if (commit.before != previewed || edit_.requeue_running) {
                concerned_.reset();
                assess(commit.before, commit.after);
            }
        } catch (const Error& error) {
            result_.impact.warnings.emplace_back(error.what());
        }
        describe_change(commit.before, commit.after);
        if (result_.id == 0) record_requeuing(site_, store_, commit.entry, notes_.claimed, result_);
        requeue_marked_jobs(site_, result_);
    }

    void follow_in_slurm() {
        if (!concerned_ || !concerned_->is_a_part())
            return sync_after_write(site_, result_, options_.progress);
        sync_after_write(site_, result_, options_.progress,
                         sync::QueueSync([&] { return concerned_->load(); }));
        if (result_.in_step) concerned_->carry_queue_owners_over(result_.id);
    }

    bool asks_for_the_watcher() const {
        return std::ranges::any_of(result_.change.added.reservations, [&](const auto& entry) {
            const Reservation& each = entry.second;
            return each.flags.replace_down ||
                   (each.flags.requeue && each.window.start > site_.now());
        });
    }

    void warn_of_what_is_not_done() {
        Names& warnings = result_.warnings;
        if (is_newly_migrated_) {
            warnings.emplace_back(
                "the database has a new format. Restart slurmctld unless that was done since "
                "reservectl was upgraded: an older plugin does not see this change");
        }
        if (!live_ && options_.dry_run) {
            warnings.emplace_back("cannot reach slurmctld, so the impact on jobs is unknown");
        } else if (!live_ && edit_.requeue_running && !notes_.claimed.empty()) {
            warnings.emplace_back("no job was requeued; repeat the command once slurmctld is back");
        }
        if (enforcing_ && asks_for_the_watcher() && !steering::watcher_is_running(site_.policy())) {
            warnings.emplace_back(
                "the watcher is not running, and only it requeues at a start or finds a stand-in. "
                "Start it: systemctl enable --now reservectl-sync");
        }
        if (const Mode mode = site_.policy().mode; mode != Mode::enforce) {
            warnings.push_back(fmt::format("the mode in {} is {}, so this does not reach Slurm",
                                           site_.policy_path(),
                                           mode == Mode::off ? "off" : "audit"));
        }
    }

    Site& site_;
    const edits::Edit& edit_;
    const WriteOptions& options_;
    const Catalog catalog_;
    store::Store store_;
    const bool is_newly_migrated_ = store_.is_newly_migrated();
    const bool live_, enforcing_;
    edits::EditNotes notes_;  ///< of the last run of the edit
    Names unusable_gains_;
    std::optional<std::string> leads_title_;
    ClusterView view_of_preview_ = site_.view();
    std::optional<ConcernedJobs> concerned_;
    WriteResult result_;
};

}  // namespace

std::string WriteResult::Weights::line() const {
    return was == is
               ? fmt::format("{}: Slurm has weight {}, as before", nodes.brief(), is)
               : fmt::format("{}: Slurm had weight {}, and now has {}", nodes.brief(), was, is);
}

std::vector<ReservationId> WriteResult::new_reservations() const {
    std::vector<ReservationId> ids;
    for (const auto& entry : change.added.reservations) {
        if (!change.removed.reservations.contains(entry.first)) ids.push_back(entry.first);
    }
    return ids;
}

Json WriteResult::json() const {
    // A dry run's ids may yet go to someone else.
    const auto made = dry_run ? std::vector<ReservationId>{} : new_reservations();
    Json fields{{"changed", changes_something() || id != 0},
                {"change", id != 0 ? Json(id) : Json()},
                {"dry_run", dry_run},
                {"in_step", in_step},
                {"changes", changes},
                {"impact", impact.json()},
                {"remarks", remarks},
                {"warnings", warnings},
                {"new_reservations", made}};
    if (picked) fields["nodes"] = picked->str();
    if (picked_window) {
        fields["start"] = output::time_or_null(picked_window->start);
        fields["end"] = output::time_or_null(picked_window->end);
    }
    if (!weights) return fields;
    Json::array_t rows;
    for (const auto& [nodes, was, is] : *weights)
        rows.push_back({{"nodes", nodes.str()}, {"old", was}, {"new", is}});
    fields["weights"] = std::move(rows);
    return fields;
}

void sync_after_write(Site& site, WriteResult& result, const sync::ShowProgress& progress,
                      sync::QueueSync queue) {
    queue.look_no_sooner_than(site.machine().stopwatch() + store::longest_lag_of_a_submit);
    try {
        const sync::SyncReport report = sync::sync(site, queue, {.progress = progress});
        result.in_step = report.in_step();
        Names warnings = report.warnings();
        if (site.viewer().is_limited && !warnings.empty())  // they may name anyone's jobs
            warnings = {
                "Slurm did not take every update. An administrator can see why: reservectl sync"};
        for (auto& line : warnings) result.warnings.push_back(std::move(line));
    } catch (const Error& error) {
        result.in_step = false;
        result.warnings.emplace_back(error.what());
    }
}

WriteResult write(Site& site, const edits::Edit& edit, const Actor& actor,
                  const WriteOptions& options) {
    if (!is_administrator(site, actor)) {
        const State state = site.open_store(store::Connection::Use::read).state();
        site.answer(limited_viewer(site, actor, state));
        // Most refusals come here, before slurmctld is asked for its nodes.
        LeadsRights(site, state, site.now(), options.dry_run).check_request(edit);
    }
    check_reason(history_reason(edit));
    sync::restore_unexpired(site,
                            options.dry_run);  // so that no wrongly expired node is given away
    site.expect_to_sync();
    return Write(site, edit, options).run(actor);
}

}  // namespace reserve::write
