#include "model/usage.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace reserve::inline model {
namespace {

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

using Tenant = NodeActivity::Tenant;

/// Slurm says how many of a node's GPUs are busy, not whose they are: go by what the jobs asked. If
/// none seems to have asked for that type, the team's jobs have them if it has any there.
std::vector<double> fractions_of_jobs(const NodeActivity& node, const std::string& type) {
    std::vector<double> parts;
    for (const Tenant& job : node.jobs)
        parts.push_back(count_of_type(job.gpus, type) +
                        (type.empty() ? 0 : count_of_type(job.gpus, "")));
    if (std::reduce(parts.begin(), parts.end()) == 0) {
        const bool team_is_there = std::ranges::any_of(node.jobs, &Tenant::of_team);
        std::ranges::transform(node.jobs, parts.begin(), [&](const Tenant& job) {
            return job.of_team == team_is_there ? 1 : 0;
        });
    }
    const double all = std::reduce(parts.begin(), parts.end());
    for (double& part : parts) part /= all;
    return parts;
}

void count_node_itself(UsageByKey& counts, const std::string& team, const NodeActivity& node) {
    const std::string type = main_gpu_type(node.gpus);
    std::set<std::string> visitors;
    for (const Tenant& job : node.jobs) visitors.insert(job.teams.begin(), job.teams.end());
    visitors.erase(team);
    for (const auto& visitor : visitors) counts[{visitor, type}].nodes.elsewhere += 1;
    if (team.empty()) return;

    Shares& nodes = counts[{team, type}].nodes;
    if (std::ranges::any_of(node.jobs, &Tenant::of_team)) {
        nodes.team += 1;
    } else if (!node.jobs.empty()) {
        nodes.others += 1;
        for (const Tenant& job : node.jobs) {
            const double part = 1.0 / static_cast<double>(node.jobs.size());
            if (!job.borrower.account.empty())
                counts[{team, type, job.borrower}].nodes.others += part;
            if (job.borrower.kind == Borrower::Kind::short_job) nodes.short_jobs += part;
        }
    } else if (node.in_service) {
        nodes.idle += 1;
        nodes.idle_while_queued += node.is_wanted ? 1 : 0;
    } else {
        nodes.down += 1;
    }
}

void count_gpus(UsageByKey& counts, const std::string& team, const NodeActivity& node,
                const std::string& type, int count) {
    const std::string name = gpu_type_name(type);
    const int busy = node.jobs.empty() ? 0 : std::min(count, count_of_type(node.gpus_in_use, type));
    const std::vector<double> fractions = fractions_of_jobs(node, type);
    double of_team = 0, of_others = 0;
    for (std::size_t i = 0; i < node.jobs.size(); ++i) {
        const double gpus = busy * fractions[i];
        (node.jobs[i].of_team ? of_team : of_others) += gpus;
        for (const auto& visitor : node.jobs[i].teams) {
            if (visitor != team && gpus > 0) counts[{visitor, name}].gpus.elsewhere += gpus;
        }
    }
    if (team.empty()) return;

    Shares& gpus = counts[{team, name}].gpus;
    const double lent = busy - std::round(of_team);
    gpus.team += busy - lent;
    gpus.others += lent;
    (node.in_service ? gpus.idle : gpus.down) += count - busy;
    if (node.in_service && node.gpus_are_wanted) gpus.idle_while_queued += count - busy;
    for (std::size_t i = 0; i < node.jobs.size() && lent > 0; ++i) {
        const Tenant& job = node.jobs[i];
        if (job.of_team || fractions[i] == 0 || job.borrower.account.empty()) continue;
        const double part = lent * busy * fractions[i] / of_others;
        counts[{team, name, job.borrower}].gpus.others += part;
        if (job.borrower.kind == Borrower::Kind::short_job) gpus.short_jobs += part;
    }
}

/// For each key, by how much what is held changes at each moment. What is held counts as idle.
std::map<UsageKey, std::map<Time, Usage>> steps_of(const std::vector<HeldTime>& held_times,
                                                   const Inventory& inventory,
                                                   const Window& interval) {
    std::map<UsageKey, std::map<Time, Usage>> steps;
    for (const auto& time : held_times) {
        const Window part = time.window & interval;
        const auto traits = inventory.find(time.node);
        if (part.empty() || traits == inventory.end()) continue;
        UsageByKey counts;
        count_node(counts, time.team, {.gpus = traits->second.gpus});
        const auto add = [&](const UsageKey& key, const Usage& count) {
            steps[key][part.start] += count;
            steps[key][part.end] += count * -1;
        };
        for (const auto& [key, count] : counts) {
            add(key, count);
            if (!time.lender.empty())
                add({time.lender, key.gpu_type},
                    {{.on_loan = count.gpus.idle}, {.on_loan = count.nodes.idle}});
        }
    }
    return steps;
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
    count_node_itself(counts, team, node);
    for (const auto& [type, count] : node.gpus) count_gpus(counts, team, node, type, count);
}

BorrowedParts borrowed_parts(const NodeActivity& node) {
    std::vector<double> loads;
    loads.reserve(node.jobs.size());
    for (const Tenant& job : node.jobs) loads.push_back(node.gpus.empty() ? job.cpus : 0);
    for (const auto& [type, count] : node.gpus) {
        const int busy = std::min(count, count_of_type(node.gpus_in_use, type));
        const std::vector<double> fractions = fractions_of_jobs(node, type);
        for (std::size_t i = 0; i < loads.size(); ++i) loads[i] += busy * fractions[i];
    }
    BorrowedParts parts;
    for (std::size_t i = 0; i < loads.size(); ++i) {
        if (node.jobs[i].of_team) continue;
        BorrowedPart& part = parts.at(static_cast<std::size_t>(node.jobs[i].borrower.kind));
        ++part.jobs;
        part.load += static_cast<int>(std::lround(loads[i]));
    }
    return parts;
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
    std::vector<UsageSpan> spans;
    const auto add = [&](const UsageKey& key, const Window& window, const Usage& rate) {
        if (rate != Usage{} && !window.empty())
            spans.push_back({key, window, rate * static_cast<double>(window.end - window.start)});
    };
    for (const auto& [key, changes] : steps_of(held_times, inventory, interval)) {
        Usage known = seen.contains(key) ? seen.at(key) : Usage{}, held;
        known.gpus.elsewhere = known.nodes.elsewhere = 0;
        for (auto at = changes.begin(), next = std::next(at); next != changes.end(); at = next++) {
            const Window window{at->first, next->first};
            held += at->second;
            // With fewer nodes than were seen, there is no telling which of them remain.
            const bool fits =
                known.gpus.held() <= held.gpus.held() && known.nodes.held() <= held.nodes.held();
            Usage rate = fits ? known : Usage{};
            for (const auto unit : {&Usage::gpus, &Usage::nodes}) {
                (rate.*unit).unobserved += (held.*unit).held() - (rate.*unit).held();
                (rate.*unit).on_loan = (held.*unit).on_loan;
            }
            add(key, window, rate);
            // The borrowers of a team's GPU type follow it in the map.
            for (auto each = seen.upper_bound(key);
                 fits && each != seen.end() && each->first.team == key.team &&
                 each->first.gpu_type == key.gpu_type;
                 ++each)
                add(each->first, window, each->second);
        }
    }
    for (const auto& [key, usage] : seen)
        add(key, interval,
            {{.elsewhere = usage.gpus.elsewhere}, {.elsewhere = usage.nodes.elsewhere}});
    return spans;
}

}  // namespace reserve::inline model
