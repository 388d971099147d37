#pragma once

#include "access/site_reservations.hpp"

namespace reserve::access {

/// One of the site's reservations has nodes at a time when teams hold them.
struct Clash {
    std::string message;
    std::string fix;  ///< empty for maintenance, which is as it should be
};

/// Time that a team held in `earlier` too is left out, so that a change warns only of the clashes
/// that it causes.
std::vector<Clash> find_clashes(const Site& site, const SiteReservations& site_reservations,
                                const State& state, const State& earlier = {});

}  // namespace reserve::access
