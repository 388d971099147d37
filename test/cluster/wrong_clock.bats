#!/usr/bin/env bats
# Our programs' clock is ahead for a while, and then steps back.
# bats file_tags=default_timings, needs:libfaketime

source "$BATS_TEST_DIRNAME/starts_helpers.bash"
source "$BATS_TEST_DIRNAME/clock_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf "SchedulerParameters=$no_full_pass"
  start_reserving_cluster
}
setup() { clean_slate; }
teardown() {
  finish_test
  stop_watcher
}

@test "a write that is 90 days ahead loses no reservation" {
  reservectl reserve vision gpu4 --time 30-0
  before=$(reservectl list -nP)
  clock_is_off_by +90d
  "${with_that_clock[@]}" reservectl weight cpu1 5
  prints "" reservectl list -nP
  has "$(finds drift)" 'would bring back the reservations'
  start_watcher
  eventually prints "$before" reservectl list -nP
  has "$(reservectl history --last 1)" 'the clock was ahead at change'
  eventually prints gpu4 reach alice -t 5
}

@test "a team's job starts at once after the watcher's clock has stepped back" {
  reservectl reserve vision gpu1
  reservectl reserve speech gpu2
  block_the_queue
  clock_is_off_by +1d
  start_watcher "${with_that_clock[@]}"
  same "$(ran_on "$(submit alice -t 5)")" gpu1
  clock_is_off_by +0d
  same "$(ran_on "$(submit alice -t 5)")" gpu1
  eventually grep -q 'the clock has stepped back' "$lab/watcher.log"
}
