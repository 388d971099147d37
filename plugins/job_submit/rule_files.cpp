#include "job_submit/rule_files.hpp"

#include <atomic>
#include <mutex>

#include "base/background_task.hpp"
#include "base/work_queue.hpp"
#include "common/guard.hpp"
#include "common/log.hpp"
#include "config/paths.hpp"
#include "config/policy_follower.hpp"
#include "job_submit/notices.hpp"
#include "job_submit/slurmctld.hpp"
#include "steering/node_scope.hpp"

namespace reserve::job_submit {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> reject_on_error{false}, starter_helps{false};

/// Logs a trouble when it starts and ends, and otherwise at most once a minute.
class TroubleLog {
public:
    explicit TroubleLog(std::string recovery) : recovery_(std::move(recovery)) {}

    void report(const std::optional<std::string>& trouble, std::string_view consequence) {
        constexpr Time reminder = 600, shortest_gap = 60;
        if (!trouble) {
            if (std::exchange(announced_, false)) log_info(recovery_);
            return;
        }
        const Time now = BackgroundTask::Clock::now().time_since_epoch() / 1s;
        std::erase_if(logged_at_,
                      [&](const auto& entry) { return now - entry.second >= reminder; });
        const auto found = logged_at_.find(*trouble);
        if (found != logged_at_.end() && (announced_ || now - found->second < shortest_gap)) return;
        log_error(*trouble + "; " + std::string(consequence));
        logged_at_[*trouble] = now;
        announced_ = true;
    }

private:
    std::string recovery_;
    std::map<std::string, Time> logged_at_;
    bool announced_ = false;
};

class RuleFileReader {
public:
    RuleFileReader()
        : slurm_conf_(running_slurm_conf()),
          copy_path_(config::policy_copy_in(std::string(or_empty(slurm_conf.state_save_location)))),
          policy_([this] { return copy_path_; }) {}

    RuleFiles read(std::chrono::milliseconds may_lag) {
        constexpr auto worth_trying_again = 10s;
        const auto result = read_both_.run(may_lag);
        const bool hangs = result == BackgroundTask::Result::overdue;
        // mode: audit has to take effect even while the database hangs.
        if (result != BackgroundTask::Result::done) read_policy_alone_.run();
        if (hangs) starter_helps = false;  // the watcher hangs on the same files

        const std::lock_guard lock(mutex_);
        if (!has_tried_database_ && !first_missed_) first_missed_ = BackgroundTask::Clock::now();
        if (!latest_.policy || (!has_tried_database_ && latest_.policy->mode == Mode::enforce &&
                                BackgroundTask::Clock::now() - *first_missed_ < worth_trying_again))
            throw RulesNotYetRead();
        hang_log_.report(
            hangs ? std::optional<std::string>(
                        "the file system of the database or the policy file does not answer")
                  : std::nullopt,
            consequence());
        return {latest_.policy, policy_is_good_ ? latest_.database : store::StateCache::Content{}};
    }

private:
    std::shared_ptr<const Policy> read_policy() {
        const std::lock_guard reading(policy_mutex_);
        const bool has_changed = policy_.refresh(config::policy_path(slurm_conf_));
        if (policy_.good_text() != text_saved_) save_copy();

        const std::lock_guard lock(mutex_);
        if (has_changed || !latest_.policy) {
            // Here, and not in a hook: a watcher that hears nothing reads the whole queue again and
            // again, and the first job after a restart would wait for that.
            send_notices_for(policy_.policy().database);
            latest_.policy = std::make_shared<const Policy>(policy_.policy());
        }
        policy_is_good_ = policy_.has_been_good();
        reject_on_error =
            latest_.policy->mode == Mode::enforce && latest_.policy->rejects_on_error();
        const auto& trouble = policy_.trouble();
        policy_log_.report(trouble ? std::optional<std::string>(trouble->what()) : std::nullopt,
                           policy_is_good_ ? last_good_rules_stay : consequence());
        return latest_.policy;
    }

    /// In a thread of its own, since StateSaveLocation may be slow too.
    void save_copy() {
        saver_.add(0s, [this, text = policy_.good_text()] {
            const int failed = guarded("keeping a copy of the policy file", 1, [&] {
                if (!copy_path_.empty()) config::save_policy_copy(copy_path_, text);
                return 0;
            });
            if (failed != 0) saver_.add(60s, [this] { have_copy_saved_again(); });
        });
        text_saved_ = policy_.good_text();
    }

    void have_copy_saved_again() {
        const std::lock_guard reading(policy_mutex_);
        text_saved_.clear();
    }

    void read_policy_and_database() {
        const auto policy = read_policy();
        const auto trouble = database_.refresh(policy->database);
        starter_helps = steering::starter_is_running(*policy);

        const std::lock_guard lock(mutex_);
        latest_.database = database_.content();
        has_tried_database_ = true;
        database_log_.report(trouble, consequence());
    }

    /// What it means for jobs that a file cannot be read. The caller holds `mutex_`.
    std::string_view consequence() const {
        if (policy_is_good_ && latest_.database.state) return last_good_rules_stay;
        if (latest_.policy->mode != Mode::enforce) return "nothing is being enforced anyway";
        return latest_.policy->rejects_on_error() ? "jobs are rejected (on_error)"
                                                  : "jobs may run anywhere (on_error)";
    }

    static constexpr std::string_view last_good_rules_stay = "the last good rules stay in force";
    static constexpr auto longest_wait = 1s;

    const std::string slurm_conf_, copy_path_;

    std::mutex policy_mutex_;  ///< held while the file is read, so no hook may take it
    config::PolicyFollower policy_;
    std::string text_saved_;
    WorkQueue saver_{1};
    store::StateCache database_;  ///< for the thread of `read_both_` alone

    std::mutex mutex_;  ///< guards these, and is never held while a file is read
    RuleFiles latest_;
    bool policy_is_good_ = false, has_tried_database_ = false;
    std::optional<BackgroundTask::Clock::time_point> first_missed_;
    TroubleLog policy_log_{"the policy file is valid again"};
    TroubleLog database_log_{"the database is readable again"};
    TroubleLog hang_log_{"the file system answers again"};

    // Last, since their threads use all of the above.
    BackgroundTask read_both_{
        [this] { guarded("reading the rules", 0, [&] { return read_policy_and_database(), 0; }); },
        longest_wait};
    BackgroundTask read_policy_alone_{[this] { read_policy(); }, longest_wait, 1s};
};

RuleFileReader& the_reader() {
    // Never destroyed: its threads run until slurmctld exits.
    static auto& reader = *new RuleFileReader;
    return reader;
}

}  // namespace

void follow_rule_files() {
    the_reader();
}

RuleFiles read_rule_files(std::chrono::milliseconds may_lag) {
    return the_reader().read(may_lag);
}

bool watcher_starts_jobs() {
    return starter_helps;
}

bool rejects_on_error() noexcept {
    return reject_on_error;
}

std::string running_slurm_conf() {
    const auto conf = or_empty(slurm_conf.slurm_conf);
    return conf.empty() ? config::slurm_conf_path() : std::string(conf);
}

}  // namespace reserve::job_submit
