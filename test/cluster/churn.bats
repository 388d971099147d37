#!/usr/bin/env bats
# A short run of test/churn/churn.py. docs/contributing.md has the counts of a long one.
# bats file_tags=both_modes

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

@test "under churn no job starts on a wrong node or unchecked, none is lost, and none is kept waiting" {
  "$BATS_TEST_DIRNAME/../churn/inside-sandbox" --jobs 150 --seed "${RESERVE_SEED:-1}" >&3
}
