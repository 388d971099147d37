#pragma once

#include "cluster/cluster.hpp"
#include "site/machine.hpp"

namespace reserve::inline site {

/// Syncs take turns on this lock beside the database.
constexpr std::string_view sync_lock_suffix = "-sync";

/// Slurm's nodes and reservations as one command or round saw them. slurmctld takes no submit while
/// it packs them, and packs them anew within a second of any change, so the parts of a write and
/// its sync share one answer.
class RecentAnswers {
public:
    RecentAnswers(Cluster& cluster, std::string database, std::function<Time()> clock)
        : cluster_(cluster), database_(std::move(database)), clock_(std::move(clock)) {}

    std::shared_ptr<const Nodes> nodes();
    std::vector<NativeReservation> reservations();

    void forget();
    void forget_reservations() { reservations_.reset(); }
    /// After Slurm has taken it. A weight has to be read back.
    void note_features(const NodeSet& names, const NodeUpdate& update);

    /// On getting the sync lock: forgets them if they are old, or another sync has had a turn
    /// since.
    void begin_turn(LockFile& sync_lock);

private:
    void note_first_question();

    Cluster& cluster_;
    std::string database_;
    std::function<Time()> clock_;
    std::shared_ptr<const Nodes> nodes_;
    std::shared_ptr<Nodes> own_nodes_;  ///< the same, once features have been noted in a copy
    std::optional<std::vector<NativeReservation>> reservations_;
    Time asked_at_ = 0;
    /// The mark that the last turn before the answers left in the lock's file; none during a turn.
    std::optional<std::string> last_turn_;
};

}  // namespace reserve::inline site
