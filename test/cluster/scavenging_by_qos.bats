#!/usr/bin/env bats

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"
source "$BATS_TEST_DIRNAME/scavenging_cases.bash"

export scavenge=--qos=spare leave_scavenging=QOS=normal
export scavenge_policy='scavenge: {qos: [spare]}'

setup_file() {
  configure_cluster
  configure_accounting
  policy "$scavenge_policy"
  start_reserving_cluster # with the preemption lines that setup prints
  reservectl setup | sed -n 's/^# Run.*: sacctmgr //p' | xargs -L1 sacctmgr -i
  sacctmgr -i modify account guests set QOS=normal,spare DefaultQOS=normal
  eventually as dave sbatch --test-only "$scavenge" --wrap true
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

@test "a default QOS makes a scavenger too" {
  sacctmgr -i modify account guests set DefaultQOS=spare
  eventually prints "$all_nodes" reach dave
}

@test "check finds a QOS that nothing preempts" {
  finds_no scavenging
  sacctmgr -i modify qos normal set Preempt=
  eventually finds scavenging
}
