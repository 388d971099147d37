#include "documents/poller.hpp"

#include "base/pace.hpp"
#include "config/paths.hpp"
#include "http/message.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "sync/last_sync.hpp"

namespace reserve::web {
using namespace std::chrono_literals;

Poller::Poller(ClusterCache& cache, std::chrono::seconds refresh)
    : cache_(cache),
      refresh_(refresh),
      cluster_(libslurm::connect_to_slurm()),
      thread_([this] { keep_polling(); }) {}

Poller::~Poller() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_all();
    thread_.join();
}

Poll Poller::fetch(const Policy& policy) {
    Site site(*cluster_, cache_, policy, config::slurm_conf_path());
    site.answer(Viewer::unlimited());
    site.renew({Part::controller, Part::nodes, Part::partitions, Part::reservations, Part::jobs});
    const bool by_account = policy.teams_are_accounts(site.controller().accounting);
    if (Clock::now() >= rosters_due_) {
        rosters_ = std::make_shared<const access::Rosters>(access::Rosters::read(site.accounts()));
        rosters_due_ = Clock::now() + 30s;
    }
    Poll poll{site.now(), site.view().nodes(), rosters_, by_account};
    poll.activity = usage::read_team_activity(site, *poll.nodes);
    poll.kept_waiting = waiting_.look(site);
    poll.partitions = std::make_shared<const std::vector<Partition>>(site.view().partitions());
    return poll;
}

void Poller::keep_polling() {
    std::unique_lock lock(mutex_);
    for (;;) {
        changed_.wait(lock, [&] { return polling_ || stopping_; });
        if (stopping_) return;
        Status next{status_.last};
        const Policy policy = policy_;
        lock.unlock();
        try {
            next.last = std::make_shared<const Poll>(fetch(policy));
        } catch (const std::exception& error) {
            next.trouble = error.what();
        }
        lock.lock();
        if (next.trouble != status_.trouble) {
            log_line(next.trouble.empty() ? "Slurm answers again" : next.trouble);
        }
        // On a large cluster a poll is costly for slurmctld too. So after a slow one, wait four
        // times as long as it took.
        const auto now = Clock::now();
        const auto took = now - began_;
        const bool costly = next.trouble.empty() && took > 250ms;
        earliest_next_ = costly ? now + Pace{4, 0s, 10s}.after(took) : now;
        stale_at_ = now + refresh_;
        status_ = std::move(next);
        polling_ = false;
        changed_.notify_all();
    }
}

Poller::Status Poller::status(const Policy& policy, Clock::duration patience) {
    const FileStamp sync = sync::last_sync(policy.database);
    cache_.note_last_sync(sync);
    std::unique_lock lock(mutex_);
    const auto now = Clock::now();
    if (!polling_ && now >= earliest_next_ &&
        (now >= stale_at_ || sync != sync_ || policy != policy_)) {
        policy_ = policy;
        sync_ = sync;
        began_ = now;
        polling_ = true;
        ++polls_;
        changed_.notify_all();
    }
    changed_.wait_until(lock, Clock::time_point(began_ + patience), [&] { return !polling_; });
    Status status = status_;
    if (polling_ && status.trouble.empty() &&
        (!status.last || Clock::now() >= began_ + longest_poll)) {
        status.trouble = "slurmctld has not answered yet";
    }
    return status;
}

std::uint64_t Poller::polls() const {
    const std::lock_guard lock(mutex_);
    return polls_;
}

}  // namespace reserve::web
