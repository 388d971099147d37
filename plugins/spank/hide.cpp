#include "spank/hide.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "spank/devices.hpp"
#include "spank/topology.hpp"

namespace reserve::spank {
namespace {

void enter_own_mount_namespace() {
    // MS_SLAVE keeps our mounts from the node, while the node's later mounts, such as automounted
    // homes, still reach the task.
    if (unshare(CLONE_NEWNS) != 0 ||
        mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) {
        throw failure("cannot make a mount namespace: " + system_error_text());
    }
}

/// Opening gives EACCES, even to root. The file looks as before, so nothing tries to remake it.
bool forbid_device(const char* path) {
    return mount(path, path, nullptr, MS_BIND, nullptr) == 0 &&
           mount(nullptr, path, nullptr, MS_REMOUNT | MS_BIND | MS_NODEV, nullptr) == 0;
}

/// Opening gives ENOENT: /proc/mounts is a relative link, which leads nowhere from another folder.
bool cover_with_dangling_link(const char* path) {
    const Descriptor link(open("/proc/mounts", O_PATH | O_NOFOLLOW | O_CLOEXEC));
    const auto source = fmt::format("/proc/self/fd/{}", link.get());
    return link && mount(source.c_str(), path, nullptr, MS_BIND, nullptr) == 0;
}

void hide_device(const std::string& path) {
    // ROCm skips a render node that is missing, but gives up on all GPUs when one says EACCES.
    const bool is_drm = major(device_number(path).value_or(0)) == drm_major;
    if (!(is_drm ? cover_with_dangling_link(path.c_str()) : forbid_device(path.c_str()))) {
        throw failure(fmt::format("cannot mount over {}: {}", quote(path), system_error_text()));
    }
}

}  // namespace

void wait_for_step_cgroup(const gpu::GpuFiles& files, const gpu::GpuIndexes& allocated) {
    using namespace std::chrono_literals;
    if (std::ranges::includes(allocated, openable_gpus(files, allocated))) return;
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    while (shares_cgroups_with_parent() && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(2ms);
    }
}

Hiding hide_foreign_gpus(const gpu::GpuFiles& files, const gpu::GpuIndexes& allocated, int first) {
    Hiding hiding;
    try {
        for (const int gpu : openable_gpus(files, allocated)) {
            if (gpu < first || std::ranges::binary_search(allocated, gpu)) continue;
            if (hiding.hidden.empty()) enter_own_mount_namespace();
            for (const auto& path : gpu::files_leading_to(gpu, files, allocated)) {
                if (can_open_device(path)) hide_device(path);
            }
            hiding.hidden.push_back(gpu);
        }
    } catch (const Error& error) {
        hiding.failure = error.what();
    }
    return hiding;
}

}  // namespace reserve::spank
