#include "monitor/monitor.hpp"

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

void Monitor::save(MonitorRound& round, Events& saved) {
    if (round.events.empty() && round.monitor_state == monitor_state_) return;
    round.site.kept_store(store::Connection::Use::write)
        ->save_monitor_state(round.monitor_state, round.events);
    monitor_state_ = round.monitor_state;
    std::ranges::move(std::exchange(round.events, {}), std::back_inserter(saved));
}

Events Monitor::look(Site& site) try {
    constexpr Time between_tries = 5;
    const Time now = site.now();
    due_ = now + between_tries;
    if (site.policy().mode != Mode::enforce) duty_.give_up();
    if (site.policy().mode != Mode::enforce || !duty_.take(site.policy().database)) {
        state_.reset();
        return {};
    }
    Events saved;
    const bool state_is_new = read_if_outdated(site, now);
    MonitorRound round{site, state_, now, monitor_state_};
    if (state_is_new) {
        announce_holdings(round);
        announce_endings(round);
        state_due_ = round.due;
    }
    const auto nodes = site.recent().nodes();
    follow_outages(round, *nodes);
    save(round, saved);
    // What it writes is announced at the next look.
    if (replace_down_nodes(round, *nodes)) round.look_again_at(now);
    save(round, saved);
    due_ = std::min(round.due, state_due_);
    return saved;
} catch (const Error&) {
    state_.reset();  // the next look starts afresh from the monitor state
    throw;
}

}  // namespace reserve::monitor
