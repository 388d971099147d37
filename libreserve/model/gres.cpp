#include "model/gres.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace reserve::inline model {
namespace {

constexpr std::int64_t most_gpus = 1'000'000;
/// So that sums of them cannot overflow.
constexpr std::int64_t most_of_a_gres = std::int64_t{1} << 52;

/// name[:type][:no_consume][:count][(detail)]
struct GresEntry {
    std::string name, type;
    int count = 1;
    std::string_view detail;
    std::int64_t amount = 1;  ///< the count, without the bound that suits GPUs
    bool is_consumed = true;
};

int bounded_count(std::int64_t count) {
    return static_cast<int>(std::clamp<std::int64_t>(count, 0, most_gpus));
}

/// A count that may end in K, M, G, T or P, as that of a bandwidth or a scratch space does.
std::optional<std::int64_t> parse_amount(std::string_view text) {
    const auto power =
        text.empty() ? std::string_view::npos : std::string_view("KMGTPkmgtp").find(text.back());
    const int shift = power == std::string_view::npos ? 0 : 10 * static_cast<int>(power % 5 + 1);
    const auto count = parse_count(text.substr(0, text.size() - (shift != 0 ? 1 : 0)));
    if (!count) return std::nullopt;
    return std::min(*count, most_of_a_gres >> shift) << shift;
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
    entry.is_consumed = !contains(fields, "no_consume");
    std::erase_if(fields,
                  [](const auto& each) { return each == "no_consume" || each == "(null)"; });
    const auto count = fields.size() < 2    ? std::nullopt
                       : fields[0] == "gpu" ? parse_count(fields.back())
                                            : parse_amount(fields.back());
    if (count) {
        entry.count = bounded_count(*count);
        entry.amount = std::min(*count, most_of_a_gres);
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

OtherGres parse_other_gres(std::string_view gres) {
    OtherGres counts;
    if (gres.empty()) return counts;
    for (const auto& entry : parse_gres(gres)) {
        // A job's tres_per_task names its CPUs and licences too, and --gres=none is passed on.
        const bool is_other = !contains({"", "gpu", "cpu", "none", "N/A"}, entry.name) &&
                              entry.name.find('/') == std::string::npos;
        if (!is_other || entry.amount == 0) continue;
        const auto add = [&](const std::string& key) {
            counts[key] = entry.is_consumed ? std::min(counts[key] + entry.amount, most_of_a_gres)
                                            : most_of_a_gres;
        };
        add(entry.name);
        if (!entry.type.empty()) add(entry.name + ":" + entry.type);
    }
    return counts;
}

std::int64_t amount_per_gpu(std::string_view text) {
    if (text.empty()) return 0;
    for (const auto& entry : parse_gres(text)) {
        if (entry.name == "gpu") return entry.amount;
    }
    return 0;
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
