#!/usr/bin/env bats
# A cluster that starts on the first release's database. test/run upgrade starts from an old release's programs.
# bats file_tags=both_modes, default_timings, any_release

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  # Under deny, a plugin that could not read the file would reject every job.
  policy 'default_policy: deny'
  configure_reservectl
  rm "$database"*
  install -m 640 -o slurm "$BATS_TEST_DIRNAME/../fixtures/database-format-1.db" "$database"
  start_cluster
}
teardown() { finish_test; }

@test "the plugin, the gate and the readers use it as it is" {
  before=$(cksum <"$database")
  prints 'gpu[1-2]' reach alice
  same "$(reservectl list -nP | cut -d'|' -f1,2,8 | xargs)" 'beta|gpu3|2 vision|gpu[1-2]|1'
  has "$(reservectl history --last 1)" 'feature add cpu1 fast'
  has "$(reservectl why --user dave)" 'Team beta holds nodes'
  reservectl report
  reservectl update 2 --lend --dry-run
  has "$(reservectl setup --dry-run)" "would get this release's format"
  same "$(cksum <"$database")" "$before"
}

@test "the watcher migrates it under a queue, and its changes can be undone" {
  job=$(submit alice -H -x gpu1)
  start_watcher
  eventually prints rack-1,team-vision node_field gpu1 AvailableFeatures
  prints 7 database_format
  has "$(reservectl undo 2 2>&1)" 'Restart slurmctld unless'
  scontrol release "$job"
  same "$(ran_on "$job")" cpu2
  same "$(reservectl list vision -nP | cut -d'|' -f2,8)" 'cpu2,gpu[1-2]|1'
}

@test "setup migrates it too, and says so once" {
  install -m 640 -o slurm "$BATS_TEST_DIRNAME/../fixtures/database-format-1.db" "$lab/old.db"
  printf 'database: %s\n' "$lab/old.db" >"$lab/old.yaml"
  export RESERVE_CONF=$lab/old.yaml
  has "$(reservectl setup)" "now has this release's format"
  database=$lab/old.db prints 7 database_format
  never_prints format reservectl setup
}
