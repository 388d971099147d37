#include "picking/closeness.hpp"

#include <set>

namespace reserve::picking {
namespace {

using Candidates = std::vector<const Candidate*>;

std::size_t size_of(const Candidates& some) {
    std::size_t sum = 0;
    for (const Candidate* each : some) sum += each->size;
    return sum;
}

/// The shortest run that has the amount, with the fewest changes of kind, then the fewest gaps,
/// then next to `own`. The caller has checked that the pool has enough.
Candidates closest_run(const Candidates& pool, std::size_t amount, const Nodes& nodes,
                       const NodeSet& own) {
    std::vector<std::size_t> breaks(pool.size());
    for (std::size_t i = 1; i < pool.size(); ++i)
        breaks[i] = breaks[i - 1] + (pool[i]->kind != pool[i - 1]->kind ? 1 : 0);
    const auto is_own = [&](std::size_t position) {
        return position < nodes.visible.size() && own.contains(nodes.visible[position].name);
    };
    // The cost comes first, and then where the run begins.
    std::optional<std::tuple<std::size_t, std::size_t, std::size_t, std::size_t, bool, std::size_t>>
        best;
    for (std::size_t first = 0, end = 0, sum = 0;; sum -= pool[first++]->size) {
        while (sum < amount && end < pool.size()) sum += pool[end++]->size;
        if (sum < amount) break;
        const std::size_t low = pool[first]->position, high = pool[end - 1]->position;
        const std::tuple run(end - first, sum, breaks[end - 1] - breaks[first], high - low,
                             !is_own(low - 1) && !is_own(high + 1), first);
        best = std::min(best.value_or(run), run);
    }
    const auto first = pool.begin() + static_cast<std::ptrdiff_t>(std::get<5>(best.value()));
    return {first, first + static_cast<std::ptrdiff_t>(std::get<0>(best.value()))};
}

/// Returns the nodes of as few switches as have the amount, which the pool does. It takes the
/// largest until one switch could supply the rest, and then the smallest that can, so that large
/// ones stay whole for later requests.
std::vector<Candidates> fewest_switches(const Candidates& pool, std::size_t amount,
                                        std::size_t own_switch) {
    std::map<std::size_t, Candidates> by_switch;
    for (const Candidate* each : pool) by_switch[each->on_switch].push_back(each);
    std::multimap<std::size_t, Candidates> by_size;
    for (auto& entry : by_switch) by_size.emplace(size_of(entry.second), std::move(entry.second));
    std::vector<Candidates> chosen;
    while (by_size.rbegin()->first < amount) {
        auto largest = by_size.extract(by_size.lower_bound(by_size.rbegin()->first));
        amount -= largest.key();
        chosen.push_back(std::move(largest.mapped()));
    }
    const auto smallest = by_size.lower_bound(amount);
    const auto own = std::find_if(smallest, by_size.end(), [&](const auto& entry) {
        return own_switch != 0 && entry.second.front()->on_switch == own_switch;
    });
    chosen.push_back((own != by_size.end() ? own : smallest)->second);
    return chosen;
}

}  // namespace

std::optional<NodeSet> closest_together(const std::vector<Candidate>& candidates,
                                        std::size_t amount, const Neighbours& neighbours,
                                        std::size_t most_switches) {
    std::set<int> ranks;
    for (const Candidate& each : candidates) ranks.insert(each.rank);
    for (const int worst : ranks) {
        Candidates pool;
        for (const Candidate& each : candidates) {
            if (each.rank <= worst) pool.push_back(&each);
        }
        if (size_of(pool) < amount) continue;
        const auto switches = fewest_switches(pool, amount, neighbours.own_switch);
        if (most_switches != 0 && switches.size() > most_switches) continue;

        Names names;
        for (const Candidates& on_switch : switches) {
            std::map<int, Candidates> by_rank;
            for (const Candidate* each : on_switch) by_rank[each->rank].push_back(each);
            for (const auto& [rank, some] : by_rank) {
                if (amount == 0) break;
                const Candidates run = closest_run(some, std::min(amount, size_of(some)),
                                                   neighbours.nodes, neighbours.own);
                amount -= std::min(amount, size_of(run));
                for (const Candidate* each : run) names.push_back(each->node->name);
            }
        }
        return NodeSet(std::move(names));
    }
    return std::nullopt;
}

}  // namespace reserve::picking
