#include "http/connections.hpp"

#include <sys/socket.h>

#include <set>
#include <utility>

namespace reserve::web {

void Connections::forget(int socket) {
    const auto found = open_.find(socket);
    if (found == open_.end()) return;
    if (--found->second.peer->second == 0) peers_.erase(found->second.peer);
    open_.erase(found);
}

/// Only shuts the socket down. The connection's own thread then sees the end of input, and closes
/// it.
void Connections::drop(int socket) {
    shutdown(socket, SHUT_RDWR);
    forget(socket);
}

/// Drops the connection that has kept us waiting longest, among those of the peer that has the
/// most. So a flood from one machine costs other machines nothing.
template <class Predicate>
bool Connections::drop_slowest(const Predicate& eligible) {
    const auto rank = [](const Connection& each) {
        return std::pair(each.peer->second, -each.waited_for_since.time_since_epoch());
    };
    const decltype(open_)::value_type* slowest = nullptr;
    for (const auto& each : open_) {
        if (each.second.work_began || !eligible(each.second)) continue;
        if (slowest == nullptr || rank(each.second) > rank(slowest->second)) slowest = &each;
    }
    if (slowest != nullptr) drop(slowest->first);
    return slowest != nullptr;
}

std::size_t Connections::large_request_bytes() const {
    std::size_t sum = 0;
    for (const auto& each : open_) sum += each.second.request_bytes;
    return sum;
}

std::size_t Connections::large_answer_bytes() const {
    std::set<const std::string*> counted{nullptr};
    std::size_t sum = 0;
    for (const auto& each : open_) {
        if (counted.insert(each.second.answer).second) sum += each.second.answer->size();
    }
    return sum;
}

void Connections::add(int socket, const std::string& peer, Clock::duration time_to_ask) {
    const std::lock_guard lock(mutex_);
    const auto now = Clock::now();
    const auto counted = peers_.try_emplace(peer).first;
    ++counted->second;
    open_[socket] = {counted, now, now + time_to_ask};
    if (open_.size() > most_open) drop_slowest([](const Connection&) { return true; });
}

void Connections::remove(int socket) {
    const std::lock_guard lock(mutex_);
    forget(socket);
}

void Connections::received(int socket, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes <= small_bytes || !open_.contains(socket)) return;
    open_.at(socket).request_bytes = bytes;
    const auto has_large_request = [](const Connection& each) { return each.request_bytes > 0; };
    while (large_request_bytes() > most_request_bytes && drop_slowest(has_large_request)) {
    }
}

bool Connections::begin_work(int socket) {
    const std::lock_guard lock(mutex_);
    if (!open_.contains(socket)) return false;
    open_.at(socket).work_began = Clock::now();
    return true;
}

void Connections::send(int socket, const std::string& body, Clock::duration time_to_take) {
    const std::lock_guard lock(mutex_);
    if (!open_.contains(socket)) return;
    Connection& connection = open_.at(socket);
    const auto now = Clock::now();
    connection.waited_for_since += now - connection.work_began.value_or(now);
    connection.work_began.reset();
    connection.deadline = now + time_to_take;
    connection.request_bytes = 0;
    if (body.size() <= small_bytes) return;
    connection.answer = &body;
    const auto has_other_answer = [&](const Connection& each) {
        return each.answer != nullptr && each.answer != &body;
    };
    while (large_answer_bytes() > most_answer_bytes && drop_slowest(has_other_answer)) {
    }
}

void Connections::finish_request(int socket, Clock::duration time_to_ask) {
    const std::lock_guard lock(mutex_);
    if (!open_.contains(socket)) return;
    Connection& connection = open_.at(socket);
    connection = {connection.peer, connection.waited_for_since, Clock::now() + time_to_ask};
}

void Connections::drop_overdue() {
    const std::lock_guard lock(mutex_);
    const auto now = Clock::now();
    for (auto next = open_.begin(); next != open_.end();) {
        const auto& [socket, connection] = *next++;
        if (!connection.work_began && connection.deadline < now) drop(socket);
    }
}

}  // namespace reserve::web
