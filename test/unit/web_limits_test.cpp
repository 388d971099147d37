#include <poll.h>
#include <sys/socket.h>

#include <deque>
#include <future>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "http/connections.hpp"
#include "limits/budget.hpp"
#include "limits/workers.hpp"
#include "support/catch.hpp"

namespace reserve::web {
namespace {

constexpr std::size_t one_mebibyte = 1 << 20;
constexpr std::chrono::hours ample_time{1};
constexpr Budget::Limits small_budget{64 * one_mebibyte, ample_time};

/// Clients of a server, each on a socket that has no other use.
class Visitors {
public:
    int connect(const std::string& peer = "login") {
        const int socket = sockets_.emplace_back(::socket(AF_UNIX, SOCK_DGRAM, 0)).get();
        REQUIRE(socket >= 0);
        server.add(socket, peer, ample_time);
        return socket;
    }

    /// A socket that was shut down reads as at its end, and any other would block.
    static bool is_dropped(int socket) {
        pollfd state{socket, POLLIN};
        return poll(&state, 1, 0) == 1;
    }

    Connections server;

private:
    std::deque<Descriptor> sockets_;
};

}  // namespace

TEST_CASE("a request is stopped at its memory, even if something catches the exception") {
    Budget::run(small_budget, [] {
        for (int round = 0; round < 10; ++round) {
            Budget::charge(60 * one_mebibyte);
            Budget::refund(60 * one_mebibyte);
        }
    });
    const auto too_much = [] { Budget::charge(65 * one_mebibyte); };
    CHECK_THROWS_WITH(Budget::run(small_budget, too_much), mentions("64 MiB for a request"));
    const auto caught = [&] {
        CHECK_THROWS_AS(too_much(), std::bad_alloc);
        CHECK_THROWS_AS(Budget::lift(), std::bad_alloc);
    };
    CHECK_THROWS_WITH(Budget::run(small_budget, caught), mentions("64 MiB for a request"));
    CHECK_THROWS_WITH(Budget::run(small_budget, [] { throw failure("its own"); }), "its own");

    Budget::run(small_budget, [&] {
        const Budget::Pause shared_work;
        too_much();
    });
    Budget::run(small_budget, [&] {
        Budget::lift();
        too_much();
    });
}

TEST_CASE("a request is stopped at its CPU time") {
    const auto for_ever = [] {
        for (;;) Budget::charge(0);
    };
    CHECK_THROWS_WITH(Budget::run({one_mebibyte, std::chrono::milliseconds(5)}, for_ever),
                      mentions("of CPU for a request"));
}

TEST_CASE("requests share twice the memory of one, but a small one is never refused") {
    // Each holds its memory while the next runs, in a thread of its own.
    const std::function<void(std::deque<std::size_t>)> at_once =
        [&](std::deque<std::size_t> sizes) {
            if (sizes.empty()) return;
            Budget::run(small_budget, [&] {
                Budget::charge(sizes.front() * one_mebibyte);
                sizes.pop_front();
                std::async(std::launch::async, at_once, sizes).get();
            });
        };
    CHECK_THROWS_WITH(at_once({60, 60, 20}), mentions("128 MiB for all requests"));
    at_once({64, 64, 8});
}

TEST_CASE("a caller's requests wait for each other, and leave room for other callers") {
    Workers workers(3, 2, std::chrono::milliseconds(1));
    std::optional<Workers::Slot> first(std::in_place, workers, "dave");
    const Workers::Slot second(workers, "dave");
    CHECK_THROWS_WITH(Workers::Slot(workers, "dave"), mentions("busy"));
    const Workers::Slot third(workers, "carol");
    CHECK_THROWS_WITH(Workers::Slot(workers, "alice"), mentions("busy"));
    first.reset();
    const Workers::Slot fourth(workers, "alice");
}

TEST_CASE("a newcomer takes the place of the longest idle connection of the busiest machine") {
    Visitors visitors;
    const int elsewhere = visitors.connect("proxy"), served = visitors.connect(),
              trickling = visitors.connect(), next = visitors.connect();
    CHECK(visitors.server.begin_work(served));
    for (std::size_t open = 4; open < Connections::most_open; ++open) visitors.connect();
    visitors.server.finish_request(trickling, ample_time);
    visitors.server.received(trickling, 1);
    CHECK(!Visitors::is_dropped(trickling));

    const int newcomer = visitors.connect();
    CHECK(Visitors::is_dropped(trickling));
    CHECK(!visitors.server.begin_work(trickling));
    for (const int kept : {elsewhere, served, next, newcomer}) CHECK(!Visitors::is_dropped(kept));
}

TEST_CASE("unfinished requests and unread answers hold only so much memory") {
    Visitors visitors;
    const int small = visitors.connect(), first = visitors.connect(), second = visitors.connect(),
              third = visitors.connect();
    SECTION("requests") {
        visitors.server.received(small, 1000);
        for (const int socket : {first, second, third}) {
            CHECK(!Visitors::is_dropped(first));
            visitors.server.received(socket, Connections::most_request_bytes / 2);
        }
    }
    const std::string one(Connections::most_answer_bytes / 2 + 1, 'x'), another(one.size(), 'x');
    SECTION("answers") {
        visitors.server.send(first, one, ample_time);
        visitors.server.send(third, one, ample_time);
        CHECK(!Visitors::is_dropped(first));
        visitors.server.finish_request(third, ample_time);
        visitors.server.send(second, another, ample_time);
    }
    CHECK(Visitors::is_dropped(first));
    for (const int kept : {small, second, third}) CHECK(!Visitors::is_dropped(kept));
}

}  // namespace reserve::web
