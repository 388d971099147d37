#include "simulation/world.hpp"

#include <fmt/format.h>

#include "cluster/scheduler_settings.hpp"
#include "config/policy_follower.hpp"
#include "gate/prolog.hpp"
#include "simulation/people.hpp"

namespace reserve::sim {

namespace {

class Notices : public steering::NoticeReceiver {
public:
    explicit Notices(Slurm& slurm) : slurm_(slurm) { slurm.notices = {.has_gap = true}; }

    std::optional<steering::JobNotices> receive() override {
        return slurm_.is_up ? std::optional(std::exchange(slurm_.notices, {})) : std::nullopt;
    }
    void wait(std::chrono::milliseconds /*most*/) override {}

private:
    Slurm& slurm_;
};

}  // namespace

World::World(const Setup& setup, const std::string& earlier_database)
    : slurm(now, scratch_.path("reserve.yaml"), setup.accounting),
      watcher_connection_(slurm, faults, [this](const auto& name) { before_rpc(name); }) {
    faults.take_controller_down = [this] { take_controller_down(30); };
    if (earlier_database.empty()) {
        store::create_database(database(), {geteuid(), getegid()});
    } else {
        store::replace_database(database(), earlier_database, {geteuid(), getegid()});
    }
    if (setup.needs_starter) {
        slurm.stops_at_waiting_jobs = true;
        slurm.settings.scheduler_parameters = {std::string(prompt_scheduling)};
    }
    if (setup.own_qos) slurm.qos = {{"normal"}, {"owner"}};
    if (setup.sends_notices) slurm.settings.prep_plugins = {"reserve"};
    reader_.emplace(database(), store::Connection::Use::read);
    scratch_.write("slurm.conf", setup.accounting
                                     ? "AccountingStorageType=accounting_storage/slurmdbd\n"
                                     : "ClusterName=sim\n");
    set_up(setup);
    if (earlier_database.empty()) sync();  // which would migrate an earlier one
}

void World::set_up(const Setup& setup) {
    setup_ = setup;
    scratch_.write(
        "reserve.yaml",
        fmt::format("database: {}\nsteering: {}\ndefault_policy: {}\nalways_shared: "
                    "[{}]\nscavenge: {{partitions: [scavenger]}}\nown_qos: {}\nshort_jobs: "
                    "{{max_time: {}}}\n",
                    database(), setup.by_reservation ? "reservation" : "node_list",
                    setup.deny ? "deny" : "shared", setup.always_shared,
                    setup.own_qos ? "owner" : "", setup.short_jobs ? Oracle::max_time / 60 : 0));
    oracle.observe(database(), setup_, now);
}

void World::note(const std::string& line) const {
    if (tracing) fmt::print("{} {:{}}{}\n", format_utc(now), "", 2 * faults.depth(), line);
}

Policy World::policy() const {
    config::PolicyFollower follower;
    follower.refresh(scratch_.path("reserve.yaml"));
    return follower.policy_or_throw();
}

Machine World::machine() {
    const auto pause = [this](Machine::Duration time) {
        observe();
        // The process that holds the lock cannot go on until this one returns. A real watcher would
        // outwait it; the nearest that we can do is to have it killed while it waits.
        if (is_in_watcher_ && faults.depth() > 1 && time >= std::chrono::milliseconds(10))
            throw Killed{};
        for (paused_ += time; paused_ >= std::chrono::seconds(1);
             paused_ -= std::chrono::seconds(1))
            ++now;
    };
    const auto stopwatch = [this] {
        elapsed_ += std::max<Time>(0, now - std::exchange(now_at_last_reading_, now));
        return std::chrono::seconds(elapsed_) + stalled;
    };
    return {[this] { return now; },
            stopwatch,
            pause,
            [this](const std::string&) { return FileStamp{.size = faults.commits}; },
            directory_of_people(),
            [this](const std::string&) { return std::make_unique<Notices>(slurm); },
            [this, stopwatch] { return stopwatch() - idle; }};
}

void World::observe() {
    if (std::exchange(commits_seen_, faults.commits) == faults.commits) return;
    const auto revision = reader_->integer("SELECT state FROM revisions");
    if (std::exchange(revision_seen_, revision) == revision) return;
    oracle.observe(database(), setup_, now);
    check_early_excludes();
}

void World::before_rpc(const std::string& name) {
    observe();
    meanwhile();
    if (name.starts_with("show")) {
        ++rpcs[name];
    } else {
        if (name.starts_with("update job")) ++job_updates;
        note(name);
    }
}

Faults::Outcome World::run(const std::function<void(Site&)>& command,
                           const std::optional<Fault>& fault) {
    const auto outcome = faults.run(fault, [&] {
        SlurmConnection cluster(slurm, faults, [this](const auto& name) { before_rpc(name); });
        Site site(cluster, policy(), scratch_.path("slurm.conf"), machine());
        command(site);
    });
    observe();
    if (outcome.struck)
        note(fmt::format("struck at step {} by fault {}", fault->step,
                         static_cast<int>(fault->kind)));
    if (outcome.struck || !slurm.is_up) last_trouble_ = forever;
    return outcome;
}

write::WriteResult World::write(const edits::Edit& edit, const write::WriteOptions& options) {
    write::WriteResult result;
    run([&](Site& site) { result = write::write(site, edit, {"root", "", 0}, options); });
    return result;
}

sync::SyncReport World::sync() {
    sync::SyncReport report;
    sync::QueueSync queue;
    run([&](Site& site) { report = sync::sync(site, queue); });
    return report;
}

JobId World::submit(const Submit& asked) {
    const JobId id = slurm.submit(asked);
    note(fmt::format("job {} of {} in {}{}: excludes {} {}", id, asked.user, asked.partition,
                     asked.batch ? "" : ", an srun", record(id).job.exclude,
                     join(record(id).job.reservations)));
    if (!should_be_in_step() || is_near_a_boundary() || record(id).awaits_nodes) return id;
    const NodeSet allowed = oracle.allowed(record(id), slurm, now);
    // One that cannot start for a drain gets into its native reservation only at the next sync.
    const bool is_left_to_sync =
        setup_.by_reservation && allowed.includes(slurm.open_to(record(id).job)) &&
        std::cmp_less((allowed - slurm.behind_barriers(record(id))).size(), asked.nodes);
    if (!is_left_to_sync) check_job_is_steered(record(id));
    return id;
}

const JobRecord& World::record(JobId id) const {
    return (slurm.jobs.contains(id) ? slurm.jobs : slurm.ended).at(id);
}

void World::schedule() {
    note_waiting_owners();
    for (const JobId id : slurm.schedule()) {
        note(fmt::format("job {} gets {} {}", id, record(id).job.nodes, join(record(id).job.qos)));
        prologs_.push_back({id, oracle.era()});
        tally.boosted_starts += record(id).job.nice != record(id).asked.nice ? 1 : 0;
        note_drain(slurm.jobs.at(id));
        if (setup_.own_qos) check_own_qos(record(id));
    }
}

void World::run_gates() {
    // A gate may have to wait for a lock, which a process that we are inside never frees.
    if (faults.depth() > 0 && (LockFile::is_taken(database(), sync_lock_suffix) ||
                               LockFile::is_taken(database(), gate::gate_lock_suffix)))
        return;
    for (auto left = prologs_.size(); left > 0 && !prologs_.empty(); --left) {
        const Prolog prolog = prologs_.front();
        prologs_.pop_front();
        run_gate(prolog);
    }
}

bool World::passes_from_memory(Prolog& prolog) {
    const Job& job = record(prolog.id).job;
    if (job.stage != Job::Stage::running) return true;
    if (std::exchange(prolog.waits_for_the_program, true)) return false;
    const steering::StartCheck check = slurm.plugin().on_start(job, now);
    if (!check.forbidden.empty())
        prolog.remembered = {check.forbidden, slurm.plugin().explain(check)};
    tally.passed_from_memory += check.must_wait ? 0 : 1;
    return !check.must_wait;
}

void World::run_gate(Prolog prolog) {
    if (!setup_.gate_is_a_prolog && !slurm.is_up) return prologs_.push_back(prolog);
    if (!setup_.gate_is_a_prolog && passes_from_memory(prolog)) {
        if (slurm.end_prolog(prolog.id, false)) judge_start(record(prolog.id), prolog, false);
        return;
    }
    const Job job = record(prolog.id).job;
    gate::Progress progress = gate::Progress::none;
    const auto log = [this](const std::string& line) {
        note("gate: " + gate_log.emplace_back(line));
        tally.refusals += line.starts_with("refused job") ? 1 : 0;
    };
    const auto outcome = run(
        [&](Site& site) {
            try {
                if (!setup_.gate_is_a_prolog)
                    return gate::Gate(site, job.id, log, progress).check();
                gate::run_prolog(site, job.id,
                                 gate::StartingJob{job.uid, job.account,
                                                   job.needs.partitions.front(), job.nodes},
                                 log, progress);
            } catch (const Error& error) {
                log(error.what());
            }
        },
        fault_for("gate"));
    if (progress == gate::Progress::none && prolog.remembered) {
        run([&](Site& site) {
            try {
                gate::Gate(site, job.id, log, progress).act_on(*prolog.remembered);
            } catch (const Error& error) {
                log(error.what());
            }
        });
    }
    const bool struck = outcome.struck || !slurm.is_up, was_alive = slurm.jobs.contains(job.id);
    const steering::GateAnswer answer = gate::answer_to_plugin(progress);
    if (!setup_.gate_is_a_prolog && answer == steering::GateAnswer::ask_again)
        return prologs_.push_back(prolog);
    if (slurm.end_prolog(job.id, setup_.gate_is_a_prolog ? gate::prolog_refuses(progress)
                                                         : answer == steering::GateAnswer::refuse))
        judge_start(record(job.id), prolog, struck && setup_.gate_is_a_prolog);
    if (was_alive && record(job.id).end == JobRecord::End::killed) judge_kill(record(job.id));
    if (!struck && record(job.id).job.requeueable != job.requeueable)
        throw Violation(fmt::format("the gate changed --no-requeue of job {}", job.id));
}

void World::take_controller_down(Time seconds) {
    note("slurmctld goes down");
    slurm.is_up = false;
    down_until_ = now + seconds;
    last_trouble_ = forever;
}

void World::tick_watcher() {
    constexpr Time restart_delay = 10;
    if (!watching || now < watcher_due_) return;
    if (!watcher_) {
        watcher_.emplace(
            watcher_connection_, policy(), scratch_.path("slurm.conf"),
            [this](const std::string& line, bool) { note("watcher: " + line); }, machine());
    }
    const auto strikes_before = faults.strikes;
    const bool is_interleaved = faults.depth() > 0;
    if (!is_interleaved) strikes_before_watcher_ = strikes_before;
    is_in_watcher_ = true;
    const auto outcome = faults.run(fault_for("watcher"), [&] { watcher_->tick(); });
    is_in_watcher_ = false;
    observe();
    if (outcome.killed) {
        note("the watcher is killed");
        watcher_.reset();
        watcher_due_ = now + restart_delay;
    }
    if (faults.strikes != strikes_before || outcome.killed || !slurm.is_up) {
        last_trouble_ = forever;
    } else if (!is_interleaved) {  // or the other process may yet leave something undone
        last_trouble_ = std::min(last_trouble_, now);
    }
}

void World::interleave_watcher() {
    if (is_in_watcher_ || faults.depth() != 1 || LockFile::is_taken(database(), sync_lock_suffix))
        return;
    ++tally.ticks_within_writes;
    tick_watcher();
    // It follows only booked nodes, and may have seen one between a release and a new booking.
    for (auto* since : {&broken_since_, &owed_since_})
        std::erase_if(*since,
                      [&](const auto& entry) { return !oracle.is_booked(entry.first, now); });
}

void World::step() {
    if (!slurm.is_up && now >= down_until_) {
        note("slurmctld is back");
        slurm.restart();
        slurm.is_up = true;
    }
    slurm.end_finished_jobs();
    if (oracle.next_boundary(now - 1) == now) check_early_excludes();
    check_handovers();
    check_stand_ins();
    schedule();
    run_gates();
    tick_watcher();
    check_stand_ins();
    schedule();
    run_gates();
    if (setup_.needs_starter) check_prompt_starts();
}

Time World::next_due() const {
    if (!slurm.is_up) return std::max(now + 1, down_until_);
    if (!prologs_.empty()) return now + 1;
    if (watching && last_trouble_ == forever) return std::max(now + 1, watcher_due_);
    // Early enough for the watcher to come to rest, so that only the boundary can wake it.
    Time next = std::min(oracle.next_boundary(now - 1) - steering::early_exclude_lead - 2,
                         next_promise_due());
    for (const auto& [id, each] : slurm.jobs) {
        next = std::min({next, each.job.end, each.not_before > now ? each.not_before : forever});
    }
    return std::max(now + 1, next);
}

void World::pass(Time seconds) {
    const Time began = now, until = now + seconds;
    // The watcher may have had its round for this second before the caller changed something.
    for (step(); now < until; step()) now = now == began ? now + 1 : std::min(until, next_due());
}

void World::settle() {
    fault_for = [](auto) { return std::nullopt; };
    meanwhile = [] {};
    watching = true;
    const auto is_busy = [&](const auto& entry) {
        return entry.second.job.stage == Job::Stage::running || entry.second.not_before > now;
    };
    // Longer than an outage, and than sync waits before it tries a job again.
    for (int i = 0; i < 3; ++i) pass(40);
    while (std::ranges::any_of(slurm.jobs, is_busy) || is_near_a_boundary())
        pass(is_near_a_boundary() ? 1 : next_due() - now);
    check_nothing_is_stuck();
}

}  // namespace reserve::sim
