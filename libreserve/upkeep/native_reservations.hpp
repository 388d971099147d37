#pragma once

#include "model/layout.hpp"
#include "site/site.hpp"

namespace reserve::upkeep {

/// Our native reservations as Slurm has them, against those that are wanted. The site's own are
/// only ever read.
class NativeReservations {
public:
    NativeReservations(const Site& site, const std::vector<NativeReservation>& live, Layout wanted);

    /// Those that are missing, or have the wrong nodes or end.
    Names outdated() const;
    void bring_up_to_date(SlurmWriter& slurm, const std::string& name);

    /// Those that are no longer wanted, or were edited beyond repair and must be made afresh.
    const Names& surplus() const { return surplus_; }

    /// After the queue has been steered: takes the running jobs out of these, and deletes them.
    void remove(SlurmWriter& slurm, const std::string& name, const Jobs& jobs);

    /// With the ones that jobs can be put in, as they stand.
    Layout layout() const;

private:
    const Site& site_;
    Layout wanted_;
    std::map<std::string, NativeReservation> sound_;
    Names surplus_;
};

}  // namespace reserve::upkeep
