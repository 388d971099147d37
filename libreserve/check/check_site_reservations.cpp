#include "access/clashes.hpp"
#include "check/check.hpp"

namespace reserve::check {

/// Advice, since a site may well mean it, and monitoring should not fail for planned maintenance.
void check_site_reservations(Site& site, const State& state, Findings& findings) {
    if (site.policy().mode == Mode::off) return;
    for (const auto& [message, fix] :
         access::find_clashes(site, access::SiteReservations::read(site), state))
        findings.advise("slurm-reservation", message,
                        fix.empty() ? "Tell those who hold the nodes" : fix);
}

}  // namespace reserve::check
