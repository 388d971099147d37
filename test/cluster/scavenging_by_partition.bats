#!/usr/bin/env bats
# bats file_tags=both_modes, default_timings, any_release:reservation

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"
source "$BATS_TEST_DIRNAME/scavenging_cases.bash"

export scavenge=--partition=scavenger leave_scavenging=Partition=main
export scavenge_policy='scavenge: {partitions: [scavenger]}'

setup_file() {
  configure_cluster
  policy "$scavenge_policy"
  start_reserving_cluster # with the preemption lines that setup prints
}
setup() {
  clean_slate "$scavenge_policy"
  reservectl reserve vision gpu1
}
teardown() { finish_test; }

@test "the owner runs plain sbatch and gets the node back" { owner_gets_the_node_back; }
@test "scavengers get lent and unreserved nodes, under either policy" { scavengers_get_lent_and_unreserved_nodes; }
@test "a job that could not be preempted stays off held nodes" { unpreemptable_jobs_stay_off; }
@test "a single-user owner can preempt" { single_user_owner_can_preempt; }

@test "a job that lists a second partition is no scavenger" {
  same "$(reach dave -p scavenger,main)" 'cpu[1-2],gpu[2-4]'
}

@test "check finds a partition that cannot be preempted" {
  finds_no scavenging
  scontrol update PartitionName=scavenger PriorityTier=1
  finds scavenging
  scontrol update PartitionName=scavenger PriorityTier=0 PreemptMode=OFF
  finds scavenging
}
