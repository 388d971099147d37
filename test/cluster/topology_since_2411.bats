#!/usr/bin/env bats
# --exclusive=topo keeps every other job off a whole block, whatever its own job excludes.

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf TopologyPlugin=topology/block
  printf '%s\n' 'BlockName=a Nodes=cpu[1-2]' 'BlockName=b Nodes=gpu[1-2]' 'BlockName=c Nodes=gpu[3-4]' \
    BlockSizes=2 >/etc/slurm/topology.conf
  start_reserving_cluster
}
teardown() { finish_test; }

@test "a job that asks for a whole block leaves a team its node there, unless it is exempt" {
  reservectl reserve vision gpu2
  occupy dave --exclusive=topo -w gpu1 2>"$BATS_TEST_TMPDIR/said"
  has "$(<"$BATS_TEST_TMPDIR/said")" 'gets --exclusive instead'
  same "$(ran_on "$(submit alice)")" gpu2

  occupy root --exclusive=topo -w gpu3
  eventually waits "$(submit dave -w gpu4)"
}

@test "a pick counts blocks as switches" {
  run -2 reservectl reserve speech --count 3 --switches 1
  has "$output" 'on 1 switch, but'
  reservectl reserve speech --count 2 --switches 1 --dry-run
}
