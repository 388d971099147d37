#pragma once

#include <any>

#include "base/error.hpp"
#include "base/file_stamp.hpp"
#include "base/work_queue.hpp"
#include "cluster/cluster.hpp"

namespace reserve::web {

/// slurmctld's answers for all callers. The clock is cut into periods, and each question is put at
/// most once in a period, and only if someone asks. Safe in threads; it must live as long as the
/// process.
class SharedAnswers {
public:
    explicit SharedAnswers(std::chrono::seconds refresh);

    /// A Cluster for one request, which can only be read. What is about one job or one user's
    /// limits goes straight to slurmctld, so that a job is found as soon as it is submitted.
    std::unique_ptr<Cluster> cluster(const std::string& database);

private:
    class Reader;
    using Clock = std::chrono::steady_clock;

    enum class Pace {
        present,  ///< nodes and jobs: an old answer would be a wrong one
        slow,     ///< settings and accounts: the last answer serves while slurmctld gives none
    };
    struct Question {
        std::string name;
        Pace pace;
        std::function<std::any(Cluster&)> put;
        FileStamp after;  ///< of the last sync, if an answer from before it will not do
    };
    struct Memo {
        std::any last;
        std::optional<Error> trouble;  ///< of the last try
        Clock::time_point asked, good_until;
        FileStamp after;
        bool is_pending = false;
    };

    std::any answer(const Question& question);
    void fetch(const Question& question, Memo& memo);

    const std::chrono::seconds refresh_;
    const std::unique_ptr<Cluster> slurm_;  ///< only the queue's one thread uses it
    WorkQueue queue_{1};
    std::mutex mutex_;
    std::condition_variable answered_;
    std::map<std::string, Memo> memos_;
};

}  // namespace reserve::web
