#!/usr/bin/env bats
# Two users of one team, on its one node.
# bats file_tags=both_modes, default_timings, any_release:reservation

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  start_reserving_cluster
}
setup() {
  clean_slate
  reservectl reserve vision gpu1
}
teardown() { finish_test; }

@test "shared: both users' jobs share the node, unless one asks for more" {
  occupy alice
  same "$(ran_on "$(submit bob)")" gpu1
  job=$(submit bob --exclusive=user)
  eventually waits "$job"
  has "$(reservectl why "$job")" 'one user at a time (--exclusive=user)'
}

@test "single_user: one user's jobs share the node, and the other's waits" {
  reservectl team set vision --node-access single_user
  first=$(occupy alice)
  same "$(ran_on "$(submit alice)")" gpu1
  job=$(submit bob --oversubscribe)
  as bob scontrol update JobId="$job" OverSubscribe=yes || true
  eventually waits "$job"
  has "$(reservectl why "$job")" 'a node takes one user at a time (node access single_user)'
  scancel "$first"
  same "$(ran_on "$job")" gpu1
}

@test "single_user leaves --exclusive its whole node" {
  policy 'node_access: single_user'
  same "$(job_field "$(occupy alice --exclusive)" NumCPUs)" 8
}

@test "single_job: even the same user's next job waits" {
  policy 'node_access: single_job'
  first=$(occupy alice --exclusive=user)
  job=$(submit alice)
  as alice scontrol update JobId="$job" OverSubscribe=yes || true
  eventually waits "$job"
  has "$(reservectl why "$job")" 'a node takes one job at a time (node access single_job)'
  scancel "$first"
  same "$(ran_on "$job")" gpu1
}

@test "a team's setting overrides the cluster's" {
  reservectl team set vision --node-access single_job
  first=$(occupy alice)
  job=$(submit alice)
  echo 'database: /nowhere/reserve.db' >"$lab/home/login.yaml"
  has "$(as alice env RESERVE_CONF="$lab/home/login.yaml" reservectl why "$job")" "(--exclusive, or its team's node access)"
  scancel "$job" "$first"

  policy 'node_access: single_job'
  reservectl team set vision --node-access shared
  occupy alice
  same "$(ran_on "$(submit bob)")" gpu1
  same "$(job_field "$(occupy dave)" NumCPUs)" 8
}
