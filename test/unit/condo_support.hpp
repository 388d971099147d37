#pragma once

#include "base/error.hpp"
#include "config/manifest_writer.hpp"
#include "edits/apply.hpp"
#include "support/catch.hpp"

/// What the tests of manifests, imports, undo and reports share.
namespace condo {

using namespace reserve;

constexpr Time today = 1'800'000'000;  // 2027-01-15T08:00:00Z

/// A cluster of cpu[1-2],gpu[1-4], with cpu2 always shared, and five accounts.
inline NameChecks lab_checks() {
    const auto among = [](const Names& known) {
        return [known](const std::string& name) {
            if (!contains(known, lower(name))) throw bad_input("unknown name " + quote(name));
            return lower(name);
        };
    };
    const auto account = among({"vision", "speech", "guests", "optics", "geo"});
    return {account,
            among({"staff"}),
            among({"alice", "bob"}),
            account,
            NodeSet::parse("cpu[1-2],gpu[1-4]"),
            {.always_shared = NodeSet::parse("cpu2")}};
}

inline Names apply_text(State& state, const std::string& text,
                        const edits::ApplyOptions& options = {}, Time now = today) {
    return edits::apply_manifest(state, config::parse_manifest(text, "m.yaml"), options,
                                 lab_checks(), now);
}

inline State state_from(const std::string& text) {
    State state;
    apply_text(state, text);
    return state;
}

/// The entries as they are written, without their dashes.
inline Names entries_of(const config::Manifest& manifest) {
    Names entries;
    for (const auto& line : split(config::write_manifest(manifest), "\n")) {
        if (line.starts_with("- ")) entries.push_back(line.substr(2));
    }
    return entries;
}

inline Names entries_of(const State& state, Time now = today) {
    return entries_of(config::manifest_of(state, now));
}

template <class Action>
std::optional<ErrorKind> kind_of_error(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error.kind();
    }
    return std::nullopt;
}

}  // namespace condo
