#!/usr/bin/env bats
# Where priority decides who preempts whom, we must give no job a higher one.
# bats file_tags=default_timings

source "$BATS_TEST_DIRNAME/starts_helpers.bash"

# We do not count with MaxCPUsPerNode, so a second job in the partition half seems to fit.
setup_file() {
  configure_cluster
  configure_accounting
  add_to_slurm_conf 'PartitionName=half Nodes=cpu1 MaxCPUsPerNode=4' PreemptType=preempt/qos PreemptMode=CANCEL,WITHIN
  start_reserving_cluster
  reservectl reserve vision cpu1
  reservectl reserve speech gpu2
  start_watcher
}
teardown() {
  finish_test
  cancel_all_jobs
}

the_watcher_has_tried() { grep -E "^(passed-over|no-room) $1/" "$database-boosts"; }

first_job_survives() {
  first=$(occupy alice -p half -c 4)
  occupy carol -c 8
  submit carol -c 8
  second=$(submit alice -p half -c 4 --nice=100)
  eventually the_watcher_has_tried "$second"
  job_is "$first" RUNNING
  job_is "$second" PENDING
  prints 100 job_field "$second" Nice
  has "$(reservectl check -nP)" "the PreemptMode of $1 has WITHIN or PRIORITY"
  # What a boost would have done.
  scontrol update JobId="$second" Nice=-1000
  eventually job_is "$first" PREEMPTED
}

@test "under PreemptMode=WITHIN a waiting job preempts no peer" {
  first_job_survives 'the cluster'
}

@test "nor does it where only its QOS has WITHIN" {
  add_to_slurm_conf PreemptMode=CANCEL
  restart_controller
  eventually nodes_are_idle "$all_nodes"
  sacctmgr -i modify qos normal set PreemptMode=cancel,within
  has_within() { reservectl check -nP | grep 'QOS normal has WITHIN'; }
  eventually has_within
  stop_watcher
  start_watcher # it would take some seconds to learn of the change
  first_job_survives 'QOS normal'
}
