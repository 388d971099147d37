#include "config/async_user_cache.hpp"

#include <atomic>
#include <thread>

#include "base/error.hpp"
#include "support/catch.hpp"

namespace reserve {
namespace {

/// A directory that hangs on every user from 2000 up, until it is told to go on.
struct HangingDirectory {
    std::promise<void> go_on;
    std::shared_future<void> gone_on = go_on.get_future();
    std::atomic<int> lookups = 0;
    config::AsyncUserCache users{
        config::Directory{.by_uid =
                              [this](uid_t uid) {
                                  ++lookups;
                                  if (uid >= 2000) gone_on.wait();
                                  return config::UnixUser{"user" + std::to_string(uid), uid};
                              },
                          .groups_of = [](const config::UnixUser&) { return Names{"vision"}; }}};

    std::optional<ErrorKind> error_for(uid_t uid) try {
        users.get(uid, true);
        return std::nullopt;
    } catch (const Error& error) {
        return error.kind();
    }
};

}  // namespace

TEST_CASE("a directory that hangs holds up no caller, and costs only a few threads") {
    static auto& directory = *new HangingDirectory;
    while (directory.error_for(1000)) std::this_thread::yield();
    const int before = directory.lookups;
    // A wait for each of these would take the test ten minutes.
    for (uid_t uid = 2000; uid < 3200; ++uid)
        REQUIRE(directory.error_for(uid) == ErrorKind::unreachable);
    CHECK(directory.lookups - before <= 8);
    CHECK(directory.users.get(1000, true).groups == Names{"vision"});

    directory.go_on.set_value();
    while (directory.error_for(3199)) std::this_thread::yield();
    CHECK(directory.users.get(3199, true).name == "user3199");
}

}  // namespace reserve
