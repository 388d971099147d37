#pragma once

#include <string_view>

#include "base/text.hpp"

// Exported by every Slurm daemon and command that loads plugins.
extern "C" {
void slurm_info(const char* format, ...) __attribute__((format(printf, 1, 2)));
void slurm_error(const char* format, ...) __attribute__((format(printf, 1, 2)));
}

namespace reserve {

inline void log_info(std::string_view message) {
    slurm_info("reserve: %s", printable(message).c_str());
}

inline void log_error(std::string_view message) {
    slurm_error("reserve: %s", printable(message).c_str());
}

}  // namespace reserve
