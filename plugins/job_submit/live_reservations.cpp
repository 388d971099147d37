#include "job_submit/live_reservations.hpp"

#include <mutex>
#include <unordered_set>
#include <utility>

#include "job_submit/slurmctld.hpp"

namespace reserve::job_submit {
namespace {

/// Slurm searches a list, so what it has found is remembered until any reservation changes.
struct FoundReservations {
    std::mutex mutex;
    std::unordered_set<std::string> names;
    std::time_t as_of = 0;
};

}  // namespace

bool reservation_exists(const std::string& name) {
    // Never destroyed: other threads may still be submitting while slurmctld exits.
    static auto& found = *new FoundReservations;
    const std::lock_guard lock(found.mutex);
    if (std::exchange(found.as_of, last_resv_update) != last_resv_update) found.names.clear();
    if (found.names.contains(name)) return true;
    if (find_resv_name(std::string(name).data()) == nullptr) return false;
    // Another change within the same second would not show.
    if (found.as_of < time(nullptr)) found.names.insert(name);
    return true;
}

}  // namespace reserve::job_submit
