#!/usr/bin/env bats
# Rule 16: a team that lends its nodes gains nothing.
# bats file_tags=both_modes, default_timings

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  start_reserving_cluster
}
setup() {
  clean_slate
  reservectl reserve vision gpu4
  start_watcher
}
teardown() { finish_test; }

@test "the jobs of a team that lends all of its nodes wait for them" {
  blocker=$(occupy alice --exclusive)
  queued=$(submit alice -t 5)
  run -0 reservectl loan gpu4 --to guests --time 60
  has "$output" 'its jobs wait until the loan ends'
  lacks "$output" 'will share the unreserved'
  lacks "$output" rejected
  finds_no locked-out
  later=$(submit bob -t 5)
  scancel "$blocker"
  # A job that was submitted after them has started, so Slurm has looked at them.
  same "$(ran_on "$(submit carol)")" cpu1
  job_is "$queued" PENDING
  job_is "$later" PENDING
  has "$(reservectl why "$queued")" 'has lent all of its nodes'
  never_prints unreserved reservectl why "$queued"
  reservectl release guests --all
  same "$(ran_on "$queued") $(ran_on "$later")" 'gpu4 gpu4'
}

@test "a loan of the team's only node in a partition is no lockout, and its jobs there wait" {
  scontrol create PartitionName=own Nodes=gpu4
  reservectl reserve vision gpu3
  run -0 reservectl loan gpu4 --to guests --time 60
  lacks "$output" rejected
  has "$(reservectl check -nP || true)" 'partition own has no node for users in no team,'
  job=$(submit alice -p own -t 5)
  reservectl release guests --all
  same "$(ran_on "$job")" gpu4
  scontrol delete PartitionName=own
}

@test "two teams that swap loans get each other's nodes, and no others" {
  reservectl reserve speech gpu1
  reservectl loan gpu4 --to speech --time 60
  reservectl loan gpu1 --to vision --time 60
  same "$(reach alice -t 5) $(reach carol -t 5)" 'gpu1 gpu4'
  run ! submit alice -w cpu1
  has "$output" 'cpu1 is outside the nodes of vision, to which its jobs are kept; team vision may use gpu1'
}

@test "why does not promise the unreserved nodes for the time of a loan" {
  reservectl loan gpu4 --to guests --start now+1hour --time 60
  has "$(reservectl why "$(submit alice -H)")" 'If it has not started by then, it waits until'
}
