#pragma once

// The header declares the hooks outside its own extern "C".
extern "C" {
#include <slurm/spank.h>
}

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"

/// Reading from a SPANK handle in slurmstepd.
namespace reserve::spank {

/// For the items that are 32-bit numbers, such as S_JOB_ID.
inline std::uint32_t spank_number(spank_t spank, spank_item_t item) {
    std::uint32_t number = 0;
    if (const auto error = spank_get_item(spank, item, &number); error != ESPANK_SUCCESS) {
        throw failure(spank_strerror(error));
    }
    return number;
}

/// A variable of the job's environment. Unlike spank_getenv, for a value of any length.
inline std::optional<std::string> job_variable(spank_t spank, std::string_view name) {
    char** entries = nullptr;
    if (const auto error = spank_get_item(spank, S_JOB_ENV, &entries); error != ESPANK_SUCCESS) {
        throw failure(spank_strerror(error));
    }
    const std::string prefix = std::string(name) + '=';
    for (; entries != nullptr && *entries != nullptr; ++entries) {
        const std::string_view entry = *entries;
        if (entry.starts_with(prefix)) return std::string(entry.substr(prefix.size()));
    }
    return std::nullopt;
}

}  // namespace reserve::spank
