#pragma once

#include "config/manifest.hpp"

namespace reserve::config {

/// The state as a manifest, sorted. A start that has passed is left out, so the result stays the
/// same until the state changes or a reservation starts or ends.
Manifest manifest_of(const State& state, Time now);

/// YAML, an entry a line, between the two lines that show it to be whole.
std::string write_manifest(const Manifest& manifest);

/// A reason as it reads back from a manifest: what is neither text, tab nor line break is escaped.
std::string reason_as_written(const std::string& reason);

}  // namespace reserve::config
