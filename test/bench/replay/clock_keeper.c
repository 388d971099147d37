// replay_clock_keeper SPEED: moves the clock of clock.h on whenever every other thread in this PID
// namespace sleeps, to at most SPEED times the real rate. All of them must share one CPU with it.
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "clock.h"

static const int64_t shortest_nap = 20000, longest_nap = 1000000;

// The open stat file of each thread, oldest first.
enum { most_threads = 4096 };
static int threads[most_threads];
static int thread_count;

static void fail(const char* what) {
    perror(what);
    exit(1);
}

static int64_t real_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return nanoseconds_in(&now);
}

static const char* text_of(int file) {
    static char text[128];
    const ssize_t length = pread(file, text, sizeof text - 1, 0);
    if (length <= 0) return NULL;
    text[length] = '\0';
    return text;
}

static long last_number_in(int file) {
    const char* text = text_of(file);
    if (text == NULL) fail("/proc");
    const char* space = strrchr(text, ' ');
    return atol(space != NULL ? space : text);
}

// Ids are given out in turn, and /proc/loadavg has the latest. That is far cheaper than listing
// the threads of every process before each jump.
static void open_new_threads(void) {
    static int load = -1;
    static long id, id_limit;
    if (load < 0) {
        load = open("/proc/loadavg", O_RDONLY);
        id_limit = last_number_in(open("/proc/sys/kernel/pid_max", O_RDONLY));
    }
    for (const long latest = last_number_in(load); id != latest;) {
        id = (id + 1) % id_limit;
        if (id == getpid()) continue;
        char path[64];
        snprintf(path, sizeof path, "/proc/%ld/task/%ld/stat", id, id);
        const int file = open(path, O_RDONLY);
        if (file < 0 && (errno == ENOENT || errno == ESRCH)) continue;
        if (file < 0 || thread_count == most_threads) fail(path);
        threads[thread_count++] = file;
    }
}

static bool all_threads_sleep(void) {
    open_new_threads();
    // The newest are the likeliest to be at work.
    for (int i = thread_count - 1; i >= 0; --i) {
        const char* text = text_of(threads[i]);
        if (text == NULL) {
            close(threads[i]);
            memmove(threads + i, threads + i + 1, (size_t)(--thread_count - i) * sizeof *threads);
            continue;
        }
        const char state = strrchr(text, ')')[2];
        if (state == 'R' || state == 'D') return false;
    }
    return true;
}

static long context_switches(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

// Returns the earliest deadline, which is in the past if it woke anyone, or 0 if there is none.
static int64_t wake_the_due(struct shared_clock* clock) {
    const int64_t now = real_now() + clock->skipped;
    int64_t earliest = 0;
    for (struct sleeper* each = clock->sleepers; each < clock->sleepers + most_sleepers; ++each) {
        const int64_t until = each->until;
        if (until == 0) continue;
        if (earliest == 0 || until < earliest) earliest = until;
        const int64_t thread = each->thread;
        if (until > now || syscall(SYS_tkill, thread, wake_signal) == 0 || errno != ESRCH) continue;
        // It has ended. Unless it did so in the midst of its wait, the place is another's by now.
        if (each->thread == thread) each->until = each->thread = 0;
    }
    return earliest;
}

int main(int count, char** arguments) {
    if (count != 2) return 2;
    const double speed = atof(arguments[1]);
    struct shared_clock* clock = map_the_clock();
    prctl(PR_SET_TIMERSLACK, 1);
    const int64_t began = real_now();
    for (int64_t nap = shortest_nap;;) {
        // If another thread had the CPU in between, it may have woken one that was seen asleep.
        const long switches = context_switches();
        const int64_t next = wake_the_due(clock);
        const bool is_quiet = next > real_now() + clock->skipped && all_threads_sleep();
        const bool is_sure = context_switches() == switches;
        const int64_t now = real_now(), wanted = next - now;
        const double allowed = (speed - 1) * (double)(now - began);
        if (!is_sure) continue;
        if (is_quiet && wanted > clock->skipped && (double)wanted <= allowed) {
            clock->skipped = wanted;
            nap = shortest_nap;
            continue;
        }
        const struct timespec length = timespec_of(nap);
        nanosleep(&length, NULL);
        if (nap < longest_nap) nap += nap / 2;
    }
}
