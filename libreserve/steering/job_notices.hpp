#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <set>

#include "base/descriptor.hpp"
#include "cluster/cluster.hpp"

/// Slurm can show what has changed in its queue only by sending all of it, which on a long queue
/// costs slurmctld more than scheduling does. So the plugins, which see every submit, edit, start
/// and end, tell the watcher which jobs to load again. They use a datagram socket beside the
/// database.
///
/// A notice carries no job, and nothing is safe only because of one: where none arrive, the watcher
/// reads the whole queue.
namespace reserve::steering {

struct JobNotices {
    /// By user, since a job has no id yet when the plugin sees it.
    std::set<uid_t> submitters;
    std::set<JobId> edited, started_or_ended;
    bool has_gap = false;  ///< some are missing

    std::size_t size() const { return submitters.size() + edited.size() + started_or_ended.size(); }
    bool empty() const { return size() == 0 && !has_gap; }
    void add(JobNotices more);
};

/// The plugin sends at least this often, so that the watcher can tell silence from absence.
constexpr std::chrono::seconds notice_interval{1};

/// For one thread of slurmctld's, and never under its locks: the socket's path may hang.
class NoticeSender {
public:
    NoticeSender();
    /// False if the watcher is busy, and they should be sent again. With no watcher they are lost,
    /// which the next one will see.
    bool send(const std::string& database, const JobNotices& notices);

    /// More than this in one datagram become a gap.
    static constexpr std::size_t most_notices = 4000;

private:
    Descriptor socket_;
    std::uint32_t number_;  ///< of the next datagram
};

class NoticeReceiver {
public:
    virtual ~NoticeReceiver() = default;
    /// All that have come since the last call. Nothing if not even an empty datagram has.
    virtual std::optional<JobNotices> receive() = 0;
    /// Until a datagram comes, or a signal.
    virtual void wait(std::chrono::milliseconds most) = 0;
};

/// Takes the socket over from any earlier watcher. Null if the file system allows none, or the path
/// is too long for one.
std::unique_ptr<NoticeReceiver> receive_notices(const std::string& database);

}  // namespace reserve::steering
