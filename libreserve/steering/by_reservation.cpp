// `steering: reservation`: a native reservation for each team confines its jobs, and keeps others
// out. A job that may use more than one team's nodes goes into the wide one, and carries a list.
// One that overflows waits in none, among the shared pool's, until the starter widens its scope.
//
// Slurm takes the jobs in reservations first, so a job that is due on unheld nodes has to be in one
// for a moment. The wide one does not serve: before 24.11 Slurm skips a job whose reservation has
// fewer nodes in its partition than it needs, even with FLEX. So the pool reservation has no nodes
// at all, and opens those that no other reservation has.
#include <algorithm>

#include "steering/markers.hpp"
#include "steering/method.hpp"

namespace reserve::steering {

namespace {

class ByReservation : public SteeringMethod {
public:
    ByReservation(const Snapshot& snapshot, Layout layout, ReservationCheck exists)
        : snapshot_(snapshot), layout_(std::move(layout)), exists_(std::move(exists)) {
        const auto wide = layout_.reservations.find(marker::wide_reservation);
        in_no_reservation_ = wide != layout_.reservations.end()
                                 ? snapshot.nodes() - wide->second
                                 : nodes_in_none_of(snapshot.nodes(), layout_.reservations);
    }

    ReachableNodes reachable_nodes(const Grant& grant, const Request& request,
                                   NodeScope scope) const override {
        if (!request.reservations.empty()) return {.unconfined = true};
        ReachableNodes reachable = reachable_for(grant, scope);
        if (layout_.site.demands_on(request.partitions, request.qos).empty()) return reachable;
        // Any reservation satisfies Slurm, so ours must not be the one. But a job that was in ours
        // before the site's demand cannot be taken out.
        if (!request.in_our_reservation) return {.unconfined = true};
        return reachable.reservation.empty() ? wide_or(reachable) : reachable;
    }

    NodeSet nodes_in(const ReachableNodes& reachable) const override {
        if (reachable.unconfined) return snapshot_.nodes();
        if (reachable.reservation.empty() || reachable.reservation == marker::pool_reservation)
            return in_no_reservation_;
        return layout_.reservations.at(reachable.reservation) & snapshot_.nodes();
    }

    NodeSet barred_in(const ReachableNodes& reachable) const override {
        // Slurm lets a job in any reservation have the cores of another.
        if (reachable.reservation == marker::pool_reservation)
            return layout_.site_has_cores_of & snapshot_.nodes();
        // With FLEX and OVERLAP, Slurm 22.05 lets a job into the site's reservations too.
        if (reachable.reservation != marker::wide_reservation) return {};
        return layout_.site_reserved & snapshot_.nodes();
    }

    bool edit_changes_reachable_nodes(bool /*changes_partitions*/,
                                      bool sets_reservation) const override {
        return sets_reservation;
    }
    bool jobs_follow_their_team() const override { return true; }
    bool needs_no_list(const Grant& grant, const Request& request) const override {
        return grant.unreserved && grant.borrowing == Borrowing::none &&
               !reachable_nodes(grant, request, NodeScope::usual).unconfined;
    }

private:
    ReachableNodes reachable_for(const Grant& grant, NodeScope scope) const {
        const bool borrows = grant.everywhere || grant.borrowing != Borrowing::none;
        // A node can leave our reservations before any list follows, so a job that may not use the
        // unreserved nodes excludes the held ones too.
        if (grant.teams.empty() && !borrows && !grant.unreserved) return {.unconfined = true};
        if (grant.unreserved && !borrows && scope == NodeScope::usual) return {};
        const auto has_lists = [&](const std::string& team) {
            return contains(layout_.teams_steered_by_list, team);
        };
        if (!borrows && !grant.teams.empty() && std::ranges::all_of(grant.teams, has_lists))
            return {};
        if (scope == NodeScope::unheld_nodes) {
            const std::string pool(marker::pool_reservation);
            if (!is_usable(pool)) return reachable_for(grant, NodeScope::usual);
            return {.reservation = pool, .unconfined = !grant.unreserved};
        }
        // A job in a team's reservation gets each node that is added to it, before any list can
        // follow. So that is only for jobs that may use them all, and it has none with a
        // --max-time.
        const bool own_nodes_only =
            grant.teams.size() == 1 && !grant.unreserved && grant.only_extra_of.empty() &&
            snapshot_.max_times_of(grant.teams).empty() &&
            (!grant.always_shared || snapshot_.policy().always_shared.empty());
        if (own_nodes_only && is_usable(team_reservation(grant.teams.front())))
            return {team_reservation(grant.teams.front())};
        return wide_or({});
    }

    ReachableNodes wide_or(const ReachableNodes& otherwise) const {
        const std::string wide(marker::wide_reservation);
        return is_usable(wide) ? ReachableNodes{.reservation = wide, .unconfined = true}
                               : otherwise;
    }

    bool is_usable(const std::string& name) const {
        return layout_.reservations.contains(name) && (!exists_ || exists_(name));
    }

    const Snapshot& snapshot_;
    Layout layout_;
    ReservationCheck exists_;
    NodeSet in_no_reservation_;
};

}  // namespace

std::unique_ptr<SteeringMethod> steer_by_reservation(const Snapshot& snapshot, Layout layout,
                                                     ReservationCheck exists) {
    return std::make_unique<ByReservation>(snapshot, std::move(layout), std::move(exists));
}

}  // namespace reserve::steering
