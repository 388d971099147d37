#pragma once

#include <algorithm>

#include "access/submitters.hpp"
#include "output/json_fwd.hpp"

namespace reserve::access {

/// What Slurm by itself lets each submitter use.
struct SlurmsSetup {
    std::vector<Partition> partitions;
    std::vector<NativeReservation> reservations;  ///< the site's own
    Submitters submitters;
    Enforcement enforcement;

    /// Of the running cluster, with the groups that the teams of these states need.
    static SlurmsSetup of(const Site& site, std::vector<Partition> partitions, const State& before,
                          const State& after);
};

/// How many nodes of each partition Slurm and the rules together let everyone use, on either side
/// of a change.
struct UsableNodes {
    /// The fewest and the most nodes over the submitters of a row. They can differ, because a
    /// submitter may be in other teams too.
    struct Range {
        std::size_t least = SIZE_MAX, most = 0;

        void widen(const Range& other) {
            *this = {std::min(least, other.least), std::max(most, other.most)};
        }
        bool operator==(const Range&) const = default;
    };
    struct Row {
        /// Usually one team. Empty for users who are in no team. Users who are in many teams, as
        /// operators are, get one row with all of those: counted under each, they would put every
        /// team into every partition.
        Names teams;
        Range before, after;
        /// `locked_out` counts the submitters who have nodes before the change and none after it.
        std::size_t submitters = 0, locked_out = 0;
        bool is_denied = false;  ///< by `default_policy: deny`
    };
    struct OfPartition {
        std::string name;
        bool is_default = false, has_unreserved = false;
        std::vector<Row> rows;  ///< for those whom Slurm lets in

        /// "partition main (the default)"
        std::string title() const;
        /// "vision and users in no team"; empty if it locks nobody out.
        std::string who_is_locked_out() const;
        std::string remedy(const std::string& policy_path) const;
    };

    Time moment = 0;
    std::vector<OfPartition> partitions;
    std::string_view exception;  ///< see but_for_short_jobs
    Names teams;                 ///< all that there are, sorted

    /// A table under a heading.
    Names lines(Time now) const;
    /// One for each partition that someone loses whole.
    Names warnings(const std::string& policy_path) const;
    output::Json json() const;
};

UsableNodes count_usable_nodes(const SlurmsSetup& setup, const Snapshot& before,
                               const Snapshot& after, Time moment);

/// When the holders first differ; now, if only the teams do. Nothing if neither do.
std::optional<Time> first_difference(const State& before, const State& after, Time now);

}  // namespace reserve::access
