#include "picking/node_finder.hpp"

#include <fmt/format.h>

#include "access/slurm_access.hpp"
#include "fit/fit.hpp"
#include "history/change_text.hpp"
#include "rules/holders.hpp"

namespace reserve::picking {
namespace {

void check_offered(std::string_view what, const std::string& typed, bool found, Names offered) {
    if (typed.empty() || found) return;
    std::erase(offered, "");
    throw bad_input(
        fmt::format("no node has the {} {}", what, quote(typed)),
        offered.empty() ? "" : "The cluster has: " + first_few(sorted_unique(std::move(offered))));
}

void check_plain(const std::string& constraint) {
    const auto has = [&](const char* marks) {
        return constraint.find_first_of(marks) != std::string::npos;
    };
    if (!has("[]()*!") && !(has("|") && has("&,"))) return;
    throw bad_input(
        "cannot use the constraint " + quote(constraint),
        "Write features that a node must all have (a&b), or one of which will do (a|b).");
}

bool is_in_rack(const std::string& rack, const std::string& typed) {
    return typed.empty() || equal_ignoring_case(rack, typed) ||
           equal_ignoring_case(rack, "rack-" + typed);
}

/// Of one type, in any letter case, or of all for "".
std::size_t count_gpus(const NodeTraits& traits, const std::string& typed) {
    std::size_t sum = 0;
    for (const auto& [type, count] : traits.gpus)
        sum += typed.empty() || equal_ignoring_case(type, typed) ? count : 0;
    return sum;
}

bool overlaps_any(const std::vector<Window>& sorted, const Window& window) {
    const auto first = std::ranges::upper_bound(sorted, window.start, {}, &Window::end);
    return first != sorted.end() && first->overlaps(window);
}

}  // namespace

NodeFinder::NodeFinder(const Site& site, const State& state, const Nodes& nodes, std::string team,
                       const Pick& pick, const Criteria& criteria, std::string giver)
    : site_(site),
      state_(state),
      nodes_(nodes),
      team_(std::move(team)),
      giver_(std::move(giver)),
      pick_(pick),
      criteria_(criteria),
      places_(site, criteria_.switches != 0),
      native_(access::SiteReservations::read(site)) {
    check_plain(criteria_.constraint);
    if (criteria_.switches != 0 && !places_.has_switches()) {
        throw bad_input("Slurm has no topology, so nothing tells which nodes share a switch",
                        "Give Slurm a tree or block topology, or ask for a rack.");
    }
    match();
    check_cluster_has_enough();
}

void NodeFinder::match() {
    const Inventory inventory = nodes_.inventory();
    own_gpus_ = history::gpus_of(state_.nodes_of(team_, {}), inventory);
    const NodeSet suitable = fit::suitable_nodes(
        {{.partitions = criteria_.partitions, .constraint = criteria_.constraint}},
        fit::Resources(inventory), nodes_.names);
    std::set<std::string> types, racks, partitions, features;
    bool type_exists = false, rack_exists = false;
    for (const Node& node : nodes_.visible) {
        const std::string rack = places_.rack_of(node.name, node.traits);
        const std::size_t gpus = count_gpus(node.traits, pick_.gpu_type);
        for (const auto& entry : node.traits.gpus) types.insert(entry.first);
        racks.insert(rack);
        partitions.insert(node.traits.partitions.begin(), node.traits.partitions.end());
        features.insert(node.traits.features.begin(), node.traits.features.end());
        type_exists = type_exists || gpus > 0;
        rack_exists = rack_exists || is_in_rack(rack, pick_.rack);

        const std::size_t on_switch = places_.switch_of(node.name);
        if ((gpus == 0 && (criteria_.gpus != 0 || !pick_.gpu_type.empty())) ||
            !is_in_rack(rack, pick_.rack) || !suitable.contains(node.name) ||
            (criteria_.switches != 0 && on_switch == 0) ||
            site_.policy().always_shared.contains(node.name))
            continue;
        matching_.push_back(
            {&node, static_cast<std::size_t>(&node - nodes_.visible.data()),
             rack + " " + node.name.substr(0, node.name.find_last_not_of("0123456789") + 1),
             on_switch, criteria_.gpus != 0 ? gpus : 1});
    }
    check_offered("GPU type", pick_.gpu_type, type_exists, {types.begin(), types.end()});
    check_offered("rack", pick_.rack, rack_exists, {racks.begin(), racks.end()});
    for (const auto& name : criteria_.partitions)
        check_offered("partition", name, partitions.contains(name),
                      {partitions.begin(), partitions.end()});
    for (const auto& name : split(criteria_.constraint, "&|,"))
        check_offered("feature", name, features.contains(name), {features.begin(), features.end()});
}

/// How much the site's reservations take from the team on each node.
ByNode<NodeFinder::Intrusion> NodeFinder::intrusions_during(const std::vector<Window>& windows) {
    const auto intrusion_of = [&](const access::Occurrence& occurrence, const Window& window) {
        const auto& [native, during] = occurrence;
        if (!admits_team_.contains(native))
            admits_team_[native] = access::admits_team(site_, *native, state_, team_);
        if (admits_team_[native] || !native->whole_nodes || has_flag(*native, "TIME_FLOAT"))
            return Intrusion::slight;
        const bool at_the_start = during.contains(window.start);
        // Maintenance reaches every node sooner or later, so it counts less against a node.
        if (has_flag(*native, "MAINT") && !(at_the_start && during.end >= window.end))
            return Intrusion::slight;
        return at_the_start && window == windows.front() ? Intrusion::from_the_start
                                                         : Intrusion::later;
    };
    std::map<const NativeReservation*, Intrusion> worst;
    for (const Window& window : windows) {
        for (const auto& each : native_.during(window))
            worst[each.native] = std::max(worst[each.native], intrusion_of(each, window));
    }
    ByNode<Intrusion> intrusions;
    for (const auto& [native, intrusion] : worst) {
        for (const auto& node : native->nodes)
            intrusions[node] = std::max(intrusions[node], intrusion);
    }
    return intrusions;
}

/// For a team that has GPUs, a node with the same type is best, then one with another, then one
/// with none.
int NodeFinder::unlikeness(const Node& node) const {
    const auto is_own = [&](const auto& entry) { return own_gpus_.contains(entry.first); };
    if (own_gpus_.empty() || std::ranges::any_of(node.traits.gpus, is_own)) return 0;
    return node.traits.gpus.empty() ? 2 : 1;
}

bool NodeFinder::is_fit(const Node& node) const {
    return node.in_service && !node.traits.partitions.empty() &&
           !bar_to_reserving(site_.policy(), state_, node.name);
}

std::size_t NodeFinder::amount() const {
    return criteria_.gpus != 0 ? criteria_.gpus : pick_.count;
}

std::optional<NodeSet> NodeFinder::find(const std::vector<Window>& windows) {
    const Window span = windows.front() | windows.back();
    Neighbours neighbours{nodes_, state_.nodes_of(team_, span)};
    if (!neighbours.own.empty()) neighbours.own_switch = places_.switch_of(*neighbours.own.begin());
    auto intrusions = intrusions_during(windows);
    std::vector<Candidate> free;
    tally_ = {};
    for (const Candidate& candidate : matching_) {
        const Node& node = *candidate.node;
        const auto busy = busy_until_.find(node.name);
        bool is_givers = false, is_taken = false;
        for (const Booking& each : state_.bookings_of(node.name)) {
            if (!overlaps_any(windows, each.window)) continue;
            (each.team == giver_ && each.kind == HoldingKind::own ? is_givers : is_taken) = true;
        }
        if (!giver_.empty() && !is_givers) continue;
        if (is_taken) {
            tally_.taken.push_back(node.name);
            if (!neighbours.own.contains(node.name)) tally_.free_or_others.push_back(&candidate);
        } else if (!is_fit(node)) {
            tally_.unfit.push_back(node.name);
        } else if (intrusions[node.name] == Intrusion::from_the_start) {
            tally_.withheld.push_back(node.name);
        } else if (busy == busy_until_.end() || busy->second <= span.start) {
            tally_.free += candidate.size;
            tally_.free_or_others.push_back(&candidate);
            free.emplace_back(candidate).rank =
                (static_cast<int>(intrusions[node.name]) * 3 + unlikeness(node)) * 2 +
                (node.cpus_used != 0 ? 1 : 0);
        }
    }
    return closest_together(free, amount(), neighbours, criteria_.switches);
}

std::optional<Window> NodeFinder::earliest(Time from, std::optional<Time> length, Time end) {
    // How the amount that nobody holds for long enough changes with the start.
    std::map<Time, std::int64_t> steps{{from, 0}};
    for (const Candidate& each : matching_) {
        if (!is_fit(*each.node)) continue;
        const auto busy = busy_until_.find(each.node->name);
        std::vector<Window> free{{busy == busy_until_.end() ? from : std::max(from, busy->second)}};
        for (const Booking& held : state_.bookings_of(each.node->name)) subtract(free, held.window);
        for (const Window& gap : free) {
            const Time last_start = length ? gap.end - *length : gap.end >= end ? end - 1 : 0;
            if (gap.empty() || last_start < gap.start) continue;
            steps[gap.start] += static_cast<std::int64_t>(each.size);
            steps[last_start + 1] -= static_cast<std::int64_t>(each.size);
        }
    }
    for (const auto& each : native_.during({from})) steps.try_emplace(each.window.end);

    constexpr int most_starts_tried = 200;
    int tries = 0;
    std::int64_t free = 0;
    for (const auto& [start, step] : steps) {
        free += step;
        if (step < 0 || std::cmp_less(free, amount())) continue;
        if (++tries > most_starts_tried) break;
        const Window window{start, length ? start + *length : end};
        if (find({window})) return window;
    }
    return std::nullopt;
}

void NodeFinder::check_cluster_has_enough() const {
    std::size_t all = 0;
    Names names;
    for (const Candidate& each : matching_) {
        all += each.size;
        names.push_back(each.node->name);
    }
    if (all >= amount()) return;
    const std::string asked = count_of(amount(), criteria_.gpus != 0 ? "GPU" : "node");
    if (all == 0)
        throw bad_input(fmt::format("asked for {}, but no node meets all of that", asked));
    throw bad_input(fmt::format("asked for {}, but there are only {} such to pick from: {}", asked,
                                all, NodeSet(std::move(names)).brief()),
                    "Ask for fewer.");
}

Error NodeFinder::shortage(const std::string& hint) const {
    const auto listed = [](std::string_view label, const Names& names) {
        return names.empty() ? "" : fmt::format("; {}: {}", label, NodeSet(names).brief());
    };
    const std::string asked = count_of(amount(), criteria_.gpus != 0 ? "GPU" : "node");
    const std::string lack =
        tally_.free >= amount()
            ? fmt::format("{} on {}, but those that are free are on more", asked,
                          criteria_.switches == 1 ? "1 switch"
                                                  : fmt::format("{} switches", criteria_.switches))
        : !giver_.empty()
            ? fmt::format("{}, but {} has {} to give then", asked, giver_,
                          tally_.free == 0 ? "none" : fmt::format("only {}", tally_.free))
            : fmt::format("{}, but {} free", asked,
                          tally_.free == 1 ? "only 1 is" : fmt::format("{} are", tally_.free));
    std::vector<Candidate> with_others;
    with_others.reserve(tally_.free_or_others.size());
    for (const Candidate* each : tally_.free_or_others) with_others.push_back(*each);
    const bool others_block =
        closest_together(with_others, amount(), {nodes_, {}}, criteria_.switches).has_value();
    return {others_block ? ErrorKind::conflict : ErrorKind::bad_input,
            fmt::format("asked for {}{}{}{}", lack, listed("reserved", tally_.taken),
                        listed("out of service", tally_.unfit),
                        listed("in Slurm's own reservations", tally_.withheld)),
            hint};
}

}  // namespace reserve::picking
