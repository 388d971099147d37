#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <string>

namespace reserve::web {

/// Lets only so many requests work at once, and fewer of one caller. The rest wait, in the order in
/// which they came. Safe in threads.
class Workers {
    struct Request {
        std::string caller;
        bool works = false;
    };

public:
    /// A waiting request holds a connection that cannot be dropped, so their number is limited.
    /// Past this many, a request may wait only if its caller has no other.
    static constexpr std::size_t most_waiting = 128;

    Workers(int in_all, int for_a_caller,
            std::chrono::milliseconds longest_wait = std::chrono::seconds(20))
        : in_all_(in_all), for_a_caller_(for_a_caller), longest_wait_(longest_wait) {}

    /// One request's slot among the workers. Making it waits, and throws 503 if that is in vain.
    class Slot {
    public:
        Slot(Workers& workers, const std::string& caller);
        Slot(const Slot&) = delete;
        ~Slot();

    private:
        Workers& workers_;
        std::list<Request>::iterator request_;
    };

private:
    void let_next_work();

    const int in_all_, for_a_caller_;
    const std::chrono::milliseconds longest_wait_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::list<Request> requests_;
    int working_ = 0;
};

}  // namespace reserve::web
