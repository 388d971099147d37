#!/usr/bin/env bats
# bats file_tags=both_modes, default_timings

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

priority_of_spare() { scontrol -o show assoc_mgr flags=qos qos=spare | grep -oP '\bPriority=\K\d+'; }

@test "the owner runs plain sbatch and gets the node back" { owner_gets_the_node_back; }
@test "scavengers get lent and unreserved nodes, under either policy" { scavengers_get_lent_and_unreserved_nodes; }
@test "a job that could not be preempted stays off held nodes" { unpreemptable_jobs_stay_off; }
@test "a single-user owner can preempt" { single_user_owner_can_preempt; }

@test "a job with a second QOS is no scavenger, through edits and syncs" {
  # Slurm shows the plugin only the QOS with the highest priority.
  sacctmgr -i modify qos spare set Priority=10
  eventually prints 10 priority_of_spare
  if (($(slurm_release) < 2411)); then
    run ! submit dave --qos=spare,normal
    return
  fi
  same "$(reach dave --qos=spare,normal)" 'cpu[1-2],gpu[2-4]'
  both=$(submit dave --qos=spare,normal -H -N1-6 -x gpu1)
  edited=$(submit dave "$scavenge" -H -N1-6)
  spare=$(submit dave "$scavenge" -H -N1-6)
  as dave scontrol update JobId="$edited" QOS=spare,normal
  reservectl reserve vision gpu2
  same "$(reservectl sync)" 'Slurm is in step. Nothing to do.'
  for job in "$both" "$edited" "$spare"; do as dave scontrol update JobId="$job" ExcNodeList=cpu1; done
  scontrol release "$both,$edited"
  same "$(ran_on "$both") $(ran_on "$edited")" 'cpu2,gpu[3-4] cpu2,gpu[3-4]'
  eventually prints "" squeue -h -t running,completing
  scontrol release "$spare"
  same "$(ran_on "$spare")" 'cpu2,gpu[1-4]'
}

@test "a team's reservation does not count for a QOS that requires one" {
  sacctmgr -i add qos needy Flags=RequiresReservation
  sacctmgr -i modify account vision set QOS+=needy DefaultQOS=normal
  scontrol create reservation Reservation=key Users=alice Nodes=gpu1 StartTime=now+1hour Duration=5 Flags=OVERLAP
  eventually submit alice --qos=needy --reservation=key -t 1
  cancel_all_jobs
  scontrol delete Reservation=key
  reservectl sync
  run ! submit alice --qos=needy
  job=$(submit alice -H)
  run ! as alice scontrol update JobId="$job" QOS=needy
  same "$(job_field "$job" QOS)" normal
}

@test "why says until when a scavenger on the team's node is protected" {
  sacctmgr -i modify qos spare set PreemptExemptTime=1:00:00 GraceTime=600
  scavenger=$(then_run='trap "" TERM; exec sleep 600' submit dave "$scavenge" -w gpu1 -c 8)
  ran_on "$scavenger"
  job=$(submit alice)
  alice_is_told() { has "$(as alice reservectl why "$job")" "Job $scavenger of dave, a scavenger, is on gpu1 and $1"; }
  eventually alice_is_told 'cannot be preempted until'
  sacctmgr -i modify qos spare set PreemptExemptTime=0
  eventually never_prints PreemptExemptTime reservectl why "$job"
  job=$(submit alice) # which has the scheduler look again
  eventually alice_is_told 'is being preempted, but may stay until'
  scancel -s KILL -f "$scavenger"
  sacctmgr -i modify qos spare set GraceTime=0
}

@test "a default QOS makes a scavenger too" {
  sacctmgr -i modify account guests set DefaultQOS=spare
  eventually prints "$all_nodes" reach dave
}

@test "check finds a QOS that nothing preempts" {
  finds_no scavenging
  same "$(reservectl setup | grep -c 'Preempt\|sacctmgr')" 0
  sacctmgr -i modify qos normal set Preempt=
  eventually finds scavenging
  same "$(reservectl setup | grep -o 'sacctmgr.*')" 'sacctmgr modify qos normal set Preempt+=spare'
}
