#include "watcher/notifier.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/pace.hpp"
#include "history/events.hpp"

namespace reserve::watcher {
namespace {

constexpr std::int64_t most_running = 8;
/// Bytes of each run. More would fill the disk, or make journald drop the watcher's own lines.
constexpr std::size_t most_logged = 8192;
/// Events go one at a time, and so in order, unless a command takes longer.
constexpr Time waited_for = 2;

void postpone(store::Store& store, Delivery delivery, const std::string& cause, Time now,
              Names& failures) {
    constexpr Time shortest_rest = 5;
    const Time rest = doubled(shortest_rest, delivery.failures++, Delivery::longest_backoff);
    delivery.due = now + rest;
    delivery.last_failure = cause;
    store.postpone_delivery(delivery);
    failures.push_back(fmt::format("the notify command failed on event {} ({}); trying again in {}",
                                   delivery.event, cause, count_of(rest, "second")));
}

}  // namespace

void Notifier::collect(store::Store& store, Time timeout, Time now, Names& failures) {
    for (auto run = running_.begin(); run != running_.end();) {
        // What it has left running in the background may be what delivers the event.
        if (!run->process->has_ended() && now - run->started <= timeout) {
            ++run;
            continue;
        }
        const std::string outcome =
            run->process->outcome().value_or("killed after " + count_of(timeout, "second"));
        const Delivery delivery = run->delivery;
        run = running_.erase(run);
        if (outcome.empty()) {
            store.finish_delivery(delivery.event);
        } else {
            postpone(store, delivery, outcome, now, failures);
        }
    }
}

void Notifier::start_next(store::Store& store, const Names& command, Time now, Names& failures) {
    if (std::ssize(running_) == most_running ||
        (!running_.empty() && now - running_.back().started < waited_for))
        return;
    for (const Delivery& delivery : store.deliveries(now, most_running)) {
        const auto is_for_it = [&](const Run& run) { return run.delivery.event == delivery.event; };
        if (std::ranges::any_of(running_, is_for_it)) continue;
        const Events events = store.events({.after = delivery.event - 1, .first = 1});
        if (events.empty() || events.front().id != delivery.event) {
            store.finish_delivery(delivery.event);  // it is too old to be kept
            continue;
        }
        try {
            running_.push_back(
                {delivery, now,
                 std::make_unique<ChildProcess>(command, history::event_line(events.front()),
                                                STDERR_FILENO, most_logged)});
        } catch (const Error& error) {
            postpone(store, delivery, error.what(), now, failures);
        }
        return;
    }
}

Names Notifier::work(const Policy& policy, const Machine& machine) {
    constexpr int patience_ms = 1000;
    const bool is_wanted = !policy.notify.command.empty();
    if (!is_wanted) stop();
    if (!is_wanted && has_stopped_deliveries_) return {};
    store::Store store(policy.database, store::Connection::Use::write, patience_ms);
    if (!is_wanted) store.stop_deliveries();
    has_stopped_deliveries_ = !is_wanted;
    if (!is_wanted) return {};

    Names failures;
    const Time now = machine.clock();
    collect(store, policy.notify.timeout, now, failures);
    store.queue_deliveries();
    start_next(store, policy.notify.command, now, failures);
    return failures;
}

}  // namespace reserve::watcher
