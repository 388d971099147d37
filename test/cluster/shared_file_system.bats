#!/usr/bin/env bats
# The database is on a file system that denies root, as NFS does under root_squash, and that can hang.
# bats file_tags=needs:bindfs

source "$BATS_TEST_DIRNAME/gate_helpers.bash"

# Only the user who makes a FUSE mount may use it. Stopping its server makes every call on it hang.
setup_file() {
  configure_cluster
  install -d -o slurm "$lab/exported" /var/lib/shared
  detached --fork setpriv --reuid slurm --regid slurm --init-groups --inh-caps +sys_admin,+dac_override \
    --ambient-caps +sys_admin,+dac_override \
    bindfs -f --no-allow-other -o attr_timeout=0,entry_timeout=0 "$lab/exported" /var/lib/shared
  eventually grep /var/lib/shared /proc/mounts
  shared_policy
  start_reserving_cluster
}
setup() {
  shared_policy
  reservectl release vision --all || true
  reservectl reserve vision gpu4
  same "$(reach alice)" gpu4
}
teardown() {
  signal_file_server CONT
  finish_test
  cancel_all_jobs
}

shared_policy() { policy 'database: /var/lib/shared/reservectl/reserve.db' "$@"; }
signal_file_server() { kill "-$1" "$(pgrep -x bindfs)"; }

@test "root administers a database that it may not open, with files that only it may" {
  run ! ls /var/lib/shared
  has "$output" 'Permission denied'
  install -d -m 700 "$lab/roots"
  reservectl backup "$lab/roots/backup.db"
  reservectl reserve speech gpu1
  reservectl restore "$lab/roots/backup.db"
  same "$(reservectl list -nP | cut -d'|' -f1,2)" 'vision|gpu4'
  has "$(reservectl history --last 1 -nP)" '|root|'
  finds_no database
  chmod 600 /etc/slurm/reserve.yaml
  has "$(finds policy)" 'SlurmUser slurm cannot read'
}

@test "while it hangs, jobs are submitted, edited and started by the last rules" {
  held=$(submit alice -H)
  signal_file_server STOP
  for _ in {1..5}; do as alice timeout 20 sbatch --test-only --wrap true; done
  same "$(reach alice) $(reach dave)" 'gpu4 cpu[1-2],gpu[1-3]'
  as alice scontrol update "JobId=$held" ExcNodeList=
  scontrol release "$held"
  same "$(ran_on "$held")" gpu4
  has "$(<"$controller_log")" 'does not answer; the last good rules stay in force'

  signal_file_server CONT
  reservectl reserve vision gpu3
  same "$(reach alice)" 'gpu[3-4]'
}

@test "while it hangs, the policy file is still followed" {
  signal_file_server STOP
  same "$(reach alice)" gpu4
  shared_policy 'mode: off'
  same "$(reach alice)" "$all_nodes"
}

@test "a slurmctld that starts while it hangs has submits retried, and answers meanwhile" {
  signal_file_server STOP
  restart_controller
  submit alice -H >"$BATS_TEST_TMPDIR/job" 2>"$BATS_TEST_TMPDIR/errors" 3>&- &
  sbatch=$!
  eventually grep 'have not been read yet' "$BATS_TEST_TMPDIR/errors"
  squeue
  signal_file_server CONT
  wait "$sbatch"
  same "$(steering_of "$(<"$BATS_TEST_TMPDIR/job")")" 'cpu[1-2],gpu[1-3]'
}
