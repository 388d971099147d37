// PrepPlugins=reserve. Every slurmd and slurmstepd loads this too, so it is a stub that needs only
// libc. In slurmctld it hands each job that starts or ends to job_submit_reserve.so, which has the
// rules.
#include <dlfcn.h>
#include <link.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurm_version.h>

#include <cstdint>
#include <cstring>

extern "C" {
void slurm_error(const char* format, ...) __attribute__((format(printf, 1, 2)));

/// Not constant: see take_release_of_daemon.
std::uint32_t plugin_version = SLURM_VERSION_NUMBER;
}

namespace {

constexpr int prolog_slurmctld_call = 3, epilog_slurmctld_call = 4;  // of Slurm's prep_call_type_t

using CheckStart = void (*)(void* job, bool* answers_later);
CheckStart check_start = nullptr;
using NoteEnd = void (*)(void* job);
NoteEnd note_end = nullptr;

bool is_in_slurmctld() {
    return dlsym(RTLD_DEFAULT, "prep_prolog_slurmctld_callback") != nullptr;
}

/// 0 for a library that is no plugin.
std::uint32_t release_of(void* library) {
    const auto* release = static_cast<const std::uint32_t*>(dlsym(library, "plugin_version"));
    return release != nullptr ? *release : 0;
}

/// A daemon stops at a plugin whose plugin_version is not its own release, down to the last number.
/// This stub uses nothing that differs between releases, and an upgrade of Slurm must not stop
/// every slurmd. Slurm reads the number only once the file is loaded, so this runs in time to copy
/// it from the authentication plugin, which every daemon has loaded and accepted by then.
[[gnu::constructor]] void take_release_of_daemon() {
    link_map* loaded = nullptr;
    if (dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0)
        return;
    for (; loaded != nullptr; loaded = loaded->l_next) {
        const char* name = std::strrchr(loaded->l_name, '/');
        if (name == nullptr || std::strstr(name, "/auth_") == nullptr) continue;
        void* const library = dlopen(loaded->l_name, RTLD_LAZY | RTLD_NOLOAD);
        if (library == nullptr) continue;
        const std::uint32_t release = release_of(library);
        dlclose(library);
        if (release == 0) continue;
        plugin_version = release;
        return;
    }
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "Gate for team node reservations (reservectl)";
extern const char plugin_type[] = "prep/reserve";

/// Never fails, which would stop the daemon from starting.
int init() {
    if (!is_in_slurmctld()) return SLURM_SUCCESS;
    // By its soname if slurmctld has it already, else from this plugin's own folder.
    void* const rules = dlopen("job_submit_reserve.so", RTLD_LAZY);
    // It reads slurmctld's own structures, and Slurm has judged it only if JobSubmitPlugins lists
    // it.
    if (rules != nullptr && release_of(rules) != plugin_version) {
        slurm_error(
            "reserve: no start will be checked: job_submit_reserve.so was built for another Slurm "
            "release. Rebuild reservectl, and restart slurmctld");
        return SLURM_SUCCESS;
    }
    if (rules != nullptr) {
        check_start = reinterpret_cast<CheckStart>(dlsym(rules, "reserve_check_start"));
        note_end = reinterpret_cast<NoteEnd>(dlsym(rules, "reserve_note_end"));
    }
    if (check_start == nullptr) {
        slurm_error(
            "reserve: no start will be checked: %s. Install reservectl-controller, and "
            "restart slurmctld",
            dlerror());
    }
    return SLURM_SUCCESS;
}

int fini() {
    return SLURM_SUCCESS;
}

/// Not used: 22.05 does not register them when a reconfigure brings the plugin in.
void prep_p_register_callbacks(void* /*callbacks*/) {}

void prep_p_required(int call, bool* required) {
    *required = (call == prolog_slurmctld_call && check_start != nullptr) ||
                (call == epilog_slurmctld_call && note_end != nullptr);
}

int prep_p_prolog_slurmctld(void* job, bool* answers_later) {
    if (check_start != nullptr) check_start(job, answers_later);
    return SLURM_SUCCESS;
}

int prep_p_epilog_slurmctld(void* job, bool* /*answers_later*/) {
    if (note_end != nullptr) note_end(job);
    return SLURM_SUCCESS;
}

int prep_p_prolog(void* /*environment*/, void* /*credential*/) {
    return SLURM_SUCCESS;
}

int prep_p_epilog(void* /*environment*/, void* /*credential*/) {
    return SLURM_SUCCESS;
}
}
