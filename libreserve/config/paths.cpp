#include "config/paths.hpp"

#include <unistd.h>

#include <cstdlib>

#include "base/text.hpp"

namespace reserve {

std::string default_slurm_conf_path() {
    return SLURM_CONF_DIR "/slurm.conf";
}

std::string slurm_conf_path() {
    constexpr const char* configless_copy = "/run/slurm/conf/slurm.conf";
    if (const auto named = or_empty(std::getenv("SLURM_CONF")); !named.empty()) {
        return std::string(named);
    }
    const auto usual = default_slurm_conf_path();
    return access(usual.c_str(), F_OK) != 0 && access(configless_copy, F_OK) == 0 ? configless_copy
                                                                                  : usual;
}

std::string policy_path(const std::string& slurm_conf) {
    const auto named = or_empty(std::getenv("RESERVE_CONF"));
    return named.empty() ? folder_of(slurm_conf) + "/reserve.yaml" : std::string(named);
}

std::string default_plugin_folder() {
    return PLUGIN_DIR;
}

std::string gate_path() {
    return SBIN_DIR "/reserve-gate";
}

std::string folder_of(const std::string& path) {
    const auto slash = path.rfind('/');
    return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

}  // namespace reserve
