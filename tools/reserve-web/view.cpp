#include "view.hpp"

#include <fmt/format.h>

#include "budget.hpp"
#include "config/paths.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "lists/node_list.hpp"
#include "lists/reservation_list.hpp"
#include "lists/team_list.hpp"
#include "output/json.hpp"
#include "overview.hpp"
#include "rules/holders.hpp"

namespace reserve::web {
namespace {

/// A stamp that a second edit could leave unchanged is no proof, so it is not kept.
FileStamp if_settled(const FileStamp& stamp) {
    return stamp.is_settled() ? stamp : FileStamp{.size = -1};
}

bool crosses_boundary(const State& state, Time then, Time now) {
    if (now < then) return true;  // the clock has stepped back, and the state lacks what had ended
    for (const auto& entry : state.bookings) {
        for (const Booking& booking : entry.second) {
            const Window& window = booking.window;
            if (window.contains(then) != window.contains(now) || window.end <= now) return true;
        }
    }
    return false;
}

/// The same for viewers who get the same documents.
std::string sight_of(const Viewer& viewer) {
    if (!viewer.is_limited) return "";
    const Viewer::Hidden& hidden = viewer.hidden;
    return fmt::format("{}|{}|{:d}{:d}{:d}{:d}|{}", join(viewer.teams), join(viewer.leads),
                       hidden.jobs, hidden.reservations, hidden.nodes, hidden.accounts,
                       hidden.reservations ? viewer.identity.user : "");
}

}  // namespace

std::map<std::string, View::TeamNodes> View::team_nodes() const {
    std::map<std::string, TeamNodes> result;
    for (auto& [team, nodes] : nodes_by_holder(policy, known.state, time)) {
        int gpus = 0;
        for (const auto& name : nodes) {
            if (const Node* node = slurm.last ? slurm.last->nodes->find(name) : nullptr) {
                gpus += total(node->traits.gpus);
            } else if (known.inventory.contains(name)) {
                gpus += total(known.inventory.at(name).gpus);
            }
        }
        result[team] = {std::move(nodes), gpus};
    }
    return result;
}

access::SiteReservations View::site_reservations(const Site& site) const {
    if (!slurm.last) return {};
    access::SiteReservations all = slurm.last->activity.site_reservations;
    if (site.viewer().hidden.reservations)
        all.allow_for_private_data(site, known, *slurm.last->nodes);
    return all;
}

Views::Views(ClusterCache& cache, std::chrono::seconds refresh)
    : poller_(cache, refresh),
      never_asked_(libslurm::connect_to_slurm()),
      policy_(config::PolicyFollower::of_site(config::slurm_conf_path())) {
    policy_.require_good();
}

Policy Views::policy() {
    const Budget::Pause shared_work;
    const std::lock_guard lock(mutex_);
    policy_.refresh(config::policy_path(config::slurm_conf_path()));
    return policy_.policy();
}

void Views::update(const Poller::Status& status) {
    const Policy& policy = policy_.policy();
    const std::string policy_trouble = policy_.is_broken() ? policy_.trouble()->what() : "";
    const FileStamp stamp = FileStamp::of(policy.database);
    const auto log_size = FileStamp::of(policy.database + "-wal").size;
    const Time now = current_time();
    if (view_ && stamp == database_stamp_ && log_size == log_size_ && view_->slurm == status &&
        view_->policy == policy && view_->policy_trouble == policy_trouble &&
        (now == view_->time || !crosses_boundary(view_->known.state, view_->time, now))) {
        return;
    }
    const store::Store store(policy.database, store::Connection::Use::read);
    // Before the state: a change that slips between the two then counts as not yet seen.
    const ChangeId last = store.last_change();
    KnownState known{.state = store.state(), .inventory = store.seen_nodes()};
    known.state.drop_expired(now);
    view_ = std::make_shared<const View>(
        View{policy, policy_trouble, now, last, std::move(known), status});
    texts_.clear();
    database_stamp_ = if_settled(stamp);
    log_size_ = log_size;
}

std::shared_ptr<const View> Views::view(Poller::Clock::duration patience) {
    const Budget::Pause shared_work;
    const Poller::Status status = poller_.status(policy(), patience);
    const std::lock_guard lock(mutex_);
    update(status);
    return view_;
}

std::shared_ptr<const View> Views::stored() {
    const Budget::Pause shared_work;
    const std::lock_guard lock(mutex_);
    policy_.refresh(config::policy_path(config::slurm_conf_path()));
    update(view_ ? view_->slurm : Poller::Status{});
    return view_;
}

output::Json Views::make(Document document, const Viewer& viewer) const {
    const View& view = *view_;
    Site site(*never_asked_, view.policy, config::slurm_conf_path(),
              {.clock = [&] { return view.time; }});
    site.answer(viewer);
    switch (document) {
        case Document::overview: return overview(view, site);
        case Document::reservations: {
            const Poll* seen = view.present();
            return lists::ReservationList(site, view.known,
                                          seen != nullptr && !viewer.hidden.nodes
                                              ? lists::broken_among(*seen->nodes)
                                              : std::nullopt,
                                          {})
                .json();
        }
        case Document::teams: return lists::TeamList(site, view.known).json();
        case Document::nodes: break;
    }
    if (view.present() == nullptr) {
        throw Error(ErrorKind::unreachable, view.slurm.trouble,
                    "See whether it is up: scontrol ping");
    }
    return lists::NodeList(site, view.present()->nodes, view.site_reservations(site), view.known,
                           {})
        .json();
}

SharedText Views::text(Document document, const Viewer& viewer) {
    using std::chrono::seconds;
    const Budget::Pause shared_work;
    const seconds patience = document == Document::nodes      ? Poller::longest_look
                             : document == Document::overview ? seconds(1)
                                                              : seconds(0);
    const Poller::Status status = poller_.status(policy(), patience);
    const std::lock_guard lock(mutex_);
    update(status);
    constexpr std::size_t most_kept = 64, most_bytes_kept = 64 << 20;
    std::size_t bytes_kept = 0;
    for (const auto& each : texts_) bytes_kept += each.second ? each.second->size() : 0;
    if (texts_.size() > most_kept || bytes_kept > most_bytes_kept) texts_.clear();
    SharedText& text = texts_[{document, sight_of(viewer)}];
    if (!text) text = json_text(make(document, viewer), document != Document::overview);
    return text;
}

}  // namespace reserve::web
