// Calls the plugin from many threads, as newer releases of Slurm do, while the database and the
// policy file change under it. It is meant for ThreadSanitizer.
#include <fmt/format.h>
#include <sys/wait.h>

#include <atomic>
#include <set>
#include <thread>

#include "model/booking_edits.hpp"

#include <unistd.h>

#include <algorithm>
#include "job_submit/hooks.hpp"
#include "job_submit/job_message.hpp"
#include "store/database_files.hpp"
#include "store/store.hpp"
#include "support/scratch.hpp"

namespace {

using namespace reserve;
using namespace reserve::job_submit;

constexpr uid_t nobody = 65534;

void hand_node_to_vision(const std::string& database, const std::string& node) {
    const auto move = [&](State& state, Time now) {
        release(state, "vision", state.booked_nodes(), now);
        book(state, {"vision", NodeSet({node})}, now);
    };
    store::Store(database, store::Connection::Use::write).commit({}, move, current_time);
}

void free_strings(job_desc_msg_t& job) {
    job_submit::replace_string(job.exc_nodes, nullptr);
    for (std::uint32_t i = 0; i < job.spank_job_env_size; ++i) std::free(job.spank_job_env[i]);
    std::free(job.spank_job_env);
}

/// The lists that an outsider's job got, at its submit and at an edit.
Names submit_and_edit() {
    job_desc_msg_t job{}, update{};
    job.user_id = nobody;
    job.shared = update.shared = NO_VAL16;
    on_submit(job, nullptr);
    job_submit::replace_string(update.exc_nodes, "");
    job_submit::on_modify(update, &job, nobody, nullptr);
    Names lists{std::string(or_empty(job.exc_nodes)), std::string(or_empty(update.exc_nodes))};
    free_strings(job);
    free_strings(update);
    return lists;
}

}  // namespace

int main() try {
    constexpr int thread_count = 8, changes = 100;
    const Scratch scratch;
    const std::string database = scratch.path("db/reserve.db");
    const auto write_policy = [&](int round) {
        const auto text =
            fmt::format("database: {}\nauto_features: {}\n", database, round % 2 == 0);
        std::filesystem::rename(scratch.write("draft", text), scratch.path("reserve.yaml"));
    };
    write_policy(0);
    setenv("RESERVE_CONF", scratch.path("reserve.yaml").c_str(), 1);
    store::create_database(database, {geteuid(), getegid()});
    hand_node_to_vision(database, "n1");
    submit_and_edit();

    std::atomic<bool> writing = true;
    std::mutex mutex;
    std::set<std::string> seen;
    std::vector<std::thread> threads(thread_count);
    for (auto& thread : threads) {
        thread = std::thread([&] {
            std::set<std::string> own;
            while (writing) std::ranges::move(submit_and_edit(), std::inserter(own, own.end()));
            const std::lock_guard lock(mutex);
            seen.merge(own);
        });
    }
    for (int round = 1; round <= changes; ++round) {
        hand_node_to_vision(database, round % 2 == 0 ? "n1" : "n2");
        write_policy(round);
        submit_and_edit();
    }
    writing = false;
    for (auto& thread : threads) thread.join();

    const bool right = seen == std::set<std::string>{",,n1", ",,n2", "n1", "n2"};
    fmt::print("the plugin in {} threads gave the lists {}: {} passed, {} failed\n", thread_count,
               join({seen.begin(), seen.end()}, " "), right ? 1 : 0, right ? 0 : 1);
    return right ? 0 : 1;
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
