#!/usr/bin/env bats
# A team that holds GPU nodes, on a cluster whose default partition has none of them.
# bats file_tags=default_timings

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf 'PartitionName=cpu Nodes=cpu[1-2] Default=YES' 'PartitionName=gpu Nodes=gpu[1-4]'
  policy 'overflow_partitions: [cpu]'
  start_reserving_cluster
  reservectl reserve vision gpu4
  reservectl reserve speech cpu1
}
teardown() { finish_test; }

# Slurm's times are whole seconds, so a sync in the second of a change cannot vouch for it.
plugin_knows_the_partitions() {
  reservectl sync
  as alice sbatch --test-only -p gpu,cpu -w cpu2 --wrap true
}

@test "a team uses the unreserved nodes of a listed partition, and of no other" {
  eventually plugin_knows_the_partitions
  same "$(ran_on "$(submit alice -N1-6)")" cpu2
  occupy alice -p gpu --exclusive
  same "$(ran_on "$(submit alice -p gpu,cpu -N1-6)")" cpu2
  run ! submit alice -p gpu -N2
  has "$output" 'team vision may use gpu4, and unreserved nodes only through partition cpu'
  cancel_all_jobs
}

@test "an edit of the partition steers the job again, with no sync" {
  eventually plugin_knows_the_partitions
  gains=$(submit alice -H -p gpu -N1-6)
  loses=$(submit alice -H -p cpu -N1-6)
  as alice scontrol update JobId="$gains" Partition=cpu
  as alice scontrol update JobId="$loses" Partition=gpu
  scontrol release "$gains,$loses"
  same "$(ran_on "$gains") $(ran_on "$loses")" 'cpu2 gpu4'
}
