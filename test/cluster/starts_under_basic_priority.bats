#!/usr/bin/env bats
# Under priority/basic a held job's nice value cannot be set, so a boost could be kept for later.

source "$BATS_TEST_DIRNAME/starts_helpers.bash"

setup_file() {
  configure_cluster
  use_default_timings
  add_to_slurm_conf PriorityType=priority/basic "SchedulerParameters=$no_full_pass"
  start_reserving_cluster
  reservectl reserve vision gpu1
  reservectl reserve speech gpu2
  occupy carol -c 8
  submit carol -c 8
  start_watcher
}
teardown() { finish_test; }

@test "a job that is held during its boost has its own nice value once released, with no watcher's help" {
  watcher=$(<"$lab/watcher.pid")
  is_held_with_a_boost() {
    kill -CONT "$watcher"
    cancel_jobs_of alice
    job=$(then_run='exec sleep 600' submit alice --nice=7)
    patience=5 eventually differs "" boosted_jobs
    kill -STOP "$watcher"
    as alice scontrol requeuehold "$job" || as alice scontrol uhold "$job"
    eventually job_is "$job" PENDING
    differs "" boosted_jobs
  }
  eventually is_held_with_a_boost
  as alice scontrol release "$job"
  prints 7 job_field "$job" Nice
}

@test "a job that overflows keeps its eligible time when its turn comes" {
  kill -CONT "$(<"$lab/watcher.pid")"
  cancel_jobs_of alice
  reservectl team set vision --overflow yes
  own=$(occupy alice -c 8)
  occupy dave -N 4 --exclusive
  job=$(then_run='exec sleep 600' submit alice -c 8)
  has_been_eligible_for_a_while() { (($(date -d "$(job_field "$job" EligibleTime)" +%s) < EPOCHSECONDS - 1)); }
  eventually has_been_eligible_for_a_while
  eligible=$(job_field "$job" EligibleTime)
  scancel "$own"
  same "$(ran_on "$job")" gpu1
  prints "$eligible" job_field "$job" EligibleTime
}

@test "after a restart the plugin is heard before any job is submitted" {
  stop_watcher
  cancel_jobs_of alice carol dave
  restart_controller
  rm -f "$database-notices"
  run -0 as slurm timeout 60 python3 -c '
import socket, sys
notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
notices.bind(sys.argv[1])
print(len(notices.recv(100)))' "$database-notices"
  same "$output" 8 # the format and the number, with no job
}
