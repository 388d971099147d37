// The replay's clock, in a file that every process on it maps. It runs at the real rate while any
// process has work, and jumps to the next timer when all of them sleep. So what Slurm and the
// watcher compute takes as long as it would at a site, and only the waiting is left out.
// libfaketime can only multiply the rate, which would multiply the cost of that work too.
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// Its default action is nothing, so it is harmless to a thread that has inherited a stale id.
enum { wake_signal = SIGURG };
// slurmctld has at most 256 threads for requests.
enum { most_sleepers = 1024 };
static const int64_t second = 1000000000;

struct sleeper {
    _Atomic int64_t thread;  // 0 if the place is free
    _Atomic int64_t until;   // on the replay's CLOCK_MONOTONIC; 0 until it is set
};

struct shared_clock {
    _Atomic int64_t skipped;  // nanoseconds; clock.py reads it, so it comes first
    struct sleeper sleepers[most_sleepers];
};

static inline int64_t nanoseconds_in(const struct timespec* time) {
    // Far enough to be never, and near enough to add to.
    const int64_t most_seconds = INT64_MAX / second / 2;
    return (time->tv_sec < most_seconds ? time->tv_sec : most_seconds) * second + time->tv_nsec;
}

static inline struct timespec timespec_of(int64_t nanoseconds) {
    return (struct timespec){.tv_sec = nanoseconds / second, .tv_nsec = nanoseconds % second};
}

static inline struct shared_clock* map_the_clock(void) {
    const char* path = getenv("REPLAY_CLOCK");
    const int file = path != NULL ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void* clock = MAP_FAILED;
    if (file >= 0 && ftruncate(file, sizeof(struct shared_clock)) == 0)
        clock =
            mmap(NULL, sizeof(struct shared_clock), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (clock == MAP_FAILED) {
        perror("REPLAY_CLOCK");
        abort();
    }
    close(file);
    return clock;
}
