#include "model/gres.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace reserve::inline model {
namespace {

constexpr std::int64_t most_gpus = 1'000'000;

/// name[:type][:no_consume][:count][(detail)]
struct GresEntry {
    std::string name, type;
    int count = 1;
    std::string_view detail;
};

int bounded_count(std::int64_t count) {
    return static_cast<int>(std::clamp<std::int64_t>(count, 0, most_gpus));
}

GresEntry parse_gres_entry(std::string_view text) {
    GresEntry entry;
    if (text.starts_with("gres:") || text.starts_with("gres/")) text.remove_prefix(5);
    const auto open = text.rfind('(');
    if (text.ends_with(')') && open != std::string_view::npos && open > 0 &&
        text[open - 1] != ':') {
        entry.detail = text.substr(open + 1, text.size() - open - 2);
        text = text.substr(0, open);
    }
    Names fields = split(text, ":=");
    std::erase_if(fields,
                  [](const auto& each) { return each == "no_consume" || each == "(null)"; });
    if (const auto count = fields.size() > 1 ? parse_count(fields.back()) : std::nullopt) {
        entry.count = bounded_count(*count);
        fields.pop_back();
    }
    if (!fields.empty()) entry.name = fields[0];
    if (fields.size() > 1) entry.type = fields[1];
    return entry;
}

std::vector<GresEntry> parse_gres(std::string_view text) {
    std::vector<GresEntry> entries;
    bool in_detail = false;
    for (std::size_t i = 0, start = 0; i <= text.size(); ++i) {
        if (i == text.size() || (text[i] == ',' && !in_detail)) {
            entries.push_back(parse_gres_entry(trim(text.substr(start, i - start))));
            start = i + 1;
        } else if (text[i] == '(' || text[i] == ')') {
            in_detail = text[i] == '(';
        }
    }
    return entries;
}

/// 22.05 lists the busy GPUs (IDX:0,2-3); later releases give each GPU's share (0/4,3/4,-/4).
int busy_gpus_in(std::string_view detail) {
    const bool indices = detail.starts_with("IDX:");
    int busy = 0;
    for (const std::string_view item : split(detail.substr(indices ? 4 : 0))) {
        const auto mark = item.find(indices ? '-' : '/');
        const auto first = parse_count(item.substr(0, mark));
        if (!first) continue;
        const auto last = parse_count(item.substr(mark + 1)).value_or(*first);
        busy = bounded_count(busy + (indices      ? bounded_count(last - *first) + 1
                                     : *first > 0 ? 1
                                                  : 0));
    }
    return busy;
}

}  // namespace

int total(const GpuCounts& counts) {
    int sum = 0;
    for (const auto& entry : counts) sum = bounded_count(sum + entry.second);
    return sum;
}

GpuCounts parse_gpus(std::string_view gres) {
    GpuCounts counts;
    for (const auto& entry : parse_gres(gres)) {
        if (entry.name != "gpu" || entry.count == 0) continue;
        counts[entry.type] = bounded_count(counts[entry.type] + entry.count);
    }
    return counts;
}

int gpus_held_by_sharing(std::string_view gres_used) {
    int held = 0;
    for (const auto& entry : parse_gres(gres_used)) {
        if (entry.name != "shard" && entry.name != "mps") continue;
        held = bounded_count(held + busy_gpus_in(entry.detail));
    }
    return held;
}

std::string describe(const GpuCounts& counts) {
    Names parts;
    for (const auto& [type, count] : counts) {
        parts.push_back(type.empty() ? count_of(count, "GPU") : fmt::format("{} {}", count, type));
    }
    return join(parts, ", ");
}

}  // namespace reserve::inline model
