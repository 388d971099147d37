#!/usr/bin/env bats
# bats file_tags=any_release, needs:libfaketime
# The monthly statement against sacct, on a slurmctld whose clock is stepped through generated jobs.
# RESERVE_TEST_DAYS=33 makes that a whole month, which takes some minutes.

# shellcheck source=reservation_helpers.bash
source "$BATS_TEST_DIRNAME/reservation_helpers.bash"
# shellcheck source=clock_helpers.bash
source "$BATS_TEST_DIRNAME/clock_helpers.bash"

@test "each month's hours are those that sacct has, in the site's zone" {
  # Its clocks change by half an hour, on 5 April 2026.
  export TZ=Australia/Lord_Howe
  configure_cluster
  configure_accounting
  add_to_slurm_conf SlurmdTimeout=0
  policy 'scavenge: {partitions: [scavenger]}' 'overflow: true' 'drain_ahead: 0'
  configure_reservectl
  start_cluster
  stop_controller
  days=${RESERVE_TEST_DAYS:-1}
  clock_is_off_by "$(($(date -d '2026-05-01 12:00' +%s) - days * 86400 - EPOCHSECONDS))"
  detached "${with_that_clock[@]}" slurmctld -i -c
  eventually nodes_are_idle "$all_nodes"
  python3 "$BATS_TEST_DIRNAME/../support/statement.py" "$lab/clock" "$days" "${with_that_clock[@]}" >&3
}
