// A directory service, libnss_hanging.so.2, that knows nothing. Asked for a user's groups by
// slurmctld or the gate, it hangs for as long as /run/lab/directory-hangs exists.
#define _GNU_SOURCE
#include <errno.h>
#include <nss.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): glibc's name for it
enum nss_status _nss_hanging_initgroups_dyn(void) {
    const int is_ours = strcmp(program_invocation_short_name, "slurmctld") == 0 ||
                        strcmp(program_invocation_short_name, "reserve-gate") == 0;
    while (is_ours && access("/run/lab/directory-hangs", F_OK) == 0) usleep(50000);
    return NSS_STATUS_NOTFOUND;
}
