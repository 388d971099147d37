#include "gpu/locality.hpp"

#include <algorithm>
#include <cstdint>

#include "base/text.hpp"

namespace reserve::gpu {
namespace {

struct CpuRange {
    std::int64_t first, last;
};

/// Empty unless the whole list can be read.
std::vector<CpuRange> parse_cpu_ranges(std::string_view list) {
    std::vector<CpuRange> ranges;
    for (const auto& range : split(list)) {
        const auto dash = range.find('-');
        const auto first = parse_count(range.substr(0, dash));
        const auto last = dash == std::string::npos ? first : parse_count(range.substr(dash + 1));
        if (!first || !last) return {};
        ranges.push_back({*first, *last});
    }
    return ranges;
}

}  // namespace

bool far_from_gpus(std::string_view cpus, const std::vector<GpuPlace>& places) {
    const auto own = parse_cpu_ranges(cpus);
    const auto overlaps_own = [&](const CpuRange& range) {
        return std::ranges::any_of(own, [&](const CpuRange& other) {
            return other.first <= range.last && range.first <= other.last;
        });
    };
    const auto is_far = [&](const GpuPlace& place) {
        const auto near = parse_cpu_ranges(place.cpus);
        return place.numa_node >= 0 && !near.empty() && std::ranges::none_of(near, overlaps_own);
    };
    return !own.empty() && !places.empty() && std::ranges::all_of(places, is_far);
}

}  // namespace reserve::gpu
