#pragma once

#include "starter/queue_index.hpp"
#include "steering/job_notices.hpp"

namespace reserve::starter {

/// Keeps a QueueIndex as Slurm has it, at the least cost to slurmctld. While the plugins' notices
/// come it loads only the jobs that they name. Otherwise it loads the whole queue whenever that has
/// changed.
///
/// Slurm changes some things with no plugin's knowledge: it cancels a queued job, finds a
/// dependency met, or works out priorities. So the few jobs that a decision rests on are loaded
/// again first.
class QueueFollower {
public:
    using Duration = Machine::Duration;

    /// The receiver may be null.
    explicit QueueFollower(std::unique_ptr<steering::NoticeReceiver> receiver)
        : receiver_(std::move(receiver)) {}

    QueueIndex& index() { return index_; }
    const QueueIndex& index() const { return index_; }

    /// Only the PrEp plugin sees jobs start and end. Without it the notices are not enough.
    void set_hears_of_starts(bool hears) { hears_of_starts_ = hears; }
    /// Takes the notices that have come.
    void receive(Duration now);
    /// As of the last receive().
    bool is_notified() const { return is_notified_; }
    /// Whether catch_up has something to learn, other than what our own updates did.
    bool has_news(Duration now) const { return is_notified_ && news_at_ <= now; }
    /// Until a notice comes or there is news, if that is sooner.
    void wait(const Machine& machine, Duration most);

    /// Brings the index up to date, and then the nodes in the site's view. In that order, a job
    /// that starts in between adds no room. With `needs_reasons`, a whole queue is loaded even if
    /// Slurm counts it as unchanged.
    void catch_up(Site& site, bool needs_reasons);
    /// Loads those of the jobs again that are a second old, from the first on and only so many in a
    /// second. Returns whether any had changed.
    bool verify(Site& site, const std::vector<JobId>& ids);
    /// Loads the nodes, unless the last catch_up has. Returns whether they had changed.
    bool verify_nodes(Site& site);
    void note_own_update(JobId id);

    /// A sync loads the whole queue, which spares us that. Call the first before it does.
    void expect_whole_queue() { since_expected_.emplace(); }
    /// Null if it has none to give.
    void take_whole_queue(const std::shared_ptr<const Jobs>& jobs, Duration loaded_at);

    /// The queued jobs that have been loaded for a change since the last call. Nothing if any job
    /// may have changed.
    std::optional<std::set<JobId>> take_changed_jobs() {
        return std::exchange(changed_, std::set<JobId>{});
    }

private:
    /// What has been loaded since the whole queue was, and must be again once that replaces it.
    struct Loaded {
        std::set<JobId> jobs;
        std::set<uid_t> users;
    };

    void load_whole_queue(Site& site);
    std::set<JobId> new_jobs(const Site& site, bool expects_one);
    void load(const Site& site, const std::set<JobId>& ids, bool have_changed);
    void load_job(const Site& site, JobId id, bool has_changed);
    void load_users(const Site& site);
    void follow_ends(const Site& site);
    void take(Job job, bool has_changed, Duration now);

    std::unique_ptr<steering::NoticeReceiver> receiver_;
    QueueIndex index_;
    std::shared_ptr<const Jobs> whole_queue_;  ///< as it was last loaded

    steering::JobNotices notices_{.has_gap = true};
    std::optional<Duration> heard_at_;
    bool hears_of_starts_ = false, is_notified_ = false;
    Duration news_at_ = Duration::max(), retry_pause_{};
    std::set<JobId> own_updates_;

    JobId last_id_ = 0;
    Duration last_id_at_{};
    std::map<uid_t, Duration> submitters_;  ///< and when each last did
    /// The jobs that have just started or ended and that others depend on, and when.
    std::map<JobId, std::pair<std::shared_ptr<const Job>, Duration>> dependencies_;
    /// The jobs that have ended and are being cleaned up, if they have dependent jobs or licences,
    /// with the latter. No notice says when that is done.
    std::map<JobId, std::string> ending_;
    std::set<uid_t> stale_users_;
    std::map<uid_t, Duration> user_rests_until_;
    bool priorities_are_stale_ = false, has_fresh_nodes_ = false;
    Duration clean_by_ = Duration::max();  ///< when to look again at nodes that were completing
    Duration whole_queue_rests_until_{}, nodes_at_{}, verified_at_{};
    std::size_t verified_ = 0;  ///< in the second from verified_at_

    std::optional<Loaded> since_expected_;
    std::optional<std::set<JobId>> changed_;
};

}  // namespace reserve::starter
