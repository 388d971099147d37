#pragma once

#include "site/viewer.hpp"
#include "store/store.hpp"

namespace reserve::write {

/// What an editor saw of each team, as "CHANGE.DIGEST". The digest of the team's settings and
/// reservations decides whether an edit is stale; the change says where to look for the cause.
class Revisions {
public:
    Revisions(const State& state, ChangeId last_change, Time now);

    std::string of(const std::string& team) const;

    /// Throws a conflict that says who did what, unless the team is still as it was seen.
    void require(const std::string& team, const std::string& seen, const store::Store& store,
                 const Viewer& viewer) const;

private:
    std::size_t digest_of(const std::string& team) const;

    ChangeId last_change_;
    Time now_;
    std::map<std::string, std::size_t> digests_;
};

/// The same for one reservation. Time that passes does not change its revision.
std::string revision_of(const Reservation& reservation, ChangeId last_change);
void require_revision(ReservationId id, const Reservation& reservation, const std::string& seen,
                      const store::Store& store, const Viewer& viewer, Time now);

}  // namespace reserve::write
