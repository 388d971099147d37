#include "limits/workers.hpp"

#include <algorithm>

#include "http/message.hpp"

namespace reserve::web {

void Workers::let_next_work() {
    for (Request& request : requests_) {
        if (working_ == in_all_) return;
        const auto works_for_caller = [&](const Request& other) {
            return other.works && other.caller == request.caller;
        };
        if (request.works || std::ranges::count_if(requests_, works_for_caller) == for_a_caller_)
            continue;
        request.works = true;
        ++working_;
        changed_.notify_all();
    }
}

Workers::Slot::Slot(Workers& workers, const std::string& caller) : workers_(workers) {
    std::unique_lock lock(workers.mutex_);
    auto& requests = workers.requests_;
    if (requests.size() - workers.working_ < most_waiting ||
        std::ranges::find(requests, caller, &Request::caller) == requests.end()) {
        request_ = requests.insert(requests.end(), {caller});
        workers.let_next_work();
        if (workers.changed_.wait_for(lock, workers.longest_wait_, [&] { return request_->works; }))
            return;
        requests.erase(request_);
    }
    throw HttpError(503, "reserve-web is busy with earlier requests", "Try again.");
}

Workers::Slot::~Slot() {
    const std::lock_guard lock(workers_.mutex_);
    workers_.requests_.erase(request_);
    --workers_.working_;
    workers_.let_next_work();
}

}  // namespace reserve::web
