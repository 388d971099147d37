#pragma once

#include "site/known_state.hpp"

namespace reserve::access {

/// Whether this is the nameless placeholder for the reservations that PrivateData hides. Only the
/// state of their nodes shows that those exist.
inline bool is_hidden(const NativeReservation& native) {
    return native.name.empty();
}

/// One of the times for which a native reservation has its nodes.
struct Occurrence {
    const NativeReservation* native;
    Window window;
};

/// The flag by which the reservation repeats, or "" if it does not.
std::string repeat_flag(const NativeReservation& native);

/// The first that overlaps `period`. Slurm shows only the next one of a reservation that repeats.
std::optional<Occurrence> first_occurrence(const NativeReservation& native, const Window& period);

/// "Slurm's daily reservation class from A until B"
std::string describe(const Occurrence& occurrence, Time now);

/// "gpu1 is in Slurm's …", or "part of gpu1 is in …" where it has only some cores.
std::string describe(const NodeSet& nodes, const Occurrence& occurrence, Time now);

/// What the site's reservations leave of a node, for jobs that are in none of them.
struct Availability {
    std::string state;
    int gpus_free = 0;
    bool has_free_cpu = false;
};

/// The native reservations that the site made itself.
class SiteReservations {
public:
    /// For an administrator, who sees them all.
    static SiteReservations read(const Site& site);
    /// For any caller: allows for the reservations that PrivateData hides from them.
    static SiteReservations read(const Site& site, const KnownState& known);

    void drop_those_hidden_from(const Viewer& viewer);
    /// Drops the reservations that PrivateData hides from the caller, and adds one with no name on
    /// the nodes that are reserved by a hidden one.
    void allow_for_private_data(const Site& site, const KnownState& known, const Nodes& nodes);

    bool empty() const { return all_.empty(); }
    const std::vector<NativeReservation>& all() const { return all_; }
    /// Null if there is none of that name.
    const NativeReservation* find(std::string_view name) const;

    /// The first occurrence of each, by start. They point into this object.
    std::vector<Occurrence> during(const Window& period) const;
    std::vector<Occurrence> on(std::string_view node, const Window& period) const;

    Availability availability(const Node& node, Time now) const;
    /// "class until 18:00": the first that has the node in that period. Empty if none.
    std::string summary(std::string_view node, const Window& period, Time now) const;

    bool may_hide_some() const { return may_hide_some_; }
    std::optional<std::string> caveat() const;

private:
    std::vector<NativeReservation> all_;
    bool may_hide_some_ = false;
};

/// How many of the node's CPUs it has.
int cpus_reserved(const NativeReservation& native, const Node& node);

/// One of the site's reservations has nodes at a time when teams hold them.
struct Clash {
    std::string message;
    std::string fix;  ///< empty for maintenance, which is as it should be
};

/// Time that a team held in `earlier` too is left out, so that a change warns only of the clashes
/// that it causes.
std::vector<Clash> find_clashes(const Site& site, const SiteReservations& site_reservations,
                                const State& state, const State& earlier = {});

/// The people whom one of the site's reservations on unreserved nodes admits, but whom the rules
/// keep off those. It looks up every user, if there is such a reservation.
std::vector<Clash> find_people_shut_out(const Site& site, const SiteReservations& site_reservations,
                                        const State& state);

}  // namespace reserve::access
