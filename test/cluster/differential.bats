#!/usr/bin/env bats
# A few short seeds of test/differential. Between them they have a holder, an overflow team and the shared pool,
# both priority plugins, preemption, WITHIN, scavengers, limits, licence waiters and a TOP job.
# bats file_tags=both_modes

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

@test "beside other teams' floods, a team's jobs start as on stock Slurm with only the team's nodes" {
  "$BATS_TEST_DIRNAME/../differential/inside-sandbox" --seeds 10,18,45,62,77 --steps 10 >&3
}
