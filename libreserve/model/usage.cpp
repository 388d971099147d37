#include "model/usage.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace reserve::inline model {
namespace {

constexpr std::array every_share{&Shares::team, &Shares::others, &Shares::down, &Shares::idle,
                                 &Shares::unobserved};

template <class Combine>
Usage combine_usage(Usage usage, const Usage& other, Combine combine) {
    for (const auto share : every_share) {
        usage.gpus.*share = combine(usage.gpus.*share, other.gpus.*share);
        usage.nodes.*share = combine(usage.nodes.*share, other.nodes.*share);
    }
    return usage;
}

std::string main_gpu_type(const GpuCounts& gpus) {
    const auto most = std::ranges::max_element(gpus, {}, &GpuCounts::value_type::second);
    return most == gpus.end() ? "" : gpu_type_name(most->first);
}

int count_of_type(const GpuCounts& gpus, const std::string& type) {
    const auto found = gpus.find(type);
    return found == gpus.end() ? 0 : found->second;
}

/// Slurm says how many of a node's GPUs are busy, not whose they are: go by what the jobs asked.
double teams_fraction(const NodeActivity& node, const std::string& type, bool team_is_there) {
    double team = 0, all = 0;
    for (const auto& job : node.jobs) {
        const int asked =
            count_of_type(job.gpus, type) + (type.empty() ? 0 : count_of_type(job.gpus, ""));
        all += asked;
        team += job.of_team ? asked : 0;
    }
    return all > 0 ? team / all : team_is_there ? 1 : 0;
}

}  // namespace

Usage& Usage::operator+=(const Usage& other) {
    return *this = combine_usage(*this, other, std::plus{});
}

Usage Usage::operator*(double factor) const {
    return combine_usage(*this, {}, [factor](double value, double) { return value * factor; });
}

Usage UsageSpan::within(const Window& part) const {
    if (!window.overlaps(part)) return {};
    const Time inside = std::min(window.end, part.end) - std::max(window.start, part.start);
    return seconds * (static_cast<double>(inside) / static_cast<double>(window.end - window.start));
}

void count_node(UsageByKey& counts, const std::string& team, const NodeActivity& node) {
    const bool team_is_there = std::ranges::any_of(node.jobs, &NodeActivity::Tenant::of_team);
    const auto unused = node.in_service ? &Shares::idle : &Shares::down;
    const auto share = team_is_there ? &Shares::team : node.jobs.empty() ? unused : &Shares::others;
    counts[{team, main_gpu_type(node.gpus)}].nodes.*share += 1;
    for (const auto& [type, count] : node.gpus) {
        const int busy =
            node.jobs.empty() ? 0 : std::min(count, count_of_type(node.gpus_in_use, type));
        const double teams = std::round(busy * teams_fraction(node, type, team_is_there));
        Shares& gpus = counts[{team, gpu_type_name(type)}].gpus;
        gpus.team += teams;
        gpus.others += busy - teams;
        gpus.*unused += count - busy;
    }
}

UsageByKey common_usage(const UsageByKey& first, const UsageByKey& second) {
    UsageByKey common;
    for (const auto& [key, usage] : first) {
        const auto other = second.find(key);
        if (other == second.end()) continue;
        common[key] =
            combine_usage(usage, other->second, [](double a, double b) { return std::min(a, b); });
    }
    return common;
}

std::vector<UsageSpan> account_for(const std::vector<HeldTime>& held_times,
                                   const Inventory& inventory, const Window& interval,
                                   const UsageByKey& seen) {
    std::map<UsageKey, std::map<Time, Usage>> steps;  // of what is held, counted as idle
    for (const auto& time : held_times) {
        const Window part = time.window & interval;
        const auto traits = inventory.find(time.node);
        if (part.empty() || traits == inventory.end()) continue;
        UsageByKey counts;
        count_node(counts, time.team, {.gpus = traits->second.gpus});
        for (const auto& [key, count] : counts) {
            steps[key][part.start] += count;
            steps[key][part.end] += count * -1;
        }
    }
    std::vector<UsageSpan> spans;
    for (const auto& [key, changes] : steps) {
        const Usage known = seen.contains(key) ? seen.at(key) : Usage{};
        Usage held;
        for (auto at = changes.begin(), next = std::next(at); next != changes.end(); at = next++) {
            held += at->second;
            if (held == Usage{}) continue;
            // With fewer nodes than were seen, there is no telling which of them remain.
            const bool fits =
                known.gpus.held() <= held.gpus.held() && known.nodes.held() <= held.nodes.held();
            Usage rate = fits ? known : Usage{};
            rate.gpus.unobserved += held.gpus.held() - rate.gpus.held();
            rate.nodes.unobserved += held.nodes.held() - rate.nodes.held();
            spans.push_back({key,
                             {at->first, next->first},
                             rate * static_cast<double>(next->first - at->first)});
        }
    }
    return spans;
}

}  // namespace reserve::inline model
