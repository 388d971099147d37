#!/usr/bin/env bats
# Nobody can update a scrontab job. Debian 12's packages have no scrontab.
# bats file_tags=both_modes, slow

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf ScronParameters=enable
  start_reserving_cluster
}
setup() {
  clean_slate
  gate_may_speak=yes
}
teardown() {
  finish_test
  scrontab -u alice -r
}

@test "sync names a scrontab job with the remedy, and the remedy works" {
  echo "@yearly true" >"$lab/home/table"
  as alice scrontab "$lab/home/table"
  run -5 reservectl reserve vision gpu4
  cd "$BATS_TEST_TMPDIR"
  eval "$(grep -o 'scrontab -u alice -l.*' <<<"$output")"
  reservectl sync
}

@test "the gate keeps a stale scrontab job off another team's node" {
  echo "* * * * * printenv SLURMD_NODENAME >$lab/home/cron-ran" >"$lab/home/table"
  as alice scrontab "$lab/home/table"
  reserve_without_sync speech 'cpu[1-2],gpu[1-3]'
  patience=90 eventually grep -q 'held job .*scrontab' "$gate_log"
  [[ ! -e $lab/home/cron-ran ]]
}
