#include "ops/steward/steward.hpp"

namespace reserve {

bool Steward::read_if_outdated(Site& site, Time now) {
    const auto store = site.kept_store(Connection::Use::read);
    const auto revision = store->state_revision();
    if (state_ && revision == revision_ && now < state_due_ && site.policy() == policy_)
        return false;
    State state = store->state();
    state.drop_expired(now);
    logbook_ = store->logbook();
    state_ = std::make_shared<const State>(std::move(state));
    revision_ = revision;
    policy_ = site.policy();
    return true;
}

void Steward::save(StewardsRound& round, Events& saved) {
    if (round.events.empty() && round.logbook == logbook_) return;
    round.site.kept_store(Connection::Use::write)->save_logbook(round.logbook, round.events);
    logbook_ = round.logbook;
    std::ranges::move(std::exchange(round.events, {}), std::back_inserter(saved));
}

Events Steward::look(Site& site) try {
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
    StewardsRound round{site, state_, now, logbook_};
    if (state_is_new) {
        announce_holdings(round);
        announce_endings(round);
        state_due_ = round.due;
    }
    const auto nodes = site.recent().nodes();
    follow_outages(round, *nodes);
    save(round, saved);
    // What it writes is announced at the next look.
    if (mend_stand_ins(round, *nodes)) round.look_again_at(now);
    save(round, saved);
    due_ = std::min(round.due, state_due_);
    return saved;
} catch (const Error&) {
    state_.reset();  // the next look starts afresh from the logbook
    throw;
}

}  // namespace reserve
