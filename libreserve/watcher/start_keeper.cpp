#include "watcher/start_keeper.hpp"

#include <algorithm>

#include "base/assert.hpp"
#include "base/pace.hpp"

namespace reserve::watcher {
namespace {

using namespace std::chrono_literals;

/// From the start of one second's look to the next. Where it may only watch for teams that are kept
/// waiting, it is in no hurry.
constexpr Pace starting_pace{3, 1s, 1h}, watching_pace{20, 5s, 1h};
/// From the start of any look to that of one for a notice.
constexpr Pace notice_pace{10, 5ms, 1h};

}  // namespace

bool StartKeeper::adjust_to(std::unique_ptr<Site>& site) {
    RESERVE_ASSERT(leadership_.is_held());
    if (is_running() == starter::Starter::is_wanted(*site)) return false;
    due_ = {};
    if (is_running()) {
        stop(*site);
        return true;
    }
    try {
        if (leadership_.try_to_announce_starter()) starter_.emplace(std::move(site));
    } catch (const Error&) {
        leadership_.withdraw_starter();
        throw;
    }
    return true;
}

void StartKeeper::stop(Site& site) {
    if (!starter_) return;
    has_looked_ = false;
    leadership_.withdraw_starter();
    try {
        starter_->stop(site);
    } catch (...) {
        starter_.reset();
        throw;
    }
    starter_.reset();
}

Events StartKeeper::look(std::unique_ptr<Site> site) {
    const Duration began = machine_.stopwatch();
    if (!starter_) {
        due_ = began + watching_pace.least;
        Events events = record(*site, watch_.look(*site));
        due_ = began + watching_pace.after(machine_.stopwatch() - began);
        return events;
    }
    if (site) starter_->offer(std::move(site));
    due_ = began + starting_pace.after(std::ranges::min(last_looks_));
    Events events = look_again(*starter_);
    due_ = began + starting_pace.after(std::ranges::min(last_looks_));
    return events;
}

Events StartKeeper::look_again(starter::Starter& starter) {
    const CostMeter meter(machine_);
    has_looked_ = false;
    const auto kept = starter.look(watch_);
    has_looked_ = true;
    // Now and then a look loads the whole queue, so one costly look proves nothing.
    last_looks_ = {meter.cost(), last_looks_[0], last_looks_[1]};
    rests_until_ = meter.began() + notice_pace.after(std::ranges::min(last_looks_));
    return record(starter.kept_site().site(), kept);
}

Events StartKeeper::follow_notices(Duration most) {
    const Duration now = machine_.stopwatch();
    starter::Starter* starter = notified_starter();
    if (starter == nullptr || now < rests_until_) {
        machine_.pause(starter == nullptr ? most : std::min(most, rests_until_ - now));
        return {};
    }
    if (starter->follower().has_news(now)) return look_again(*starter);
    starter->follower().wait(machine_, most);
    return {};
}

starter::Starter* StartKeeper::notified_starter() {
    return starter_ && has_looked_ && starter_->follower().is_notified() ? &*starter_ : nullptr;
}

void StartKeeper::forget_times(Time now) {
    if (starter_) starter_->forget_times(now);
    std::erase_if(told_at_, [&](const auto& entry) { return entry.second > now; });
    watch_ = {};
}

Events StartKeeper::record(const Site& site, const std::vector<starter::KeptWaiting>& kept) {
    constexpr Time between_events = 600;
    constexpr int patience_ms = 1000;
    Events events;
    for (const starter::KeptWaiting& each : kept) {
        const auto told = told_at_.find({each.team, each.kind});
        if (told != told_at_.end() && site.now() - told->second < between_events) continue;
        told_at_[{each.team, each.kind}] = site.now();
        Event& event = events.emplace_back(Event{.time = site.now(),
                                                 .kind = each.kind,
                                                 .team = each.team,
                                                 .nodes = each.nodes,
                                                 .text = each.text()});
        store::Store store(site.policy().database, store::Connection::Use::write, patience_ms);
        const State state = store.state();
        for (const auto& node : each.nodes) {
            if (const Booking* held = state.booking_at(node, event.time))
                event.reservation = held->reservation;
        }
        store.add_event(event);
    }
    return events;
}

}  // namespace reserve::watcher
