// What several processes, or two controllers, do to the same files at once.
#include <fcntl.h>

#include <atomic>
#include <future>

#include "base/background_task.hpp"
#include "check/check.hpp"
#include "unit/world_support.hpp"

namespace reserve::sim {

TEST_CASE("a watcher's lock is one that fcntl sees, and asking after it disturbs nobody") {
    const Scratch scratch;
    const std::string database = scratch.write("db", "");
    LockFile first(database, "-lock"), second(database, "-lock");
    CHECK_FALSE(LockFile::is_taken(database, "-lock"));
    REQUIRE(first.try_lock(LockFile::Kind::exclusive));
    CHECK(LockFile::is_taken(database, "-lock"));
    CHECK_FALSE(second.try_lock(LockFile::Kind::shared));
    const Descriptor other(open((database + "-lock").c_str(), O_RDWR | O_CLOEXEC));
    CHECK(lockf(other.get(), F_TLOCK, 0) == -1);
}

TEST_CASE("check knows the mounts whose locks are local") {
    const Scratch scratch;
    const std::string beegfs = "rw,cfgFile=" + scratch.path("");
    scratch.write("off.conf", "# tuneUseGlobalFileLocks = true\ntuneUseGlobalFileLocks = false\n");
    scratch.write("on.conf", "tuneUseGlobalFileLocks        = true\n");
    const auto cause = [](const std::string& type, const std::string& options) {
        const auto found = check::cause_of_local_locks(type, split(options));
        return found ? found->first : "none";
    };
    CHECK_THAT(cause("nfs", "rw,vers=3,nolock,local_lock=all"), mentions("nolock"));
    CHECK_THAT(cause("nfs4", "rw,local_lock=posix"), mentions("local_lock=posix"));
    CHECK_THAT(cause("lustre", "rw,localflock"), mentions("localflock"));
    CHECK_THAT(cause("beegfs", beegfs + "off.conf"), mentions("tuneUseGlobalFileLocks"));
    CHECK(cause("beegfs", beegfs + "on.conf") == "none");
    CHECK(cause("nfs4", "rw,local_lock=none") == "none");
    CHECK(cause("nfs", "rw,local_lock=flock") == "none");
    CHECK(cause("lustre", "rw,flock") == "none");
    CHECK(cause("gpfs", "rw") == "none");
}

TEST_CASE("a task that hangs is waited for once, and is run afresh when it is back") {
    static std::promise<void> release;
    static std::atomic<int> runs = 0;
    static const std::shared_future<void> released = release.get_future();
    static auto& task =
        *new BackgroundTask([] { released.wait(), ++runs; }, std::chrono::milliseconds(20));
    CHECK(task.run() == BackgroundTask::Result::overdue);
    CHECK(task.run() == BackgroundTask::Result::overdue);
    CHECK(runs == 0);
    release.set_value();
    for (int tries = 0; tries < 3000 && task.run() != BackgroundTask::Result::done; ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    CHECK(runs >= 2);
}

TEST_CASE("a task that computes is waited for, however long it takes") {
    const auto compute = [] {
        const std::clock_t first = std::clock();
        while (std::clock() - first < CLOCKS_PER_SEC / 2) {
        }
    };
    static auto& task = *new BackgroundTask(compute, std::chrono::milliseconds(250));
    CHECK(task.run() == BackgroundTask::Result::done);
}

TEST_CASE("a sync between a write's early exclude and its commit leaves the exclude") {
    World world;
    world.write(reserving("vision", "n[1-2]"));
    const JobId first = world.submit({"alice"}), second = world.submit({"bob"});
    bool has_synced = false;
    world.meanwhile = [&] {
        if (open_to(world, first) != "n1" || std::exchange(has_synced, true)) return;
        REQUIRE(world.store().last_change() == 1);
        CHECK_FALSE(world.sync().changed());
        CHECK(open_to(world, first) == "n1");
    };
    world.write(reserving("speech", "n2", "vision"));
    CHECK(has_synced);
    CHECK(open_to(world, second) == "n1");
}

TEST_CASE("a database that restore replaces is kept with the changes in its log") {
    World world;
    const Scratch scratch;
    World other;
    other.write(reserving("speech", "n2"));
    store::back_up_database(other.database(), scratch.path("other.db"));
    const store::Connection writer(world.database(), store::Connection::Use::write);
    writer.execute("INSERT INTO history VALUES (NULL, 1, 'root', '', 'only in the log', '')");

    const std::string kept =
        store::replace_database(world.database(), scratch.path("other.db"), {geteuid(), getegid()});
    CHECK(store::Store(kept, store::Connection::Use::read).history().at(0).command ==
          "only in the log");
}

}  // namespace reserve::sim
