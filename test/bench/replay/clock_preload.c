// Puts a process on the clock of clock.h, by LD_PRELOAD. It adds the skipped time to what the
// process reads, and lists each timed wait, so that clock_keeper.c can end it early by a signal.
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/time.h>

#include "clock.h"

static struct shared_clock* shared;
static int (*real_gettime)(clockid_t, struct timespec*);
static int (*real_clockwait)(pthread_cond_t*, pthread_mutex_t*, clockid_t, const struct timespec*);

#define PER_THREAD static _Thread_local __attribute__((tls_model("initial-exec")))
PER_THREAD volatile sig_atomic_t was_woken;
// A signal does not end a wait on a condition. glibc waits again, but reads the deadline afresh
// from here, where the handler has meanwhile put it in the past.
PER_THREAD struct timespec real_deadline;

static void on_wake(int signal) {
    (void)signal;
    was_woken = true;
    real_deadline = (struct timespec){0};
}

// Another library's constructor can read the time before ours has run.
__attribute__((constructor)) static void set_up(void) {
    if (shared != NULL) return;
    *(void**)&real_gettime = dlsym(RTLD_NEXT, "clock_gettime");
    *(void**)&real_clockwait = dlsym(RTLD_NEXT, "pthread_cond_clockwait");
    sigaction(wake_signal, &(struct sigaction){.sa_handler = on_wake, .sa_flags = SA_RESTART},
              NULL);
    shared = map_the_clock();
}

static int64_t real_now(clockid_t clock) {
    struct timespec now;
    set_up();
    real_gettime(clock, &now);
    return nanoseconds_in(&now);
}

static int64_t now_on(clockid_t clock) {
    const int64_t real = real_now(clock);
    return real + shared->skipped;
}

static struct sleeper* begin_wait(int64_t until) {
    sigset_t wake;
    sigemptyset(&wake);
    sigaddset(&wake, wake_signal);
    pthread_sigmask(SIG_UNBLOCK, &wake, NULL);
    const int64_t thread = gettid();
    for (struct sleeper* place = shared->sleepers; place < shared->sleepers + most_sleepers;
         ++place) {
        int64_t nobody = 0;
        if (!atomic_compare_exchange_strong(&place->thread, &nobody, thread)) continue;
        place->until = until;
        return place;
    }
    abort();
}

static void end_wait(struct sleeper* place) {
    place->until = 0;
    place->thread = 0;
}

// With no files it is a sleep. Only a signal that is not the keeper's makes it fail with EINTR.
static int poll_until(struct pollfd* files, nfds_t count, int64_t until) {
    struct sleeper* place = begin_wait(until);
    const int earlier_errno = errno;  // Slurm looks at it after calls that have worked, too
    int ready = 0;
    do {
        errno = earlier_errno;
        was_woken = false;
        const int64_t left = until - now_on(CLOCK_MONOTONIC);
        const struct timespec timeout = timespec_of(left > 0 ? left : 0);
        ready = ppoll(files, count, &timeout, NULL);
    } while (ready < 0 && errno == EINTR && was_woken);
    end_wait(place);
    return ready;
}

int clock_gettime(clockid_t clock, struct timespec* now) {
    set_up();
    const bool counts_cpu =
        clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
    if (counts_cpu) return real_gettime(clock, now);
    *now = timespec_of(now_on(clock));
    return 0;
}

int gettimeofday(struct timeval* restrict now, void* restrict zone) {
    (void)zone;
    const struct timespec exact = timespec_of(now_on(CLOCK_REALTIME));
    *now = (struct timeval){.tv_sec = exact.tv_sec, .tv_usec = exact.tv_nsec / 1000};
    return 0;
}

time_t time(time_t* copy) {
    const time_t now = now_on(CLOCK_REALTIME) / second;
    if (copy != NULL) *copy = now;
    return now;
}

int poll(struct pollfd* files, nfds_t count, int milliseconds) {
    if (milliseconds <= 0)
        return ppoll(files, count, milliseconds == 0 ? &(struct timespec){0} : NULL, NULL);
    return poll_until(files, count, now_on(CLOCK_MONOTONIC) + milliseconds * (second / 1000));
}

int nanosleep(const struct timespec* length, struct timespec* rest) {
    const int64_t until = now_on(CLOCK_MONOTONIC) + nanoseconds_in(length);
    if (poll_until(NULL, 0, until) == 0) return 0;
    const int64_t left = until - now_on(CLOCK_MONOTONIC);
    if (rest != NULL) *rest = timespec_of(left > 0 ? left : 0);
    return -1;
}

int usleep(useconds_t microseconds) {
    const struct timespec length = timespec_of(microseconds * (second / 1000000));
    return nanosleep(&length, NULL);
}

unsigned sleep(unsigned seconds) {
    struct timespec rest = {0};
    nanosleep(&(struct timespec){.tv_sec = seconds}, &rest);
    return (unsigned)rest.tv_sec;
}

int pthread_cond_clockwait(pthread_cond_t* restrict condition, pthread_mutex_t* restrict mutex,
                           clockid_t clock, const struct timespec* restrict deadline) {
    const int64_t left = nanoseconds_in(deadline) - now_on(clock);
    const int64_t until = now_on(CLOCK_MONOTONIC) + left;
    real_deadline = timespec_of(left > 0 ? real_now(clock) + left : 0);
    struct sleeper* place = begin_wait(left > 0 ? until : 0);
    const int outcome = real_clockwait(condition, mutex, clock, &real_deadline);
    end_wait(place);
    // A signal that was meant for an earlier wait gives a spurious wake-up, which callers expect.
    return outcome == ETIMEDOUT && now_on(CLOCK_MONOTONIC) < until ? 0 : outcome;
}

// Slurm gives none of its conditions another clock.
int pthread_cond_timedwait(pthread_cond_t* restrict condition, pthread_mutex_t* restrict mutex,
                           const struct timespec* restrict deadline) {
    return pthread_cond_clockwait(condition, mutex, CLOCK_REALTIME, deadline);
}
