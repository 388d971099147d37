#include "job_submit/live_nodes.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "job_submit/job_message.hpp"

namespace reserve::job_submit {
namespace {

std::string name_live_nodes() {
    bitstr_t* bitmap = node_conf_get_active_bitmap();
    const auto release = [](char* text) { replace_string(text, nullptr); };
    const std::unique_ptr<char, decltype(release)> names(bitmap2node_name(bitmap), release);
    slurm_bit_free(&bitmap);
    return std::string(or_empty(names.get()));
}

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

}  // namespace reserve::job_submit
