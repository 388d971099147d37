#!/usr/bin/env bats
# Queued jobs follow every change, with no help from the gate.
# bats file_tags=both_modes, default_timings, slow

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  # shellcheck disable=SC2016 # for the script
  printf '#!/bin/sh\necho "$*" >>%s\n' "$lab/state/mail" | install /dev/stdin "$lab/mail"
  add_to_slurm_conf "MailProg=$lab/mail"
  start_reserving_cluster
}
setup() { clean_slate; }
teardown() { finish_test; }

updates() { grep -c _slurm_rpc_update_job "$controller_log"; }

@test "queued jobs of both sides follow a reservation, a transfer and a release" {
  outsider=$(submit dave -H -N1-6)
  member=$(submit alice -H -N1-6)
  later=$(submit alice -H -N1-6)
  reservectl reserve vision 'cpu[1-2]'
  scontrol release "$outsider"
  same "$(ran_on "$outsider")" 'gpu[1-4]'
  reservectl reserve speech cpu1 --from vision
  scontrol release "$member"
  same "$(ran_on "$member")" cpu2
  reservectl release vision --all
  eventually prints "" squeue -h -t running,completing
  scontrol release "$later"
  same "$(ran_on "$later")" 'cpu2,gpu[1-4]'
}

@test "arrays, split arrays and heterogeneous jobs follow" {
  array=$(as alice sbatch --parsable -H -a 1-4 -o "$lab/home/task.%a" --wrap 'printenv SLURMD_NODENAME')
  scontrol update JobId="${array}_2" ExcNodeList=gpu3
  parts=$(as alice sbatch --parsable -H -o "$lab/home/parts" --exclusive : --exclusive \
    --wrap 'printenv SLURM_JOB_NODELIST_HET_GROUP_0 SLURM_JOB_NODELIST_HET_GROUP_1')
  reservectl reserve vision 'gpu[3-4]'
  scontrol release "$array"
  scontrol release "$parts"
  eventually prints "" squeue -h
  same "$(cat "$lab"/home/task.{1,2,3,4} | grep -cx 'gpu[34]')" 4
  same "$(<"$lab/home/task.2")" gpu4
  same "$(sort "$lab/home/parts" | xargs)" 'gpu3 gpu4'
}

@test "the user's own --exclude and hold survive any number of rounds" {
  reservectl reserve speech gpu1
  job=$(submit alice -H -N1-6 -x 'cpu1,gpu1')
  for _ in 1 2 3; do
    reservectl reserve vision 'cpu[1-2]'
    reservectl release vision --all
    reservectl release speech --all
    reservectl reserve speech gpu2
  done
  same "$(job_field "$job" Reason)" JobHeldUser
  as alice scontrol release "$job"
  same "$(ran_on "$job")" 'cpu2,gpu[3-4]'
}

@test "a job that is already right gets no update" {
  reservectl reserve vision gpu1
  submit alice -H
  before=$(updates)
  reservectl reserve speech gpu2
  same "$(reservectl sync)" 'Slurm is in step. Nothing to do.'
  same "$(updates)" "$before"
}

@test "a job with nowhere to run stays queued, and recovers by itself" {
  blocker=$(occupy dave --exclusive -N2 -w 'gpu[3-4]')
  job=$(submit alice --gres=gpu:a100:1)
  reservectl reserve vision cpu1
  scancel "$blocker"
  eventually nodes_are_idle 'gpu[3-4]'
  eventually waits "$job"
  has "$(reservectl why "$job")" 'it needs a100, and gpu[3-4] are outside the nodes of vision, to which its jobs are kept'
  reservectl reserve vision gpu4
  same "$(ran_on "$job")" gpu4
}

@test "under deny, a team's queued jobs wait for it to hold nodes again" {
  policy 'default_policy: deny'
  reservectl reserve vision gpu1
  reservectl reserve speech gpu3
  blocker=$(occupy alice --exclusive)
  job=$(submit bob)
  reservectl release vision --all
  has "$(steering_of "$job")" "$all_nodes" # gpu3 too, which speech may give up at any moment
  scancel "$blocker"
  eventually nodes_are_idle gpu1
  eventually waits "$job"
  has "$(reservectl why "$job")" 'It waits until its team holds nodes again.'
  reservectl reserve vision gpu2
  same "$(ran_on "$job")" gpu2
}

@test "a waiting srun is steered, not cancelled" {
  blocker=$(occupy dave --exclusive -N6)
  as alice srun -Q printenv SLURMD_NODENAME >"$BATS_TEST_TMPDIR/node" 3>&- &
  eventually prints alice squeue -h -t pending -o %u
  reservectl reserve vision gpu3
  scancel "$blocker"
  wait $!
  same "$(<"$BATS_TEST_TMPDIR/node")" gpu3
}

@test "steering an srun again logs no error, and leaves nothing in StateSaveLocation" {
  reservectl reserve vision gpu1
  occupy bob --exclusive
  as alice timeout 60 srun -Q -J waiting true 3>&- &
  eventually prints PENDING squeue -h -n waiting -o %T
  job=$(squeue -h -n waiting -o %i)
  reservectl release vision --all
  wait $!
  grep "_slurm_rpc_update_job.*JobId=$job " "$controller_log"
  never_prints 'Could not open environment file' cat "$controller_log"
  prints "" find "$lab/state" -name "job.$job"
}

@test "a job whose dependency has failed is mailed once, and is steered when that is edited" {
  failing=$(then_run='exit 1' submit dave -H)
  job=$(submit alice -d "afterok:$failing" --mail-type=INVALID_DEPEND)
  scontrol release "$failing"
  eventually prints DependencyNeverSatisfied job_field "$job" Reason
  reservectl reserve vision gpu4
  same "$(reservectl sync)" 'Slurm is in step. Nothing to do.'
  ran_on "$(submit dave)" # so the scheduler has been through the queue
  prints DependencyNeverSatisfied job_field "$job" Reason
  has "$(reservectl why "$job")" 'Slurm says DependencyNeverSatisfied'
  eventually prints 1 grep -c "Job_id=$job " "$lab/state/mail"
  as alice scontrol update JobId="$job" Dependency=
  same "$(ran_on "$job")" gpu4
}

@test "a job with no --time that is queued before a handover is booked gets the time that is left, until backing out" {
  reservectl reserve vision gpu1
  job=$(submit alice -H)
  reservectl reserve speech gpu1 --from vision --start now+1hour
  reservectl sync
  [[ $(job_field "$job" TimeLimit) == 5[5-9]:00 ]]
  policy 'mode: off'
  reservectl sync
  prints 'UNLIMITED' job_field "$job" TimeLimit
}

@test "a job that could start gives a node up before the change is saved" {
  blocker=$(occupy dave --exclusive -N6)
  job=$(submit alice)
  coproc writer { exec sqlite3 "$database" 3>&-; }
  echo "begin immediate; select 'locked';" >&"${writer[1]}"
  read -r -u "${writer[0]}"
  reservectl reserve vision gpu3 3>&- &
  eventually differs "" steering_of "$job"
  scancel "$blocker"
  same "$(ran_on "$job")" gpu3
  prints "" reservectl list -n
  echo .quit >&"${writer[1]}"
  wait $!
}

@test "the watcher follows a window that opens and closes, and the next team's after it" {
  start_watcher
  first=$(submit alice -H)
  second=$(submit carol -H)
  opens=$(($(date +%s) + 3))
  reservectl reserve vision gpu4 --start "$(date -Is -d @$opens)" --end "$(date -Is -d @$((opens + 7)))"
  reservectl reserve speech gpu4 --start "$(date -Is -d @$((opens + 7)))" --no-drain
  eventually prints rack-2,team-vision node_field gpu4 AvailableFeatures
  scontrol release "$first"
  same "$(ran_on "$first")" gpu4
  eventually prints rack-2,team-speech node_field gpu4 AvailableFeatures
  scontrol release "$second"
  same "$(ran_on "$second")" gpu4
  same "$(reach alice)" 'cpu[1-2],gpu[1-3]'
}

@test "the watcher follows the policy file and a requeue, and rides out a restart" {
  start_watcher
  requeued=$(occupy alice)
  reservectl reserve vision gpu4
  restart_controller
  scontrol requeuehold "$requeued"
  eventually differs "" steering_of "$requeued"
  scontrol update JobId="$requeued" StartTime=now
  scontrol release "$requeued"
  eventually prints $'cpu1\ngpu4' ran_on "$requeued"

  job=$(submit alice -H --exclusive)
  policy 'always_shared: gpu2'
  scontrol release "$job"
  same "$(ran_on "$job")" gpu2
}

@test "--running requeue clears out what can be requeued, and lists the rest" {
  movable=$(occupy dave -w gpu1 -J movable)
  fixed=$(occupy dave -w gpu1 --no-requeue)
  own=$(occupy alice -w gpu1)
  run -0 reservectl reserve vision gpu1 --running requeue
  has "$output" "1 job of another team will be requeued: $movable (dave)"
  has "$output" "1 job of another team keeps running there: $fixed (dave"
  eventually job_is "$movable" PENDING
  job_is "$fixed" RUNNING
  job_is "$own" RUNNING
}

@test "mode: off and a sync give every job its own list back, and enforce takes them again" {
  reservectl reserve vision gpu1
  plain=$(submit alice -H)
  picky=$(submit dave -H -x cpu2)
  policy 'mode: off'
  reservectl sync
  prints "" steering_of "$plain"
  same "$(steering_of "$picky")" cpu2
  same "$(node_field gpu1 AvailableFeatures)" rack-1
  unsteered=$(submit alice -H)
  policy
  reservectl sync
  scontrol release "$plain,$unsteered"
  same "$(ran_on "$plain") $(ran_on "$unsteered")" 'gpu1 gpu1'
}

@test "jobs from before the plugin was installed follow too" {
  add_to_slurm_conf JobSubmitPlugins=
  sed -i '/^JobSubmitPlugins=$/d' "$slurm_conf"
  restart_controller
  job=$(submit alice -H -N1-6 -x gpu2)
  run -5 reservectl reserve vision 'gpu[2-4]'
  has "$output" 'slurmctld has not loaded the plugin'
  add_to_slurm_conf JobSubmitPlugins=reserve
  restart_controller
  eventually nodes_are_idle "$all_nodes"
  reservectl sync
  scontrol release "$job"
  same "$(ran_on "$job")" 'gpu[3-4]'
}

# From 24.11 only backfill gives a reason to a job that excludes a node which it asks for.
was_passed_over() { waits "$1" || grep -q "No nodes satisfy requirements for JobId=$1 " "$controller_log"; }

@test "a job that needs a node in one of the site's reservations waits, and runs afterwards" {
  reservectl reserve vision 'gpu[3-4]'
  reservectl reserve speech gpu1
  scontrol create reservation Reservation=class Users=carol Nodes=gpu4 StartTime=now Duration=60 Flags=OVERLAP,IGNORE_JOBS
  reservectl sync
  run ! submit carol -t 5 --reservation class
  has "$output" "needs the nodes of Slurm's reservation class: gpu4 is reserved for vision"
  wide=$(submit alice -N2)
  of_two_teams=$(submit erin -w gpu4)
  reservectl sync
  eventually waits "$wide"
  eventually was_passed_over "$of_two_teams"
  scontrol delete Reservation=class
  reservectl sync
  same "$(ran_on "$wide") $(ran_on "$of_two_teams")" 'gpu[3-4] gpu4'
}
