#include "job_submit/notices.hpp"

#include <condition_variable>
#include <cstdarg>
#include <mutex>

#include "base/text.hpp"
#include "base/work_queue.hpp"
#include "job_submit/async_check.hpp"
#include "job_submit/slurmctld.hpp"
#include "steering/job_notices.hpp"

namespace reserve::job_submit {
namespace {

using steering::JobNotices;

class Outbox {
public:
    void send_to(const std::string& database) {
        const std::lock_guard lock(mutex_);
        if (database_.empty()) thread_.add({}, [this] { keep_sending(); });
        database_ = database;
    }

    void add(JobNotices notices) {
        const std::lock_guard lock(mutex_);
        if (waiting_.empty()) added_.notify_one();
        waiting_.add(std::move(notices));
        if (waiting_.size() > steering::NoticeSender::most_notices) waiting_ = {.has_gap = true};
    }

private:
    [[noreturn]] void keep_sending() {
        using namespace std::chrono_literals;
        for (steering::NoticeSender sender;;) {
            std::unique_lock lock(mutex_);
            added_.wait_for(lock, steering::notice_interval, [&] { return !waiting_.empty(); });
            JobNotices notices = std::exchange(waiting_, {});
            const std::string database = database_;
            lock.unlock();
            // A backup that has handed control back must not pass for a quiet controller.
            const bool is_done = !is_in_control() || sender.send(database, notices);
            if (!is_done) add(std::move(notices));
            // So that a burst of submits wakes this thread once, and not for each.
            std::this_thread::sleep_for(is_done ? 5ms : 50ms);
        }
    }

    std::mutex mutex_;
    std::condition_variable added_;
    JobNotices waiting_;
    std::string database_;
    WorkQueue thread_{1};
};

Outbox& outbox() {
    static auto& outbox = *new Outbox;  // never destroyed: its thread runs while slurmctld exits
    return outbox;
}

// NOLINTNEXTLINE(cert-dcl50-cpp): Slurm's function takes a va_list
std::string formatted_by_slurm(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    void* text = vxstrfmt(format, arguments);
    va_end(arguments);
    const std::unique_ptr<void*, void (*)(void**)> to_free(&text, slurm_xfree);
    return text != nullptr ? static_cast<const char*>(text) : "";
}

/// The job's name in slurmctld's log is the one way to its id that works in every state, on every
/// release, and with no file to read. It is JobId=12, JobId=12_*, JobId=12_3(15) or JobId=12+1(13).
/// Returns the first id, which is the array's or the heterogeneous job's, and the record's own.
std::pair<JobId, JobId> ids_of(void* record) {
    const Names parts = split(formatted_by_slurm("%pJ", record), "=_+*() ");
    const auto id_at = [&](std::size_t i) {
        return static_cast<JobId>(i < parts.size() ? parse_count(parts[i]).value_or(0) : 0);
    };
    return {id_at(1), id_at(parts.size() == 4 ? 3 : 1)};
}

}  // namespace

void send_notices_for(const std::string& database) {
    outbox().send_to(database);
}

void notice_submit(uid_t user) {
    outbox().add({.submitters = {user}});
}

void notice_edit(void* record) {
    const auto [whole, own] = ids_of(record);
    outbox().add({.edited = {whole, own}});
}

void notice_start_or_end(void* record) {
    const auto [whole, own] = ids_of(record);
    outbox().add({.started_or_ended = {whole, own}});
}

std::uint32_t id_of_record(void* record) {
    return ids_of(record).second;
}

}  // namespace reserve::job_submit
