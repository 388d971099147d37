// One node in another's place: for good, or as a stand-in.
#include <fmt/format.h>

#include "access/broken_nodes.hpp"
#include "edits/editing.hpp"
#include "picking/substitutes.hpp"

namespace reserve::edits {
namespace {

std::vector<Window> times_reserved(const State& state, const std::string& node, Time now) {
    std::vector<Window> windows;
    for (const Booking& held : state.bookings_of(node)) {
        if (held.kind != HoldingKind::stand_in) windows.push_back(held.window.from(now));
    }
    return windows;
}

/// Its reservation and its node; 0 and nothing if there is none.
std::pair<ReservationId, std::string> stand_in_for(const State& state, const std::string& node) {
    for (const auto& [id, each] : state.reservations) {
        if (each.origin.stands_in_for == node) return {id, *each.nodes.begin()};
    }
    return {};
}

std::string choose_substitute(Editing& editing, const std::string& node,
                              const std::vector<Window>& needed) {
    const std::string by_name = fmt::format("Name one: reservectl replace {} --with NODE", node);
    editing.site.controller();  // only it knows which nodes are healthy
    const auto known = editing.catalog.inventory().find(node);
    if (known == editing.catalog.inventory().end())
        throw bad_input("Slurm no longer has " + node + ", so nothing tells what is like it",
                        by_name);
    picking::Substitutes substitutes(editing.site, editing.state, *editing.catalog.live_nodes());
    if (const auto choice = substitutes.choose(node, known->second, needed, needed.back().end))
        return choice->node;
    throw Error(
        ErrorKind::conflict,
        fmt::format("no unreserved node in service has the GPUs, CPUs, memory, features and "
                    "partitions of {}",
                    node),
        by_name);
}

/// Why a team could not use the node just now; empty if it could, or if Slurm hides the node.
std::string why_out_of_service(Editing& editing, const std::string& name) {
    editing.site.controller();  // only it knows
    const auto lost = access::lost_to_their_teams(editing.site, editing.state);
    if (lost.contains(name)) return lost.at(name);
    const Node* node = editing.catalog.live_nodes()->find(name);
    return node == nullptr || node->in_service || node->is_awaited ? "" : node->state_and_reason();
}

void warn_if_out_of_service(Editing& editing, const std::string& node) {
    Names& warnings = editing.notes.warnings;
    if (editing.catalog.live_nodes() == nullptr) {
        warnings.push_back(
            fmt::format("cannot reach slurmctld, so whether {} is in service is unknown", node));
    } else if (const std::string trouble = why_out_of_service(editing, node); !trouble.empty()) {
        warnings.push_back(fmt::format("{} is {}, so it takes no jobs either", node, trouble));
    }
}

}  // namespace

void carry_out(Editing& editing, const ReplaceNode& action) {
    State& state = editing.state;
    const std::string& node = action.node;
    if (action.substitute == node) throw bad_input(node + " cannot replace itself");
    const auto needed = times_reserved(state, node, editing.now);
    if (needed.empty() && !times_reserved(state, action.substitute, editing.now).empty()) {
        editing.notes.warnings = {"no team has reserved " + node};
        return;  // as after this very edit
    }
    editing.catalog.check_nodes(NodeSet({node}), state.booked_nodes());
    if (needed.empty()) throw bad_input("no team has reserved " + node, "See: reservectl list");

    const auto [stand_ins_id, stand_in] = stand_in_for(state, node);
    std::string substitute = action.substitute;
    // The node's stand-in is the best choice, since the team's jobs run there already.
    if (substitute.empty() && !stand_in.empty() &&
        times_reserved(state, stand_in, editing.now).empty()) {
        const std::string trouble = why_out_of_service(editing, stand_in);
        if (trouble.empty()) {
            substitute = stand_in;
        } else {
            editing.notes.remarks = {fmt::format("Its stand-in, {}, is {}.", stand_in, trouble)};
        }
    }
    if (stand_ins_id != 0) release_reservation(state, stand_ins_id, editing.now);
    if (substitute.empty()) substitute = choose_substitute(editing, node, needed);
    editing.checks().check_new_nodes(state, NodeSet({substitute}));
    replace_node(state, node, substitute, editing.now);
    editing.notes.picked = editing.notes.claimed = NodeSet({substitute});
    if (!action.substitute.empty()) warn_if_out_of_service(editing, substitute);

    const Inventory& inventory = editing.catalog.inventory();
    if (inventory.contains(node) && inventory.contains(substitute)) {
        NodeTraits wanted = inventory.at(node);
        wanted.features = picking::features_to_compare(editing.site.policy(), node, wanted);
        // A stand-in has the features that were added to the node only while it stands in.
        NodeTraits offered = inventory.at(substitute);
        std::erase_if(offered.features, [&](const std::string& each) {
            return contains(state.setting(node).features, each) &&
                   !contains(state.setting(substitute).features, each);
        });
        if (const Names lacks = picking::shortcomings(wanted, offered); !lacks.empty())
            editing.notes.warnings.push_back(substitute + " has " + join(lacks, "; "));
    }
    const bool was_renamed = !editing.catalog.nodes().contains(node) || state.setting(node).retired;
    if (was_renamed && !state.settings.contains(substitute)) {
        const NodeSetting old = state.setting(node);
        state.set_setting(substitute, {.weight = old.weight, .features = old.features});
        state.set_setting(node, {.retired = old.retired});
    }
}

void carry_out(Editing& editing, const ReplaceDownNodes& action) {
    State& state = editing.state;
    const Time now = editing.now;
    for (const ReservationId id : action.going) release_reservation(state, id, now);
    for (const auto& [node, stands_in_for, end] : action.coming) {
        const Booking* failed = state.booking_at(stands_in_for, now);
        if (failed == nullptr || !failed->flags.replace_down) continue;  // edited meanwhile
        const Window window{now, std::min(end, failed->window.end)};
        const auto is_in_the_way = [&](const Booking& held) {
            return held.window.overlaps(window);
        };
        if (window.empty() || std::ranges::any_of(state.bookings_of(node), is_in_the_way)) continue;
        const Reservation stand_in{
            .team = failed->team,
            .nodes = NodeSet({node}),
            .window = window,
            .lend = failed->lend,
            .origin = {.stands_in_for = stands_in_for},
            .flags = {.extra = failed->flags.extra, .max_time = failed->flags.max_time},
            .kind = HoldingKind::stand_in};
        state.put_reservations({{state.last_reservation + 1, stand_in}});
    }
}

}  // namespace reserve::edits
