#include "starter/unfit_jobs.hpp"

#include <fmt/format.h>

namespace reserve::starter {

using steering::NodeScope;

std::string unfit_for_own_nodes(const Job& job) {
    return fmt::format("unfit-{}", job.array.id != 0 ? job.array.id : job.id);
}

std::string unfit_for_other_nodes(const Job& job) {
    return unfit_for_own_nodes(job) + "/others";
}

std::string unfit_for_lent_nodes(const Job& job) {
    return unfit_for_own_nodes(job) + "/lent";
}

bool is_found_unfit(queue::QueueReviewer& reviewer, const Job& job) {
    return job.reason == "BadConstraints" &&
           (job.reservations.empty() ||
            reviewer.steering()
                .behind_barriers(queue::stay_of(job, reviewer.now()),
                                 reviewer.nodes_under_its_qos(job)->allowed)
                .empty());
}

std::string unfit_under(const Job& job, NodeScope scope) {
    // unheld_nodes is only a way to get a job of the usual scope past reservations.
    return fmt::format(
        "{}/{}", unfit_for_own_nodes(job),
        static_cast<int>(scope == NodeScope::unheld_nodes ? NodeScope::usual : scope));
}

}  // namespace reserve::starter
