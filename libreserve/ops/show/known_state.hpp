#pragma once

#include "ops/site/site.hpp"
#include "output/json.hpp"
#include "output/table.hpp"

namespace reserve {

/// Who holds what, as far as the caller can find out. Users on a login node cannot see the
/// database, but the features that sync puts on the nodes name the present holders.
struct KnownState {
    enum class Source { database, features, nowhere };

    Source source = Source::database;
    State state;                   ///< without what has ended
    Inventory inventory;           ///< of the booked nodes at least
    std::optional<Error> trouble;  ///< why the database could not be read
    bool policy_is_known = true;

    /// What cannot be known from this source.
    std::optional<std::string> caveat() const;

    /// A team's name as it is stored. Throws bad_input for one that surely does not exist.
    std::string team(Site& site, const std::string& typed) const;
};

KnownState read_known_state(Site& site);

/// What `list` shows.
class ReservationList {
public:
    /// With no team, everyone's.
    ReservationList(Site& site, const KnownState& known, const std::string& team);

    /// Scripts find new columns last. People find the id before the reason, which may be long.
    Table table(bool for_scripts) const;
    Json::Object json() const;

    /// The policy, in sentences.
    Names footer() const;

private:
    const Policy& policy_;
    const KnownState& known_;
    Time now_;
    std::vector<BookingGroup> lines_;
};

Table team_table(const Policy& policy, const State& state, Time now);
Json teams_json(const Policy& policy, const State& state, Time now);

}  // namespace reserve
