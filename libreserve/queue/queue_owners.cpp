#include "queue/queue_owners.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/error.hpp"
#include "base/file_stamp.hpp"
#include "base/lock_file.hpp"

namespace reserve::queue {
namespace {

constexpr const char* queue_owners_suffix = "-owners";

}  // namespace

std::optional<QueueOwners> QueueOwners::of(const Jobs& jobs, ChangeId change) {
    if (jobs.size() < long_queue) return std::nullopt;
    QueueOwners queue_owners{change};
    for (const Job& job : jobs) {
        queue_owners.last_job = std::max(queue_owners.last_job, job.id);
        queue_owners.users.insert(job.uid);
    }
    return queue_owners;
}

/// The file has the change, the last job, the users, and "end" to show that it is whole.
std::optional<QueueOwners> QueueOwners::read(const std::string& database) try {
    if (FileStamp::of(database + queue_owners_suffix).inode == 0) return std::nullopt;
    LockFile file(database, queue_owners_suffix);
    if (!file.try_lock(LockFile::Kind::shared)) return std::nullopt;
    std::ifstream text(database + queue_owners_suffix);
    QueueOwners queue_owners;
    text >> queue_owners.change >> queue_owners.last_job;
    for (std::string word; text >> word;) {
        if (word == "end") return queue_owners;
        const auto uid = parse_count(word);
        if (!uid) break;
        queue_owners.users.insert(static_cast<uid_t>(*uid));
    }
    return std::nullopt;
} catch (const Error&) {
    return std::nullopt;
}

void save_queue_owners(const std::string& database,
                       const std::optional<QueueOwners>& queue_owners) try {
    if (!queue_owners) {
        unlink((database + queue_owners_suffix).c_str());
        return;
    }
    std::string text = fmt::format("{} {}\n", queue_owners->change, queue_owners->last_job);
    for (const uid_t uid : queue_owners->users) text += fmt::format("{}\n", uid);
    LockFile file(database, queue_owners_suffix);
    if (file.try_lock(LockFile::Kind::exclusive)) file.replace_text(text + "end\n");
} catch (const Error&) {
    return;
}

}  // namespace reserve::queue
