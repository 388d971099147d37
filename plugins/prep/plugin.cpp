// PrepPlugins=reserve. Every slurmd and slurmstepd loads this too, so it is a stub that needs only
// libc. In slurmctld it hands each starting job to job_submit_reserve.so, which has the rules.
#include <dlfcn.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurm_version.h>

#include <cstdint>

extern "C" void slurm_error(const char* format, ...) __attribute__((format(printf, 1, 2)));

namespace {

constexpr int prolog_slurmctld_call = 3;  // of Slurm's prep_call_type_t

using CheckStart = void (*)(void* job, bool* answers_later);
CheckStart check_start = nullptr;

bool is_in_slurmctld() {
    return dlsym(RTLD_DEFAULT, "prep_prolog_slurmctld_callback") != nullptr;
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "Gate for team node reservations (reservectl)";
extern const char plugin_type[] = "prep/reserve";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

/// Never fails, which would stop the daemon from starting.
int init() {
    if (!is_in_slurmctld()) return SLURM_SUCCESS;
    // By its soname if slurmctld has it already, else from this plugin's own folder.
    if (void* rules = dlopen("job_submit_reserve.so", RTLD_LAZY))
        check_start = reinterpret_cast<CheckStart>(dlsym(rules, "reserve_check_start"));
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
    *required = call == prolog_slurmctld_call && check_start != nullptr;
}

int prep_p_prolog_slurmctld(void* job, bool* answers_later) {
    if (check_start != nullptr) check_start(job, answers_later);
    return SLURM_SUCCESS;
}

int prep_p_epilog_slurmctld(void* /*job*/, bool* /*answers_later*/) {
    return SLURM_SUCCESS;
}

int prep_p_prolog(void* /*environment*/, void* /*credential*/) {
    return SLURM_SUCCESS;
}

int prep_p_epilog(void* /*environment*/, void* /*credential*/) {
    return SLURM_SUCCESS;
}
}
