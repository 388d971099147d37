#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

/// Slurm's GRES strings, as every supported release writes them. What makes no sense counts as 0.
namespace reserve::inline model {

/// GPUs by type; "" is for those with no type.
using GpuCounts = std::map<std::string, int>;

int total(const GpuCounts& counts);

/// Those that meet a request for this type. One that names no type takes any.
inline int count_matching(const GpuCounts& gpus, const std::string& type) {
    if (type.empty()) return total(gpus);
    const auto found = gpus.find(type);
    return found == gpus.end() ? 0 : found->second;
}

/// As tables, JSON and reports spell it.
inline std::string gpu_type_name(const std::string& type) {
    return type.empty() ? "gpu" : type;
}

/// The GPUs in a node's Gres, GresUsed or GresDrain, or in a job's request (gres/gpu:a100=2).
GpuCounts parse_gpus(std::string_view gres);

/// How many GPUs a node's GresUsed shows as busy with shard or MPS jobs. Slurm counts those as
/// unused, but gives them to no job that wants a whole GPU.
int gpus_held_by_sharing(std::string_view gres_used);

/// GRES that are no GPUs. One with a type counts twice: under "nic", and under "nic:fast".
using OtherGres = std::map<std::string, std::int64_t>;

/// Those in a node's Gres or GresUsed, or in a job's request. A node has any number of one that is
/// no_consume.
OtherGres parse_other_gres(std::string_view gres);

/// The amount in a job's MemPerTres or CpusPerTres (gres/gpu:2), or 0.
std::int64_t amount_per_gpu(std::string_view text);

/// "8 h100, 4 a100", or "4 GPUs" for those with no type.
std::string describe(const GpuCounts& counts);

}  // namespace reserve::inline model
