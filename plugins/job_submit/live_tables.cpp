#include "job_submit/live_tables.hpp"

#include <algorithm>
#include <mutex>
#include <span>
#include <unordered_set>
#include <utility>

#include "job_submit/job_message.hpp"
#include "job_submit/slurmctld.hpp"

namespace reserve::job_submit {
namespace {

std::string name_live_nodes() {
    bitstr_t* bitmap = node_conf_get_active_bitmap();
    const auto release = [](char* text) { replace_string(text, nullptr); };
    const std::unique_ptr<char, decltype(release)> names(bitmap2node_name(bitmap), release);
    slurm_bit_free(&bitmap);
    return std::string(or_empty(names.get()));
}

/// Slurm searches a list, so what it has found is remembered until any reservation changes.
struct FoundReservations {
    std::mutex mutex;
    std::unordered_set<std::string> names;
    std::time_t as_of = 0;
};

}  // namespace

bool LiveNodes::refresh() {
    using Clock = std::chrono::steady_clock;
    const std::span records(node_record_table_ptr, static_cast<std::size_t>(node_record_count));
    const auto began = Clock::now();
    if (began < trusted_until_ && configured_at_ == slurm_conf.last_update &&
        std::equal(records.begin(), records.end(), records_.begin(), records_.end())) {
        return false;
    }
    std::string named = name_live_nodes();
    records_.assign(records.begin(), records.end());
    configured_at_ = slurm_conf.last_update;
    // A new node can take the very address of one just deleted, so the table is no proof for long.
    trusted_until_ =
        began + std::min<Clock::duration>(200 * (Clock::now() - began), std::chrono::seconds(1));
    return std::exchange(host_list_, std::move(named)) != host_list_;
}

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
