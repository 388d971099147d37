#include "monitor/monitor.hpp"

#include "write/write.hpp"

namespace reserve::monitor {

bool Monitor::read_if_outdated(Site& site, Time now) {
    const auto store = site.kept_store(store::Connection::Use::read);
    const auto revision = store->state_revision();
    if (state_ && revision == revision_ && now < state_due_ && site.policy() == policy_)
        return false;
    State state = store->state();
    state.drop_expired(now);
    monitor_state_ = store->monitor_state();
    state_ = std::make_shared<const State>(std::move(state));
    revision_ = revision;
    policy_ = site.policy();
    return true;
}

void Monitor::save(Site& site, MonitorPlan& plan, Events& saved) {
    if (plan.events.empty() && plan.monitor_state == monitor_state_) return;
    site.kept_store(store::Connection::Use::write)
        ->save_monitor_state(plan.monitor_state, plan.events);
    monitor_state_ = plan.monitor_state;
    std::ranges::move(std::exchange(plan.events, {}), std::back_inserter(saved));
}

Events Monitor::look(Site& site) try {
    constexpr Time between_tries = 5;
    const Time now = site.now();
    due_ = now + between_tries;
    if (site.policy().mode != Mode::enforce) {
        state_.reset();
        return {};
    }
    Events saved;
    const bool state_is_new = read_if_outdated(site, now);
    MonitorPlan plan{site, state_, now, monitor_state_};
    if (state_is_new) {
        announce_holdings(plan);
        announce_endings(plan);
        state_due_ = plan.due;
    }
    const auto nodes = site.view().nodes();
    follow_outages(plan, *nodes);
    clear_arrivals(site, plan);
    save(site, plan, saved);

    // Planned apart, so that trouble in finding a stand-in holds up no requeue and no event.
    if (const auto edit = plan_stand_ins(plan, *nodes);
        !edit.going.empty() || !edit.coming.empty()) {
        write::write(
            site, {edit}, write::watcher_as_actor(site),
            {.command = edit.coming.empty() ? "send stand-ins back" : "bring stand-ins in"});
        plan.look_again_at(now);  // to announce it
    }
    save(site, plan, saved);
    due_ = std::min(plan.due, state_due_);
    return saved;
} catch (const Error&) {
    state_.reset();  // the next look starts afresh from the monitor state
    throw;
}

}  // namespace reserve::monitor
