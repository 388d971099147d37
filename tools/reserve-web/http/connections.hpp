#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace reserve::web {

/// Keeps slow and idle clients from using up a server. Where there is no room for a newcomer, the
/// client that has kept us waiting longest is dropped. Turning the newcomer away would let anyone
/// shut all others out, and so would a limit for each address, since users share a login node.
/// Connections are known by their sockets. Safe in threads.
class Connections {
public:
    using Clock = std::chrono::steady_clock;

    static constexpr std::size_t most_open = 512;
    /// Of the bodies that are over `small_bytes`; the smaller ones are bounded by their number.
    static constexpr std::size_t most_request_bytes = 32 << 20, most_answer_bytes = 128 << 20,
                                 small_bytes = 64 << 10;

    /// `peer` is the address or the user at the other end.
    void add(int socket, const std::string& peer, Clock::duration time_to_ask);
    void remove(int socket);

    /// The request's body has grown to this size.
    void received(int socket, std::size_t bytes);
    /// From now until `send`, it is not dropped. False if it has been already.
    bool begin_work(int socket);
    /// `body` must last until `finish_request`. Several connections may send the same one.
    void send(int socket, const std::string& body, Clock::duration time_to_take);
    void finish_request(int socket, Clock::duration time_to_ask);

    /// Call this often.
    void drop_overdue();

private:
    using CountByPeer = std::map<std::string, std::size_t>;

    struct Connection {
        CountByPeer::iterator peer;
        /// When it was made, plus the time of our own work. Nothing that a client sends renews it.
        Clock::time_point waited_for_since;
        Clock::time_point deadline;
        std::optional<Clock::time_point> work_began;
        std::size_t request_bytes = 0;
        const std::string* answer = nullptr;
    };

    void drop(int socket);
    void forget(int socket);
    /// False if there is none that is `eligible`.
    template <class Predicate>
    bool drop_slowest(const Predicate& eligible);
    std::size_t large_request_bytes() const;
    std::size_t large_answer_bytes() const;

    std::mutex mutex_;
    std::map<int, Connection> open_;  ///< without those that were dropped
    CountByPeer peers_;
};

}  // namespace reserve::web
