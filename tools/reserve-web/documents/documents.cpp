#include "documents/documents.hpp"

#include <fmt/format.h>

#include "config/paths.hpp"
#include "documents/metrics.hpp"
#include "documents/team_colours.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "limits/budget.hpp"
#include "lists/node_list.hpp"
#include "lists/reservation_list.hpp"
#include "lists/team_list.hpp"
#include "output/json.hpp"
#include "write/revision.hpp"

namespace reserve::web {
namespace {

/// A file's time has a coarse grain, so a write just after the last may leave its stamp the same.
/// Such a fresh stamp is replaced by one that matches nothing, and the database is read again next
/// time.
FileStamp if_settled(const FileStamp& stamp) {
    return stamp.is_settled() ? stamp : FileStamp{.size = -1};
}

/// Whether any booking has begun or ended between the two times.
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

/// Equal for viewers who get the same documents.
std::string cache_key(const Viewer& viewer) {
    if (!viewer.is_limited) return join(viewer.leads) + (viewer.accounts_error ? "?" : "");
    const Viewer::Hidden& hidden = viewer.hidden;
    return fmt::format("{}|{}|{:d}{:d}{:d}{:d}{:d}|{}", join(viewer.teams), join(viewer.leads),
                       hidden.jobs, hidden.reservations, hidden.nodes, hidden.accounts,
                       viewer.accounts_error.has_value(),
                       hidden.reservations ? viewer.identity.user : "");
}

/// A site that asks Slurm nothing, and whose clock stands at the time of `shared`.
std::unique_ptr<Site> site_for(const Viewer& viewer, const SharedState& shared,
                               Cluster& never_asked) {
    auto site = std::make_unique<Site>(never_asked, shared.policy, config::slurm_conf_path(),
                                       Machine{.clock = [time = shared.time] { return time; }});
    site->answer(viewer);
    return site;
}

visible::Data::Polled polled_by(const Poll* poll) {
    if (poll == nullptr) return {};
    return {poll->nodes, poll->activity.site_reservations};
}

/// The visible teams, with the GPUs of the nodes that they hold.
std::map<std::string, PageData::TeamRow> teams_with_gpus(const visible::Data& data,
                                                         const Poll* last) {
    std::map<std::string, PageData::TeamRow> rows;
    for (auto& [name, team] : data.teams()) {
        int gpus = 0;
        for (const auto& each : team.nodes) {
            if (const Node* node = last != nullptr ? last->nodes->find(each) : nullptr) {
                gpus += total(node->traits.gpus);
            } else if (data.inventory().contains(each)) {
                gpus += total(data.inventory().at(each).gpus);
            }
        }
        rows[name] = {std::move(team), gpus};
    }
    return rows;
}

template <class Value>
Value value_for(const std::map<std::string, Value>& by_team, const std::string& team) {
    return by_team.contains(team) ? by_team.at(team) : Value{};
}

/// The one place where the rest of the shared state is cut down for the page.
PageData page_data(const SharedState& shared, const visible::Data& data) {
    const Viewer& viewer = data.viewer();
    const Poll *last = shared.slurm.last.get(), *current = shared.slurm.current();
    PageData page{.teams = teams_with_gpus(data, last),
                  .last_change = shared.last_change,
                  .policy_file = config::policy_path(config::slurm_conf_path()),
                  .policy_trouble = shared.policy_trouble,
                  .slurm_trouble = shared.slurm.trouble};
    if (last != nullptr) {
        page.teams_are_accounts = last->teams_are_accounts;
        page.partitions = last->partitions;
        page.polled_at = last->time;
        for (const auto& [node, parts] : last->activity.borrowed) {
            if (!viewer.hidden.jobs || viewer.knows(data.holder(node))) page.borrowed[node] = parts;
        }
        for (const auto& entry :
             last->teams_are_accounts ? last->rosters->accounts : last->rosters->groups) {
            if (viewer.knows(entry.first)) page.teams.try_emplace(entry.first);
        }
    }
    if (current != nullptr && !viewer.hidden.jobs) page.waiting = current->activity.all_waiting;
    for (auto& [name, row] : page.teams) {
        row.hides_members =
            !viewer.knows(name) || (viewer.hidden.accounts && !contains(viewer.leads, name));
        if (last != nullptr) {
            row.members = row.hides_members ? row.settings.users
                                            : last->rosters->users_of(name, row.settings,
                                                                      last->teams_are_accounts);
        }
        if (current == nullptr || (viewer.hidden.jobs && !viewer.knows(name))) continue;
        row.gpu_use = value_for(current->activity.gpus, name);
        row.waiting = value_for(current->activity.waiting, name);
    }
    // A revision covers the reason, which a lender may not see. So it is made from the whole.
    for (const auto& [id, each] : shared.known.state.reservations) {
        if (viewer.is_party_to(each, each.origin.taken_from))
            page.revisions[id] = write::revision_of(each, shared.last_change);
    }
    const auto colours = team_colours(shared.known.state);
    const auto add_colour = [&](const std::string& team) {
        page.colours[team] = colours.contains(team) ? colours.at(team) : usual_colour(team);
    };
    for (const auto& entry : page.teams) add_colour(entry.first);
    for (const auto& entry : shared.known.state.reservations) {
        if (page.revisions.contains(entry.first)) add_colour(entry.second.team);  // a borrower
    }
    return page;
}

}  // namespace

Documents::Documents(ClusterCache& cache, std::chrono::seconds refresh)
    : poller_(cache, refresh),
      never_asked_(libslurm::connect_to_slurm()),
      policy_(config::PolicyFollower::of_site(config::slurm_conf_path())) {
    policy_.require_good();
}

Policy Documents::policy() {
    const Budget::Pause shared_work;
    const std::lock_guard lock(mutex_);
    policy_.refresh(config::policy_path(config::slurm_conf_path()));
    return policy_.policy();
}

void Documents::update(const Poller::Status& status) {
    const Policy& policy = policy_.policy();
    const std::string policy_trouble = policy_.is_broken() ? policy_.trouble()->what() : "";
    const FileStamp stamp = FileStamp::of(policy.database);
    const auto wal_size = FileStamp::of(policy.database + "-wal").size;
    const Time now = current_time();
    if (state_ && stamp == database_stamp_ && wal_size == wal_size_ && state_->slurm == status &&
        state_->policy == policy && state_->policy_trouble == policy_trouble &&
        (now == state_->time || !crosses_boundary(state_->known.state, state_->time, now))) {
        return;
    }
    const store::Store store(policy.database, store::Connection::Use::read);
    // Read before the state. If a change comes between the two, it is then taken for one that the
    // reader has not seen, which is the safe mistake.
    const ChangeId last = store.last_change();
    KnownState known{.state = store.state(), .inventory = store.seen_nodes()};
    known.state.drop_expired(now);
    state_ = std::make_shared<const SharedState>(
        SharedState{policy, policy_trouble, now, last, std::move(known), status});
    texts_.clear();
    database_stamp_ = if_settled(stamp);
    wal_size_ = wal_size;
}

std::shared_ptr<const SharedState> Documents::shared_state() {
    const Budget::Pause shared_work;
    const std::lock_guard lock(mutex_);
    policy_.refresh(config::policy_path(config::slurm_conf_path()));
    update(state_ ? state_->slurm : Poller::Status{});
    return state_;
}

output::Json Documents::make(Kind kind, const Viewer& viewer) const {
    const SharedState& shared = *state_;
    const auto site = site_for(viewer, shared, *never_asked_);
    // The page goes on showing what Slurm last said, and says how old that is. The API does not.
    const Poll* poll = kind == Kind::overview ? shared.slurm.last.get() : shared.slurm.current();
    const visible::Data data(*site, &shared.known, polled_by(poll));
    switch (kind) {
        case Kind::overview: return overview(data, page_data(shared, data));
        case Kind::reservations: return lists::ReservationList(data, {}).json();
        case Kind::teams: return lists::TeamList(data).json();
        case Kind::nodes: break;
    }
    if (poll == nullptr)
        throw Error(ErrorKind::unreachable, shared.slurm.trouble,
                    "See whether it is up: scontrol ping");
    return lists::NodeList(data, {}).json();
}

std::string Documents::metrics(const Viewer& viewer) {
    const Viewer::Hidden& hidden = viewer.hidden;
    if (hidden.jobs || hidden.reservations || hidden.nodes || hidden.usage) {
        throw HttpError(403, "the metrics tell of every team, and PrivateData hides that",
                        "Use the read token, or a user in a --reader-group.");
    }
    const auto shared = [&] {
        const Budget::Pause shared_work;
        const Poller::Status status = poller_.status(policy(), Poller::longest_poll);
        const std::lock_guard lock(mutex_);
        update(status);
        return state_;
    }();
    const auto site = site_for(viewer, *shared, *never_asked_);
    return metrics_text(
        shared->policy,
        teams_with_gpus(visible::Data(*site, &shared->known), shared->slurm.last.get()),
        shared->slurm.current(),
        site->open_store(store::Connection::Use::read).event_total(EventKind::gate_refused),
        poller_.polls());
}

SharedText Documents::json(Kind kind, const Viewer& viewer) {
    using std::chrono::seconds;
    const Budget::Pause shared_work;
    const seconds patience = kind == Kind::nodes      ? Poller::longest_poll
                             : kind == Kind::overview ? seconds(1)
                                                      : seconds(0);
    const Poller::Status status = poller_.status(policy(), patience);
    const std::lock_guard lock(mutex_);
    update(status);
    constexpr std::size_t most_kept = 64, most_bytes_kept = 64 << 20;
    std::size_t bytes_kept = 0;
    for (const auto& each : texts_) bytes_kept += each.second ? each.second->size() : 0;
    if (texts_.size() > most_kept || bytes_kept > most_bytes_kept) texts_.clear();
    SharedText& text = texts_[{kind, cache_key(viewer)}];
    if (!text) text = json_text(make(kind, viewer), kind != Kind::overview);
    return text;
}

}  // namespace reserve::web
