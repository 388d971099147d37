#!/usr/bin/env bats
# topology.yaml takes precedence over TopologyPlugin, and can have a topology for each partition.

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf 'PartitionName=gpu Nodes=gpu[1-4] Topology=fabric'
  cat >/etc/slurm/topology.yaml <<YAML
- topology: ethernet
  cluster_default: true
  tree:
    switches:
      - switch: leaf
        nodes: cpu[1-2]
- topology: fabric
  cluster_default: false
  block:
    block_sizes: [2]
    blocks:
      - block: a
        nodes: gpu[1,3]
      - block: b
        nodes: gpu[2,4]
YAML
  start_reserving_cluster
}
teardown() { finish_test; }

@test "a pick counts the switches and blocks of topology.yaml" {
  run -2 reservectl reserve speech --count 3 --switches 1
  has "$output" 'on 1 switch, but'
  reservectl reserve speech --count 2 --switches 1 --partition gpu
  [[ $(reservectl list speech -nP | cut -d'|' -f2) =~ ^gpu\[(1,3|2,4)\]$ ]]
  reservectl reserve vision --count 2 --switches 1 --constraint rack-0
}
