#include "config/paths.hpp"

#include <glob.h>
#include <unistd.h>

#include <cstdlib>

#include "base/text.hpp"

namespace reserve::config {
namespace {

/// What slurmd fetches from the controller, into a folder that a reboot empties.
constexpr const char* configless_copy = "/run/slurm/conf/slurm.conf";

}  // namespace

std::string default_slurm_conf_path() {
    return SLURM_CONF_DIR "/slurm.conf";
}

std::string slurm_conf_path() {
    if (const auto named = or_empty(std::getenv("SLURM_CONF")); !named.empty()) {
        return std::string(named);
    }
    const auto usual = default_slurm_conf_path();
    return access(usual.c_str(), F_OK) != 0 && access(configless_copy, F_OK) == 0 ? configless_copy
                                                                                  : usual;
}

std::string policy_path(const std::string& slurm_conf) {
    const auto named = or_empty(std::getenv("RESERVE_CONF"));
    if (!named.empty()) return std::string(named);
    const std::string beside = folder_of(slurm_conf) + "/reserve.yaml";
    return slurm_conf == configless_copy && access(beside.c_str(), F_OK) != 0 ? SLURM_CONF_DIR
               "/reserve.yaml"
                                                                              : beside;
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

Names matching_files(const std::string& pattern) {
    glob_t found{};
    Names paths;
    if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    }
    globfree(&found);
    return paths;
}

}  // namespace reserve::config
