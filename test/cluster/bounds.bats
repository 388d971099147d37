#!/usr/bin/env bats
# No user and no directory service holds slurmctld up. A submit that did would fail at
# MessageTimeout; how long each takes is for the benchmark.

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  cc -shared -fPIC -o /usr/lib/libnss_hanging.so.2 "$BATS_TEST_DIRNAME/../support/hanging_directory.c"
  sed -i 's/^group:.*/group: files hanging/' /etc/nsswitch.conf
  add_to_slurm_conf 'NodeName=far[1-20000] Feature=far State=CLOUD' \
    SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=86400 MaxArraySize=1001
  start_reserving_cluster
  reservectl reserve vision gpu4
  reservectl reserve speech gpu3
}
teardown() {
  rm -f "$lab/directory-hangs"
  finish_test
}

@test "while the directory hangs, a known user keeps the last groups and a new one is made to retry" {
  before=$(submit alice -H)
  touch "$lab/directory-hangs" /etc/group
  for _ in {1..5}; do
    job=$(submit alice -H)
    prints "$(steering_of "$before")" steering_of "$job"
    as alice scontrol update JobId="$job" ExcNodeList=
  done
  submit carol -H >"$BATS_TEST_TMPDIR/job" 2>"$BATS_TEST_TMPDIR/errors" 3>&- &
  eventually grep -i 'retrying' "$BATS_TEST_TMPDIR/errors"
  scontrol ping
  prints "" squeue -h -u carol
  rm "$lab/directory-hangs"
  wait $!
  scontrol release "$(<"$BATS_TEST_TMPDIR/job")"
  same "$(ran_on "$(<"$BATS_TEST_TMPDIR/job")")" gpu3
}

@test "one that stays hung leaves a new user to on_error, and lets nobody clear a list" {
  policy 'on_error: reject'
  queued=$(submit bob -H)
  restart_controller
  touch "$lab/directory-hangs"
  run ! submit bob -H
  has "$output" "the directory service has not said who uid $(id -u bob) is"
  run ! as bob scontrol update JobId="$queued" ExcNodeList=
  has "$(steering_of "$queued")" far
  policy
}

@test "a constraint over Slurm's limit is refused at once, and the longest legal one is explained" {
  run ! submit alice -C "$(printf 'f%s|' {1..5000})far"
  has "$output" "the job's constraint is over Slurm's limit of 1024 characters"
  run ! submit alice -C "$(printf 'rack-0|%.0s' {1..140})far"
  has "$output" 'cpu[1-2],far[1-498] are outside the nodes of vision, to which its jobs are kept, and so on; team vision may use gpu4'
}

@test "check advises the other mode before an edit of an array can hold slurmctld up" {
  has "$(reservectl check -nP | grep '^advice|steering|')" 'MaxArraySize=1001 and a partition of 20006 nodes'
}

@test "an update that cannot move a job reads nothing from disk" {
  job=$(submit alice -H)
  reservectl sync
  rm "$lab"/state/hash.*/"job.$job/environment"
  as alice scontrol update JobId="$job" Comment=other
  never_prints "environment file for JobId=$job" cat "$controller_log"
  as alice scontrol update JobId="$job" ExcNodeList=cpu1
  grep "environment file for JobId=$job" "$controller_log"
}
