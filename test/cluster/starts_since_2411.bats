#!/usr/bin/env bats
# From 24.11, with the line that setup prints, steering: reservation needs no boosts.
# bats file_tags=slow

source "$BATS_TEST_DIRNAME/starts_helpers.bash"

setup_file() {
  export RESERVE_STEERING=reservation
  configure_cluster
  use_default_timings
  add_to_slurm_conf "SchedulerParameters=$no_full_pass"
  policy
  start_reserving_cluster
  reservectl reserve vision gpu1
  reservectl reserve speech gpu2
  block_the_queue
}
teardown() {
  finish_test
  cancel_jobs_of alice bob dave erin
}

job_updates() { sdiag | sed -nE 's/.*REQUEST_UPDATE_JOB .*count:([0-9]+).*/\1/p'; }

@test "a team and the shared pool start behind a long queue with no watcher" {
  grep -q 'default_queue_depth=200000' "$slurm_conf"
  same "$(ran_on "$(submit alice)")" gpu1
  same "$(ran_on "$(submit dave -w cpu1)")" cpu1
}

@test "the watcher updates none of their jobs, and boosts none that overflows" {
  start_watcher
  before=$(job_updates)
  ran_on "$(submit alice)"
  ran_on "$(submit dave)"
  same "$(job_updates)" "$before"

  reservectl team set vision --overflow yes
  same "$(ran_on "$(occupy alice -c 8)")" gpu1
  lacks "$(ran_on "$(submit alice -c 8)")" gpu1
  [[ ! -e $database-boosts ]]
  reservectl team set vision --overflow no
}

@test "jobs that share reservectl_all do hold each other up, and so still need a boost" {
  stop_watcher
  policy 'always_shared: cpu1'
  reservectl sync
  # A waiting job with a --nodelist would hold up only those nodes.
  occupy carol -c 8 -w cpu1
  submit carol -c 8
  job=$(submit alice -w gpu1)
  same "$(job_field "$job" Reservation)" reservectl_all
  has "$(finds kept-waiting)" "job $job waits although there seems to be room"
  job_is "$job" PENDING
  start_watcher
  same "$(ran_on "$job")" gpu1
}
