// reserve --count

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "config/rack_pattern.hpp"
#include "ops/show/site_reservations.hpp"
#include "ops/show/slurm_access.hpp"
#include "ops/write/editing.hpp"
#include "rules/holders.hpp"

namespace reserve {
namespace {

struct Candidate {
    const Node* node;
    std::size_t position;  ///< among all nodes
    std::string kind;      ///< rack and name without its number: neighbours have the same
};

void check_offered(std::string_view what, const std::string& typed, bool found,
                   const Names& offered) {
    if (typed.empty() || found) return;
    throw bad_input(
        fmt::format("no node has the {} {}", what, quote(typed)),
        offered.empty() ? "" : "The cluster has: " + join(sorted_unique(offered), ", "));
}

std::vector<Candidate> matching_nodes(const Snapshot& snapshot, const Nodes& nodes,
                                      const Pick& criteria) {
    const RackPattern racks(snapshot.policy().rack_pattern);
    std::vector<Candidate> matching;
    Names all_types, all_racks;
    bool type_exists = false, rack_exists = false;
    for (const Node& node : nodes.visible) {
        bool has_type = criteria.gpu_type.empty();
        for (const auto& [type, count] : node.traits.gpus) {
            has_type = has_type || equal_ignoring_case(type, criteria.gpu_type);
            if (!type.empty()) all_types.push_back(type);
        }
        const std::string rack = racks.rack_of(node.name, node.traits.features).value_or("");
        if (!rack.empty()) all_racks.push_back(rack);
        const bool in_rack = criteria.rack.empty() || equal_ignoring_case(rack, criteria.rack) ||
                             equal_ignoring_case(rack, "rack-" + criteria.rack);
        type_exists = type_exists || has_type;
        rack_exists = rack_exists || in_rack;
        if (!has_type || !in_rack) continue;
        matching.push_back(
            {&node, static_cast<std::size_t>(&node - nodes.visible.data()),
             rack + " " + node.name.substr(0, node.name.find_last_not_of("0123456789") + 1)});
    }
    check_offered("GPU type", criteria.gpu_type, type_exists, all_types);
    check_offered("rack", criteria.rack, rack_exists, all_racks);
    return matching;
}

/// The run of `count` with the fewest changes of kind, then the fewest gaps, then next to `own`.
Names closest_run(const std::vector<Candidate>& pool, std::size_t count, const Nodes& nodes,
                  const NodeSet& own) {
    std::vector<std::size_t> breaks(pool.size());
    for (std::size_t i = 1; i < pool.size(); ++i) {
        breaks[i] = breaks[i - 1] + (pool[i].kind != pool[i - 1].kind ? 1 : 0);
    }
    const auto is_own = [&](std::size_t position) {
        return position < nodes.visible.size() && own.contains(nodes.visible[position].name);
    };
    const auto cost = [&](std::size_t first) {
        const Candidate &low = pool[first], &high = pool[first + count - 1];
        return std::tuple(breaks[first + count - 1] - breaks[first], high.position - low.position,
                          !is_own(low.position - 1) && !is_own(high.position + 1));
    };
    std::size_t best = 0;
    for (std::size_t first = 1; first + count <= pool.size(); ++first) {
        if (cost(first) < cost(best)) best = first;
    }
    Names names;
    for (std::size_t i = best; i < best + count; ++i) names.push_back(pool[i].node->name);
    return names;
}

/// How much the site's reservations take from a team that holds a node, from best to worst.
enum class Intrusion { none, slight, later, from_the_start };

Intrusion intrusion_of(const Occurrence& occurrence, const Window& window, bool admits_team) {
    const auto& [native, during] = occurrence;
    if (admits_team || !native->whole_nodes || has_flag(*native, "TIME_FLOAT"))
        return Intrusion::slight;
    const bool at_the_start = during.contains(window.start);
    // Maintenance comes to every node in the end.
    if (has_flag(*native, "MAINT") && !(at_the_start && during.end >= window.end))
        return Intrusion::slight;
    return at_the_start ? Intrusion::from_the_start : Intrusion::later;
}

/// Chooses healthy nodes that nobody holds during `window`: clear of the site's reservations and
/// idle if there are enough, and as close together as possible. Throws a conflict if only other
/// teams' nodes would make up the number.
NodeSet pick_nodes(Site& site, const Snapshot& snapshot, const Nodes& nodes,
                   const std::string& team, const Pick& criteria, const Window& window) {
    const State& state = snapshot.state();
    const SiteReservations reservations = SiteReservations::read(site);
    ByNode<Intrusion> intrusions;
    for (const auto& each : reservations.during(window)) {
        const Intrusion intrusion =
            intrusion_of(each, window, admits_team(site, *each.native, state, team));
        for (const auto& node : each.native->nodes)
            intrusions[node] = std::max(intrusions[node], intrusion);
    }
    std::map<std::pair<Intrusion, bool>, std::vector<Candidate>> best_first;
    std::size_t free = 0;
    Names taken, unfit, withheld;
    for (auto& candidate : matching_nodes(snapshot, nodes, criteria)) {
        const Node& node = *candidate.node;
        const auto bar = bar_to_reserving(snapshot.policy(), state, node.name);
        if (bar == Bar::always_shared) continue;
        if (std::ranges::any_of(state.bookings_of(node.name), [&](const Booking& each) {
                return each.window.overlaps(window);
            })) {
            taken.push_back(node.name);
        } else if (!node.in_service || node.traits.partitions.empty() || bar) {
            unfit.push_back(node.name);
        } else if (intrusions[node.name] == Intrusion::from_the_start) {
            withheld.push_back(node.name);
        } else {
            best_first[{intrusions[node.name], node.cpus_used != 0}].push_back(
                std::move(candidate));
            ++free;
        }
    }
    const NodeSet own = state.nodes_of(team, window);
    if (free < criteria.count) {
        const bool others_block = free + (NodeSet(taken) - own).size() >= criteria.count;
        const auto listed = [](std::string_view label, const Names& names) {
            return names.empty() ? "" : fmt::format("; {}: {}", label, NodeSet(names).brief());
        };
        throw Error(others_block ? ErrorKind::conflict : ErrorKind::bad_input,
                    fmt::format("asked for {}, but {} free{}{}{}", count_of(criteria.count, "node"),
                                free == 1 ? "only 1 is" : fmt::format("{} are", free),
                                listed("reserved", taken), listed("out of service", unfit),
                                listed("in Slurm's own reservations", withheld)),
                    "Ask for fewer, or see who has them: reservectl nodes");
    }
    Names names;
    for (const auto& [rank, pool] : best_first) {
        const std::size_t count = std::min<std::size_t>(pool.size(), criteria.count - names.size());
        if (count == 0) break;
        const Names run = closest_run(pool, count, nodes, own);
        names.insert(names.end(), run.begin(), run.end());
    }
    return NodeSet(std::move(names));
}

/// Without the options that only say how to run it or print its answer.
Names words_that_ask(const std::string& command) {
    Names words = split(command, " ");
    std::erase_if(words, [](const auto& word) {
        return word == "--json" || word == "--dry-run" || word == "--more";
    });
    return words;
}

struct EarlierPick {
    NodeSet nodes;
    ChangeId change;
};

/// What the same pick gave the team, if it still has all of that.
std::optional<EarlierPick> earlier_pick(const Editing& editing, const std::string& team,
                                        const Pick& pick) {
    const State& state = editing.state;
    std::optional<EarlierPick> found;
    ChangeId last = 0;
    for (const auto& [terms, nodes] :
         group_bookings(state, editing.now, Grouping::by_reservation)) {
        if (terms.team != team) continue;
        last = std::max(last, terms.change);
        if (state.reservations.at(terms.reservation).origin.pick == pick &&
            nodes.size() >= pick.count && (!found || terms.change > found->change))
            found = {nodes, terms.change};
    }
    if (found) return found;

    // Format 1 stored no pick, so there the team's last change has to be this very command.
    const Store store = editing.site.open_store(Connection::Use::read);
    const auto entry = store.history_entry(last);
    if (!entry || words_that_ask(entry->command) != words_that_ask(editing.command))
        return std::nullopt;
    const State added = store.change(last).added;
    if (!added.reservations.empty() || !ChangeSet::between(added, state).removed.empty())
        return std::nullopt;
    return EarlierPick{added.booked_nodes(), last};
}

}  // namespace

/// The nodes are picked inside the transaction, so two picks at once get different ones.
void carry_out(Editing& editing, const edits::PickNodes& action) {
    const std::string team = editing.catalog.team(action.request.team, editing.state);
    Pick pick = action.pick;
    pick.gpu_type = lower(pick.gpu_type);
    pick.rack = lower(pick.rack);
    if (const auto earlier = action.more ? std::nullopt : earlier_pick(editing, team, pick)) {
        editing.notes.picked = earlier->nodes;
        editing.notes.remarks = {
            fmt::format("This command picked {} in change {}. To add as many again, use --more.",
                        earlier->nodes.brief(), earlier->change)};
        return;
    }
    editing.site.controller();  // only it knows which nodes are healthy
    BookingRequest request = action.request;
    request.nodes = pick_nodes(
        editing.site, editing.site.snapshot(editing.state, editing.catalog.nodes()),
        *editing.catalog.live_nodes(), team, action.pick, requested_window(request, editing.now));
    editing.notes.picked = request.nodes;
    carry_out(editing, edits::Reserve{std::move(request)}, std::move(pick));
}

}  // namespace reserve
