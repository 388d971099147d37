#pragma once

#include <cstdlib>

#include "base/choice.hpp"
#include "base/text.hpp"
#include "commands/command.hpp"
#include "simulation/world.hpp"
#include "support/catch.hpp"

namespace reserve::sim {

/// For the tests on the simulated cluster.

constexpr Time an_hour = 3600, a_day = 24 * an_hour;

inline edits::Edit reserving(const std::string& team, std::string_view list,
                             const std::string& from = "") {
    return {edits::Reserve{{.team = team, .nodes = NodeSet::parse(list), .take_from = from}}};
}

/// As if reservectl had died right after its commit, with no early exclude before it.
inline void reserve_without_sync(World& world, const std::string& team, std::string_view list) {
    world.run([&](Site& site) {
        site.open_store(store::Connection::Use::write)
            .commit(
                {},
                [&](State& state, Time now) {
                    book(state, {team, NodeSet::parse(list)}, now);
                },
                site.machine().clock);
    });
}

inline std::string open_to(const World& world, JobId id) {
    return world.slurm.open_to(world.record(id).job).str();
}

inline Events events_of(const World& world, EventKind kind) {
    Events events = world.store().events();
    std::erase_if(events, [&](const Event& each) { return each.kind != kind; });
    return events;
}

/// "started vision n1", for each event so far.
inline Names story_of(const World& world) {
    Names lines;
    for (const Event& each : world.store().events())
        lines.push_back(spelling(each.kind) + " " + each.team + " " + each.nodes.str());
    return lines;
}

/// The edit that a command makes of these arguments, which go by their names in the API.
inline edits::Edit edit_of(const std::string& name, const std::map<std::string, std::string>& texts,
                           const std::map<std::string, bool>& flags, Time now) {
    const auto dashed = [](std::string field) {
        std::ranges::replace(field, '_', '-');
        return field;
    };
    cli::Invocation invocation{&*std::ranges::find(cli::all_commands(), name, &cli::Command::name)};
    invocation.arguments.from_api = true;
    auto& values = invocation.arguments.values;
    for (const auto& [field, text] : texts) {
        std::string argument = "--" + dashed(field);
        for (const cli::Operand& operand : invocation.command->operands) {
            if (cli::field_name(operand.name) == field) argument = operand.name;
        }
        values[argument] = {text};
    }
    for (const auto& [field, is_set] : flags) values[(is_set ? "--" : "--no-") + dashed(field)];
    return invocation.edit(now);
}

/// Runs `reserve` with these options, by their names in the API.
inline write::WriteResult reserve_by(World& world, const std::map<std::string, std::string>& texts,
                                     const std::map<std::string, bool>& flags = {}) {
    return world.write(edit_of("reserve", texts, flags, world.now));
}

/// The message and the hint of the Error that the call throws.
inline std::string refusal_of(const std::function<void()>& call) {
    try {
        call();
    } catch (const Error& error) {
        return error.what() + std::string(" | ") + error.hint();
    }
    return "no refusal";
}

/// Calls `attempt` with each kind of fault at each step, until one no longer strikes. Returns how
/// many steps there were. With RESERVE_TEST_FAULTS=some each step gets one kind, in turn.
inline int at_every_step(const std::function<bool(const Fault&)>& attempt) {
    static int calls = 0;
    const int turn = calls++;
    const bool tries_some = or_empty(std::getenv("RESERVE_TEST_FAULTS")) == "some";
    for (int step = 1;; ++step) {
        for (int kind = 0; kind < fault_kinds; ++kind) {
            if (tries_some && kind != (step + turn) % fault_kinds) continue;
            CAPTURE(step, kind);
            if (!attempt({step, static_cast<FaultKind>(kind)})) return step - 1;
        }
    }
}

}  // namespace reserve::sim
