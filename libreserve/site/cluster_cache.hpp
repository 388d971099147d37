#pragma once

#include <array>
#include <atomic>
#include <set>

#include "base/error.hpp"
#include "base/work_queue.hpp"
#include "cluster/cluster.hpp"
#include "site/machine.hpp"

namespace reserve::inline site {

/// The answers of slurmctld's that many operations need. Each takes one RPC.
enum class Part {
    // An old answer would be a wrong one.
    nodes,
    partitions,
    reservations,
    jobs,
    // These change seldom, so in the server the last answer serves while slurmctld gives none.
    controller,
    qos,
    accounts,
    coordinators,
    hidden_nodes,
};
constexpr std::size_t part_count = static_cast<std::size_t>(Part::hidden_nodes) + 1;

/// The one place where slurmctld's answers outlive a command, a request or a round of the watcher.
/// Operations read them through a ClusterView.
class ClusterCache {
public:
    using Answer = std::shared_ptr<const void>;  ///< of the type that its Part has

    enum class Keep { nothing, accounts };
    /// For one thread. A command keeps nothing. The watcher keeps the accounts, which are the
    /// largest answer that slurmctld gives and the slowest to change.
    ClusterCache(SlurmReader& slurm, Keep keep, Machine machine);
    /// For the server: safe in threads, and it must live as long as the process. The clock is cut
    /// into periods of `refresh`, and each part is asked for at most once in a period, and only if
    /// someone wants it. A thread of its own asks, so callers need not wait for a hung slurmctld.
    ClusterCache(SlurmReader& slurm, std::chrono::seconds refresh);

    /// If it `must_be_new`, waits for as long as slurmctld takes.
    Answer get(Part part, bool must_be_new);

    /// Unless it is shared, these cost slurmctld less than the answer for everyone would.
    std::shared_ptr<const Accounts> accounts_of(const std::string& user);
    std::shared_ptr<const Coordinators> coordinators_of(const std::string& user);
    std::vector<Node> hidden_nodes(const NodeSet& names);

    /// Makes the next load of the jobs a whole one: see SlurmReader::forget_jobs.
    void forget_jobs() { must_reload_jobs_ = true; }
    /// A sync changes jobs, nodes and reservations, so those from before the last will not do.
    void note_last_sync(const FileStamp& stamp);

    bool keeps_accounts_privately() const { return keep_ == Keep::accounts; }
    /// For an association that the kept accounts lack, and that may be new. True the first time
    /// only, since a site that does not enforce associations has jobs with none.
    bool is_first_miss(uid_t uid, const std::string& account) {
        return keeps_accounts_privately() && missed_.emplace(uid, account).second;
    }

private:
    struct Memo {
        Answer answer;
        std::optional<Error> trouble;  ///< of the last try
        Machine::Duration asked{}, good_until{};
        FileStamp last_sync;  ///< as it was when the question was put
        bool is_pending = false, was_costly = false;
    };

    Answer ask(Part part);
    Answer get_shared(Part part, bool must_be_new);
    void ask_in_background(Part part);

    SlurmReader& slurm_;
    const Keep keep_ = Keep::nothing;
    const Machine machine_;
    const std::optional<std::chrono::seconds> refresh_;  ///< only if it is shared
    std::atomic<bool> must_reload_jobs_ = false;
    std::set<std::pair<uid_t, std::string>> missed_;

    std::mutex mutex_;
    std::condition_variable answered_;
    std::array<Memo, part_count> memos_;
    FileStamp last_sync_;
    WorkQueue queue_{1};
};

}  // namespace reserve::inline site
