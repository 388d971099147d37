#include "starter/queue_follower.hpp"

#include <algorithm>
#include <span>

#include "base/pace.hpp"

namespace reserve::starter {
namespace {

using namespace std::chrono_literals;

/// One RPC for all of a user's jobs goes through the whole queue in slurmctld, so it pays only for
/// more jobs than this.
constexpr std::size_t most_loaded_singly = 32;
constexpr std::size_t most_verified_in_a_second = 40;
/// Ticks are never quite a second apart.
constexpr auto about_a_second = 900ms;
/// For how long after a notice its effects may still show in Slurm.
constexpr auto afterwards = 3s;
constexpr Pace user_pace{20, 0s, 1min}, whole_queue_pace{50, 0s, 5min};

/// In what Slurm can change with no notice.
bool is_as_before(const Job& job, const Job& before) {
    const auto fields = [](const Job& each) {
        return std::tie(each.stage, each.reason, each.priority, each.nice, each.eligible,
                        each.cleaning_up, each.array.tasks, each.exclude, each.reservations);
    };
    return fields(job) == fields(before);
}

}  // namespace

void QueueFollower::receive(Duration now) {
    if (auto notices = receiver_ ? receiver_->receive() : std::nullopt) {
        heard_at_ = now;
        const bool is_our_echo = !notices->has_gap && notices->size() == notices->edited.size() &&
                                 std::ranges::includes(own_updates_, notices->edited);
        if (!is_our_echo) news_at_ = std::min(news_at_, now);
        notices_.add(std::move(*notices));
    }
    is_notified_ =
        hears_of_starts_ && heard_at_ && now - *heard_at_ <= 3 * steering::notice_interval;
}

void QueueFollower::wait(const Machine& machine, Duration most) {
    if (!receiver_) return machine.pause(most);
    const Duration now = machine.stopwatch();
    if (news_at_ > now) most = std::min(most, news_at_ - now);
    receiver_->wait(std::chrono::ceil<std::chrono::milliseconds>(most));
    receive(machine.stopwatch());
}

void QueueFollower::note_own_update(JobId id) {
    own_updates_.insert(id);
    notices_.edited.insert(id);  // one that is refused early on brings no notice
}

void QueueFollower::catch_up(Site& site, bool needs_reasons) {
    const Duration now = site.machine().stopwatch();
    // The gap stays if anything below throws, or until notices come again.
    steering::JobNotices notices = std::exchange(notices_, {.has_gap = true});
    own_updates_.clear();
    news_at_ = Duration::max();
    if (!is_notified_) {
        needs_reasons ? site.reload_jobs() : site.renew({Part::jobs});
        if (const auto jobs = site.view().jobs(); std::exchange(whole_queue_, jobs) != jobs)
            index_.replace_all(jobs, now);
        site.renew({Part::nodes});
        return index_.set_aftermath({});
    }
    for (const uid_t user : notices.submitters) submitters_[user] = now;
    const auto running_before = index_.running_version();
    if (notices.has_gap) {
        changed_.reset();
        load_whole_queue(site);
    }
    std::set<JobId> ids = new_jobs(site, !notices.submitters.empty());
    for (const JobId id : notices.started_or_ended) {
        const auto* known = index_.find(id);
        if (known != nullptr && !index_.dependents_of(*known->job).empty())
            dependencies_[id] = {known->job, now};
    }
    ids.merge(notices.edited);
    ids.insert(notices.started_or_ended.begin(), notices.started_or_ended.end());
    for (const auto& entry : std::exchange(ending_, {})) ids.insert(entry.first);
    if (!notices.has_gap) load(site, ids, true);
    load_users(site);
    const bool has_started_or_ended =
        !notices.started_or_ended.empty() || index_.running_version() != running_before;
    has_fresh_nodes_ =
        has_started_or_ended || now - nodes_at_ >= about_a_second || now >= clean_by_;
    if (has_fresh_nodes_) {
        nodes_at_ = now;
        site.renew({Part::nodes});
        const auto nodes = site.view().nodes();
        // After the nodes, since Slurm looks at dependencies just as a node comes free.
        follow_ends(site);
        // No notice says that a node is clean again, which mostly takes a moment.
        const bool is_cleaning =
            has_started_or_ended && std::ranges::any_of(nodes->visible, &Node::completing);
        clean_by_ = is_cleaning ? now + 200ms : Duration::max();
    }
    news_at_ = std::min(news_at_, clean_by_);
    const auto is_past = [&](const auto& entry) { return now - entry.second > afterwards; };
    std::erase_if(submitters_, is_past);
    std::erase_if(dependencies_, [&](const auto& entry) { return is_past(entry.second); });
    std::erase_if(user_rests_until_, is_past);
    notices_.has_gap = false;
}

bool QueueFollower::verify_nodes(Site& site) {
    if (!is_notified_ || std::exchange(has_fresh_nodes_, true)) return false;
    const auto before = site.view().nodes();
    site.renew({Part::nodes});
    return site.view().nodes() != before;
}

void QueueFollower::load_whole_queue(Site& site) {
    const CostMeter meter(site.machine());
    last_id_ = site.ask().last_job_id();
    site.reload_jobs();
    index_.replace_all(whole_queue_ = site.view().jobs(), meter.began());
    stale_users_.clear();
    since_expected_.reset();  // that queue is older than this one
    priorities_are_stale_ = false;
    whole_queue_rests_until_ = meter.began() + whole_queue_pace.after(meter.cost());
}

void QueueFollower::take_whole_queue(const std::shared_ptr<const Jobs>& jobs, Duration loaded_at) {
    auto since = std::exchange(since_expected_, std::nullopt);
    if (!jobs || !since || !is_notified_) return;
    index_.replace_all(whole_queue_ = jobs, loaded_at);
    priorities_are_stale_ = false;
    notices_.edited.merge(since->jobs);
    stale_users_.merge(since->users);
}

/// Slurm numbers jobs in order, so the new ones are those up to the last id that it has given out.
std::set<JobId> QueueFollower::new_jobs(const Site& site, bool expects_one) {
    // Once a second too, for a job that Slurm took long to make.
    const Duration now = site.machine().stopwatch();
    if (submitters_.empty() ||
        (!expects_one && retry_pause_ == 0s && now - last_id_at_ < about_a_second))
        return {};
    last_id_at_ = now;
    const JobId before = std::exchange(last_id_, site.ask().last_job_id());
    // The plugin sees a job just before Slurm makes its record, and Slurm may yet reject it.
    retry_pause_ = last_id_ != before ? 0ms : expects_one ? 5ms : retry_pause_ * 4;
    if (retry_pause_ >= 1s) retry_pause_ = {};
    if (retry_pause_ > 0s) news_at_ = site.machine().stopwatch() + retry_pause_;
    std::set<JobId> ids;
    if (last_id_ >= before && last_id_ - before <= most_loaded_singly) {
        for (JobId id = before; id < last_id_;) ids.insert(++id);
    } else {
        for (const auto& entry : submitters_) stale_users_.insert(entry.first);
    }
    return ids;
}

void QueueFollower::load(const Site& site, const std::set<JobId>& ids, bool have_changed) {
    std::map<uid_t, std::vector<JobId>> by_user;
    std::vector<JobId> unknown;
    for (const JobId id : ids) {
        const auto* known = index_.find(id);
        (known != nullptr ? by_user[known->job->uid] : unknown).push_back(id);
    }
    for (const auto& [user, own] : by_user) {
        if (own.size() > most_loaded_singly) stale_users_.insert(user);
        for (const JobId id : std::span(own).first(std::min(own.size(), most_loaded_singly)))
            load_job(site, id, have_changed);
    }
    // An array's id has brought its new tasks. Any other job brings its user's, if many are left.
    std::erase_if(unknown, [&](JobId id) { return index_.find(id) != nullptr; });
    for (std::size_t i = 0; i < std::min(unknown.size(), 4 * most_loaded_singly); ++i) {
        load_job(site, unknown[i], true);
        const auto* known = index_.find(unknown[i]);
        if (known != nullptr && unknown.size() > 4 * most_loaded_singly)
            stale_users_.insert(known->job->uid);
    }
}

void QueueFollower::load_job(const Site& site, JobId id, bool has_changed) {
    const Duration now = site.machine().stopwatch();
    Jobs records = site.ask().job(id);
    if (since_expected_) since_expected_->jobs.insert(id);
    if (std::ranges::find(records, id, &Job::id) == records.end()) index_.erase(id);
    for (Job& job : records) {
        const bool is_named = job.id == id;
        if (is_named && job.cleaning_up) {
            const bool is_awaited = !index_.dependents_of(job).empty();
            if (is_awaited) dependencies_[id] = {std::make_shared<const Job>(job), now};
            if (is_awaited || !job.licences.empty()) ending_[id] = job.licences;
        }
        take(std::move(job), has_changed && is_named, now);
    }
}

void QueueFollower::take(Job job, bool has_changed, Duration now) {
    const auto* known = index_.find(job.id);
    if (known != nullptr && (has_changed ? job == *known->job : is_as_before(job, *known->job)))
        return index_.confirm(job.id, now);
    if (changed_ && job.stage == Job::Stage::queued) changed_->insert(job.id);
    index_.put(std::move(job), now);
}

void QueueFollower::load_users(const Site& site) {
    for (const uid_t user : std::set(stale_users_)) {
        const CostMeter meter(site.machine());
        const Duration began = meter.began();
        if (began < user_rests_until_[user]) continue;
        Jobs jobs = site.ask().jobs_of(user);
        if (since_expected_) since_expected_->users.insert(user);
        std::set<JobId> gone;
        for (const auto& [id, entry] : index_.entries()) {
            if (entry.job->uid == user) gone.insert(id);
        }
        for (Job& job : jobs) {
            gone.erase(job.id);
            take(std::move(job), true, began);
        }
        for (const JobId id : gone) index_.erase(id);
        stale_users_.erase(user);
        user_rests_until_[user] = began + user_pace.after(meter.cost());
    }
}

void QueueFollower::follow_ends(const Site& site) {
    std::set<JobId> dependents;
    QueueIndex::Aftermath aftermath;
    for (const auto& [id, entry] : dependencies_) {
        for (const JobId dependent : index_.dependents_of(*entry.first)) {
            dependents.insert(dependent);
            if (index_.find(id) == nullptr &&
                !index_.has_dependencies_left(*index_.find(dependent)->job))
                aftermath.about_to_be_ready.insert(dependent);
        }
    }
    for (const auto& entry : ending_) aftermath.licences.push_back(entry.second);
    load(site, dependents, false);
    load_users(site);
    index_.set_aftermath(std::move(aftermath));
}

bool QueueFollower::verify(Site& site, const std::vector<JobId>& ids) {
    if (!is_notified_) return false;
    const Duration now = site.machine().stopwatch();
    if (now - verified_at_ >= about_a_second) {
        verified_at_ = now;
        verified_ = 0;
    }
    const auto version = index_.version(), running_version = index_.running_version();
    for (const JobId id : ids) {
        const auto* known = index_.find(id);
        if (known == nullptr || now - known->loaded_at < about_a_second) continue;
        if (verified_ == most_verified_in_a_second) break;
        ++verified_;
        const std::shared_ptr<const Job> before = known->job;
        load_job(site, id, false);
        known = index_.find(id);
        if (known == nullptr) {
            stale_users_.insert(before->uid);  // scancel mostly takes many at once
        } else if (const Job& job = *known->job; job.stage != before->stage) {
            site.renew({Part::nodes});
        } else if (job.priority != before->priority && job.nice == before->nice && !job.on_hold &&
                   !before->on_hold) {
            priorities_are_stale_ = true;  // Slurm works them all out at once
        }
    }
    if (priorities_are_stale_ && now >= whole_queue_rests_until_) load_whole_queue(site);
    load_users(site);
    if (index_.running_version() != running_version) site.renew({Part::nodes});
    return index_.version() != version;
}

}  // namespace reserve::starter
