#!/usr/bin/env bats
# The parts of `test/run bench replay` that need no cluster.
# bats file_tags=any_release

bats_require_minimum_version 1.5.0

bench=$BATS_TEST_DIRNAME/../bench

@test "the replay reads traces, and works out its figures" {
  PYTHONPATH=$bench python3 -B -m unittest replay.test_trace replay.test_figures
}

@test "the replay's clock skips a sleep, but not while another process works" {
  cd "$BATS_TEST_TMPDIR"
  cc -D_GNU_SOURCE -o keeper "$bench/replay/clock_keeper.c"
  cc -D_GNU_SOURCE -shared -fPIC -o preload.so "$bench/replay/clock_preload.c" -ldl -pthread
  touch clock
  cpu=$(python3 -c 'import os; print(max(os.sched_getaffinity(0)))')
  # The worker has no part in the clock, like munged. If the day passed meanwhile, its file would come too late.
  # shellcheck disable=SC2016 # for the inner shell
  REPLAY_CLOCK=clock run -0 timeout 120 taskset -c "$cpu" unshare --pid --fork --kill-child --mount-proc bash -c '
    (for ((i = 0; i < 300000; ++i)); do :; done; touch worked) &
    ./keeper inf &
    LD_PRELOAD=./preload.so python3 -c "$1"' - '
import ctypes, os, time
began = time.time()
ctypes.CDLL(None).sleep(86400)
print(round((time.time() - began) / 3600), os.path.exists("worked"))'
  [[ $output == "24 True" ]]
}
