#pragma once

#include "access/site_reservations.hpp"
#include "picking/closeness.hpp"
#include "site/places.hpp"

namespace reserve::picking {

/// Finds healthy nodes for a team that match a pick, and that nobody holds or that the giver does.
class NodeFinder {
public:
    /// All must outlive this. Throws bad_input for a criterion that no node has, and for more
    /// than the cluster has.
    NodeFinder(const Site& site, const State& state, const Nodes& nodes, std::string team,
               const Pick& pick, const Criteria& criteria, std::string giver = {});

    /// For all of these times: clear of the site's reservations, like the team's other nodes and
    /// idle if there are enough, and as close together as possible.
    std::optional<NodeSet> find(const std::vector<Window>& windows);

    /// Makes `find` leave out a node until the time limits of other teams' jobs there are up.
    void wait_for(ByNode<Time> busy_until) { busy_until_ = std::move(busy_until); }

    /// The first window from `from` on for which `find` succeeds. It lasts `length`, or until
    /// `end`.
    std::optional<Window> earliest(Time from, std::optional<Time> length, Time end);

    /// Why the last `find` failed: a conflict if it would have succeeded with other teams' nodes.
    Error shortage(const std::string& hint) const;

    const Places& places() const { return places_; }

private:
    enum class Intrusion { none, slight, later, from_the_start };

    void match();
    void check_cluster_has_enough() const;
    ByNode<Intrusion> intrusions_during(const std::vector<Window>& windows);
    int unlikeness(const Node& node) const;
    bool is_fit(const Node& node) const;
    std::size_t amount() const;

    const Site& site_;
    const State& state_;
    const Nodes& nodes_;
    std::string team_, giver_;
    const Pick& pick_;
    const Criteria& criteria_;
    const Places places_;
    const access::SiteReservations native_;
    std::map<const NativeReservation*, bool> admits_team_;
    GpuCounts own_gpus_;
    ByNode<Time> busy_until_;
    std::vector<Candidate> matching_;

    /// What the last `find` saw.
    struct Tally {
        std::size_t free = 0;
        std::vector<const Candidate*> free_or_others;  ///< free, or held by another team
        Names taken, unfit, withheld;
    } tally_;
};

}  // namespace reserve::picking
