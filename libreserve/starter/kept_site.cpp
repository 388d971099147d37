#include "starter/kept_site.hpp"

namespace reserve::starter {

void KeptSite::offer(std::unique_ptr<Site> site, bool may_keep) {
    // No notice comes of a new partition, QOS, limit or native reservation.
    constexpr std::chrono::seconds longest_kept{5};
    const auto now = site->machine().stopwatch();
    if (may_keep && site_ && now - made_at_ < longest_kept && site->policy() == site_->policy() &&
        site->controller() == site_->controller()) {
        // A boost under a PreemptMode that has just been given WITHIN could end a running job.
        if (preemption_ &&
            Preemption(*site).places_by_priority() == preemption_->places_by_priority())
            return;
    }
    room_.reset();
    reviewer_.reset();
    site_ = std::move(site);
    made_at_ = now;
}

const State& KeptSite::read_state() {
    try {
        const auto store = site_->kept_store(store::Connection::Use::read);
        const auto state_revision = store->state_revision(),
                   layout_revision = store->layout_revision();
        const bool is_new =
            state_revision != state_revision_ || layout_revision != layout_revision_;
        if (is_new && reviewer_) {
            site_->renew({Part::partitions, Part::reservations});
            reviewer_.reset();
        }
        if (!reviewer_) state_ = site_->state_for_deciding();
        state_revision_ = state_revision;
        layout_revision_ = layout_revision;
    } catch (const Error&) {
        if (!state_) throw;  // otherwise sync reports it
    }
    return state_.value();
}

QueueView KeptSite::view_of(QueueIndex& index, const StarterState& starter_state) {
    const State& state = read_state();
    const auto nodes = site_->view().nodes();
    const bool is_new = !reviewer_ || (!(room_ && room_->is_current()) &&
                                       reviewer_->snapshot().cluster_nodes() != nodes->names);
    if (is_new) {
        room_.reset();
        reviewer_.reset();
        preemption_.emplace(*site_);
        reviewer_.emplace(*site_, site_->snapshot(state, nodes->names));
    }
    queue::QueueReviewer& rules = reviewer();
    const Preemption& preemption = preemption_.value();
    rules.set_now(site_->now());
    const Time next_boundary = rules.snapshot().next_boundary(rules.now());
    if (is_new || next_boundary != filing_.next_boundary) {
        Filing filing{state_revision_, next_boundary, site_->policy(), nodes->names};
        for (const Partition& each : preemption.partitions())
            filing.tiers.emplace_back(each.name, each.priority_tier);
        if (filing != filing_) index.unfile_all();
        filing_ = std::move(filing);
    }
    index.file(rules, preemption, starter_state);
    if (!room_ || !room_->is_current()) room_.emplace(*site_, preemption, index);
    return {*site_, rules, preemption, index, *room_};
}

}  // namespace reserve::starter
