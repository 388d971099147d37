#include "sync/queue_sync.hpp"

#include <algorithm>
#include <set>

#include "base/assert.hpp"
#include "queue/early_exclude.hpp"
#include "queue/pending_reason.hpp"
#include "starter/boosts.hpp"
#include "starter/kept_waiting.hpp"
#include "steering/markers.hpp"

namespace reserve::sync {
namespace {

constexpr int most_rounds = 6, most_tries = 2;
constexpr Time retry_after = 60;

/// Those that the gate would have to cancel go first.
int urgency(const Job& job) {
    return job.on_hold ? 2 : job.batch ? 1 : 0;
}

bool held_for_want_of_nodes(const Job& job) {
    return job.on_hold && !job.cron && job.reason == "BadConstraints";
}

bool held_for_a_feature(const Job& job) {
    return held_for_want_of_nodes(job) && !job.needs.constraint.empty();
}

/// A job that queued for coming nodes has their arrival as its begin time, until its first update.
/// If they come early its list is already right, so only that time shows that it needs one. Whether
/// the time is ours or the user's, only the plugin can tell.
bool seems_to_await_nodes(const Job& job, const queue::Review& review, Time now) {
    const bool may_have_lacked_nodes =
        steering::ReservationNames(job.reservations).ours.empty() &&
        (!job.exclude.empty() || !review.decision.grant.teams.empty() || !job.nodelist.empty());
    return job.eligible > now + steering::overflow_delay && !job.cron && may_have_lacked_nodes &&
           !steering::ExcludeList::split(job.exclude);
}

/// A job that can never start is left as it is, and the plugin steers it if its dependencies are
/// edited. But it must not stay in the way: in a reservation that is to go, or with a list that
/// names a node that is to go.
bool can_stay_as_it_is(const Job& job, const queue::Review& review, const Snapshot& snapshot) {
    if (!queue::can_never_start(job) || snapshot.policy().mode != Mode::enforce) return false;
    const Names ours = steering::ReservationNames(job.reservations).ours;
    return (ours.empty() || join(ours) == review.constraints->reservation) &&
           snapshot.nodes().includes(nodes_named_in(job.exclude));
}

/// The plugin works from the layout that was last saved, which may be behind Slurm's.
std::size_t plugins_layout(Site& site) {
    if (site.policy().mode != Mode::enforce) return 0;
    return static_cast<std::size_t>(
        site.kept_store(store::Connection::Use::read)->layout_revision());
}

}  // namespace

bool may_need_update(const Job& job, queue::QueueReviewer& reviewer) {
    if (job.stage != Job::Stage::queued) return false;
    const queue::Review review = reviewer.review(job);
    return review.status != queue::Review::Status::right || held_for_want_of_nodes(job) ||
           job.has_our_time_limit || seems_to_await_nodes(job, review, reviewer.now()) ||
           !reviewer.steering().barriers().empty();
}

void steer_again(Site& site, const Job& job, const queue::Review& review, JobUpdate update) {
    RESERVE_ASSERT(review.constraints != nullptr && !update.exclude);
    // The plugin does not know a QOS for ours once no team has it, and there may be no plugin.
    if (review.given_qos != review.constraints->own_qos && !review.given_qos.empty())
        update.qos = review.usual_qos;
    if (site.controller().runs_our_plugin()) {
        // The plugin cannot tell that a job cannot be boosted, and would keep it to the usual scope
        // while a starter runs. So such a job's scope is named. Any other goes back to the usual.
        // Nor can it tell which nodes a job with a QOS for own nodes would fit.
        const bool keeps_scope =
            !review.decision.grant.own_qos.empty() ||
            (review.scope != steering::NodeScope::usual && !queue::can_be_boosted(job) &&
             steering::starter_is_running(site.policy()));
        update.exclude = steering::resteer_request(
            review.about_to_lose, keeps_scope ? std::optional(review.scope) : std::nullopt,
            steering::qos_mix(site.policy(), job.qos));
    } else {
        const std::string own =
            (nodes_named_in(steering::own_part(job.exclude, {})) - review.removed).str();
        update.exclude = steering::ExcludeList{own, review.constraints->excluded}.str();
        if (steering::ReservationNames(job.reservations).site.empty() && !job.reservations.empty())
            update.reservation = "";
    }
    site.change().update_job(job.id, update);
}

/// One look at the queue.
class QueueSync::Round {
public:
    Round(QueueSync& memory, Site& site, const StateReader& read_state)
        : memory_(memory),
          site_(site),
          nodes_(site.view().nodes()),
          jobs_(memory.read_jobs_ ? memory.read_jobs_() : site.current_jobs()),
          reviewer_(queue::QueueReviewer::live(site, read_state())),
          plugins_layout_(plugins_layout(site)) {}

    struct Task {
        const Job* job;
        queue::Review review;
        bool frees = false;
    };

    /// Only the first round asks about lists that may be right, or new jobs would never let it end.
    void look(bool first) {
        for (const Job& job : *jobs_) {
            if (job.stage != Job::Stage::queued) continue;
            queued.emplace(job.id, &job);
            queue::Review review = reviewer_.review(job);
            if (can_stay_as_it_is(job, review, reviewer_.snapshot())) continue;
            if (review.is_only_narrower && has_boost(job)) continue;
            const bool stale = review.status == queue::Review::Status::stale;
            const bool doubt = (review.status == queue::Review::Status::has_more ||
                                seems_to_await_nodes(job, review, reviewer_.now())) &&
                               site_.controller().runs_our_plugin();
            if (!stale && !doubt) memory_.attempts_.erase(job.id);
            if (auto obstacle =
                    stale || doubt ? queue::obstacle_to_update(site_, job, review) : std::nullopt) {
                (stale ? stuck : unverified).push_back({job.label, std::move(*obstacle)});
            } else if ((stale || (doubt && first)) && worth_trying(job, review)) {
                tasks.push_back({&job, std::move(review)});
            } else if (stale) {
                stuck.push_back({job.label, failure_of(job)});
            } else if (first && can_be_freed(job, review)) {
                tasks.push_back({&job, std::move(review), true});
            }
        }
        std::ranges::stable_sort(tasks, {}, [](const Task& task) { return urgency(*task.job); });
        const auto has_left = [&](const auto& entry) { return !queued.contains(entry.first); };
        std::erase_if(memory_.attempts_, has_left);
        std::erase_if(memory_.freed_at_, has_left);
    }

    /// Whether a job still looks wrong after an update.
    bool disagrees_with_the_plugin() const {
        return std::ranges::any_of(tasks, [&](const Task& task) {
            const auto attempt = memory_.attempts_.find(task.job->id);
            return task.review.status == queue::Review::Status::stale &&
                   attempt != memory_.attempts_.end() && attempt->second.tries > 0;
        });
    }

    /// False if the job has to be left to a write that is going on.
    bool carry_out(const Task& task) {
        const queue::EarlyExcludedJobs excluded_early(site_);
        if (excluded_early.contains(task.job->id)) return false;
        Attempt ignored, &attempt = task.frees ? ignored : memory_.attempts_[task.job->id];
        try {
            steer_again(site_, *task.job, task.review);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::unreachable) throw;
            attempt.error = error.what();  // the next look shows whether it matters
        }
        ++attempt.tries;
        attempt.when = reviewer_.now();
        if (task.frees) memory_.freed_at_[task.job->id] = reviewer_.now();
        return true;
    }

    TimeLimits::Plan plan_time_limits() {
        if (!site_.controller().runs_our_plugin()) return {};
        return memory_.time_limits_.plan(site_, reviewer_, *jobs_, plugins_layout_);
    }

    const std::shared_ptr<const Jobs>& jobs() const { return jobs_; }

    std::vector<Task> tasks;
    std::vector<StuckJob> stuck, unverified;
    std::unordered_map<JobId, const Job*> queued;

private:
    /// The starter keeps a boosted job off the nodes that earlier jobs wait for, until the boost
    /// ends.
    bool has_boost(const Job& job) {
        if (job.nice >= 0) return false;
        if (!boosts_) boosts_ = starter::state_of_running_starter(site_.policy());
        return starter::boost_on(job, *boosts_) != nullptr;
    }

    bool worth_trying(const Job& job, const queue::Review& review) {
        const auto fingerprint =
            std::hash<std::string>{}(job.exclude + join(job.reservations) + " " +
                                     review.constraints->reservation + " " + review.given_qos +
                                     " " + review.constraints->own_qos) ^
            review.constraints->excluded_sum ^ plugins_layout_;
        const bool stale = review.status == queue::Review::Status::stale;
        Attempt& attempt = memory_.attempts_[job.id];
        const bool due =
            (stale || !attempt.error.empty()) && reviewer_.now() - attempt.when >= retry_after;
        if (attempt.fingerprint != fingerprint || due) attempt = {fingerprint};
        return attempt.tries < (stale ? most_tries : 1);
    }

    std::string failure_of(const Job& job) const {
        const std::string& error = memory_.attempts_.at(job.id).error;
        return (error.empty() ? "the plugin gives it another list than reservectl expects"
                              : error) +
               ". Run reservectl check, and look for \"reserve:\" in slurmctld's log";
    }

    /// Slurm holds a job whose feature has vanished, and may not notice its return. So it does one
    /// that needs a node which its reservation lacks, or which is behind a barrier.
    bool can_be_freed(const Job& job, const queue::Review& review) {
        if (!held_for_want_of_nodes(job)) return false;
        // Slurm has held the job under a scope that the starter set. The starter must see that, or
        // it would try again, and it frees the job itself when it takes the scope back.
        if (review.scope != steering::NodeScope::usual && queue::can_be_boosted(job) &&
            !steering::changes_qos(review.decision.grant) &&
            steering::starter_is_running(site_.policy()))
            return false;
        const bool is_in_ours = !steering::ReservationNames(job.reservations).ours.empty();
        if (!held_for_a_feature(job) && !is_in_ours) return false;
        const auto freed = memory_.freed_at_.find(job.id);
        if (freed != memory_.freed_at_.end() && reviewer_.now() - freed->second < retry_after)
            return false;
        if (!inventory_) inventory_ = nodes_->inventory();
        NodeSet open = reviewer_.nodes_under_its_qos(job)->allowed;
        if (is_in_ours)
            open = open -
                   reviewer_.steering().behind_barriers(queue::stay_of(job, reviewer_.now()), open);
        return !reviewer_.misfit(job, *inventory_, open);
    }

    QueueSync& memory_;
    Site& site_;
    std::shared_ptr<const Nodes> nodes_;
    std::shared_ptr<const Jobs> jobs_;
    queue::QueueReviewer reviewer_;
    std::size_t plugins_layout_;
    std::optional<Inventory> inventory_;
    std::optional<starter::StarterState> boosts_;
};

void QueueSync::run(Site& site, const StateReader& read_state, bool dry_run,
                    const ShowProgress& progress, QueueReport& report) {
    if (const auto rest = std::exchange(first_look_, {}) - site.machine().stopwatch();
        rest.count() > 0)
        site.machine().pause(rest);
    const std::size_t steered_before = report.steered;
    std::set<JobId> steered;
    std::map<JobId, std::string> asked_about;  // with the list that each had
    for (int number = 1;; ++number) {
        std::optional<Round> latest(std::in_place, *this, site, read_state);
        latest->look(number == 1);
        if (latest->disagrees_with_the_plugin()) {
            // The plugin has Slurm's nodes and accounts as they are now, so ours may be the old
            // ones.
            site.renew_accounts();
            site.renew({Part::nodes, Part::partitions, Part::reservations});
            latest.emplace(*this, site, read_state).look(number == 1);
        }
        Round& round = *latest;
        for (const auto& [id, list] : std::exchange(asked_about, {})) {
            const auto job = round.queued.find(id);
            if (job == round.queued.end() ||
                nodes_named_in(job->second->exclude) != nodes_named_in(list)) {
                steered.insert(id);
            }
        }
        std::size_t done = 0;
        bool has_tried_any = false;
        auto limits = number == 1 && !dry_run ? round.plan_time_limits() : TimeLimits::Plan{};
        report.next_look = std::min(report.next_look, limits.next_look);
        const auto send = [&](JobId id, const TimeLimits::Request& request) {
            if (time_limits_.send(site, id, request)) ++report.time_limits_set;
        };
        for (const auto& task : round.tasks) {
            // The limit first, or the job could start on its new nodes with the one for its old.
            if (const auto limit = limits.requests.extract(task.job->id))
                send(limit.key(), limit.mapped());
            if (!dry_run && !round.carry_out(task)) {
                if (progress) progress(++done, round.tasks.size());
                report.left_to_a_write = true;
                continue;
            }
            has_tried_any = true;
            if (task.frees) {
                ++report.freed;
            } else if (task.review.status == queue::Review::Status::stale) {
                steered.insert(task.job->id);
            } else {
                asked_about[task.job->id] = task.job->exclude;
            }
            report.steered = steered_before + steered.size();
            if (progress && !dry_run) progress(++done, round.tasks.size());
        }
        for (const auto& [id, request] : limits.requests) send(id, request);
        if (!has_tried_any || dry_run || number == most_rounds) {
            for (const auto& [id, attempt] : attempts_) {
                if (attempt.tries == most_tries) steered.erase(id);
            }
            report.steered = steered_before + steered.size();
            report.held_for_features = std::ranges::any_of(
                round.queued, [](const auto& entry) { return held_for_a_feature(*entry.second); });
            if (!read_jobs_) report.whole_queue = round.jobs();
            report.stuck = std::move(round.stuck);
            report.unverified = std::move(round.unverified);
            return;
        }
    }
}

void QueueSync::nodes_changed() {
    freed_at_.clear();
}

}  // namespace reserve::sync
