#!/usr/bin/env bats
# What Slurm does by itself, shown with none of our plugins loaded.
# bats file_tags=needs:libfaketime

source "$BATS_TEST_DIRNAME/lost_gpus_helpers.bash"
source "$BATS_TEST_DIRNAME/clock_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf PreemptType=preempt/partition_prio PreemptMode=REQUEUE
  start_cluster
}
teardown() {
  rm -f "$lab/submitting"
  show_cluster
}

@test "MaxStartDelay would let scavengers past a barrier, but any user too, and no job in a reservation" {
  at=$(date -d '1 hour' +%FT%T)
  scontrol create reservation ReservationName=barrier Nodes='cpu[1-2]' StartTime="$at" EndTime="$at" Users=root \
    Flags=MAINT,IGNORE_JOBS,OVERLAP MaxStartDelay=5
  scontrol create reservation ReservationName=team Nodes=cpu2 StartTime=now Duration=1-0 Users=alice Flags=OVERLAP
  inside=$(submit alice -t 120 --signal=R:USR1 --reservation=team)
  same "$(ran_on "$(submit dave -t 120 --signal=R:USR1 -w cpu1)")" cpu1
  plain=$(submit dave -t 120 -w cpu1)
  eventually waits "$inside"
  eventually waits "$plain"
  cancel_all_jobs
}

@test "before 24.11 no step can use a GPU that was given out before its node registered, and 22.05 loses it" {
  use_gpu() { as alice timeout 60 srun --jobid "$1" --gres=gpu:1 true; }
  gpus_used() { scontrol -d show node gpu1 | grep -oP 'GresUsed=gpu:h100:\K\d+'; }
  use_gpu "$(allocate_gpus 1)"
  cancel_all_jobs
  early=$(allocate_gpus_before_registration 1)
  run use_gpu "$early"
  cancel_all_jobs
  if (($(slurm_release) < 2411)); then
    has "$output" 'Invalid generic resource (gres) specification'
  else
    same "$status $output" '0 '
  fi
  if (($(slurm_release) < 2302)); then
    same "$(gpus_used)" 1
    scontrol reconfigure
  fi
  eventually prints 0 gpus_used
}

@test "without slurmdbd, only the releases that the test cluster patches call an account invalid, and check says so" {
  rm -f /etc/ld.so.preload
  add_to_slurm_conf SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=-1
  restart_controller
  job=$(submit dave)
  if needs_slurmdbd; then
    eventually prints InvalidAccount job_field "$job" Reason
    reservectl setup
    has "$(finds scheduler)" 'InvalidAccount, though the cluster has no accounting'
  else
    ran_on "$job"
  fi
}

# If this fails, as on 25.05.8, the churn test may too, and the fault is Slurm's.
@test "jobs that are submitted during a reconfigure are kept" {
  keep_submitting() { while [[ -e $lab/submitting ]]; do submit "$1" --hold 2>/dev/null || true; done >>"$lab/accepted"; }
  has_accepted() { (($(wc -l <"$lab/accepted") >= $1)); }
  cancel_all_jobs
  touch "$lab"/{accepted,submitting}
  submitters=()
  for user in alice bob; do
    keep_submitting "$user" 3>&- &
    submitters+=($!)
  done
  for _ in {1..10}; do
    scontrol reconfigure
    eventually has_accepted $(($(wc -l <"$lab/accepted") + 20))
  done
  rm "$lab/submitting"
  wait "${submitters[@]}"
  # A lost job's id is given out again.
  prints "" comm -23 <(sort "$lab/accepted") <(squeue -h -o %i | sort)
}

@test "after its clock has stepped back, slurmctld starts no batch job until it is restarted" {
  cancel_all_jobs
  stop_controller
  clock_is_off_by +1h
  detached --fork "${with_that_clock[@]}" slurmctld -D -i
  eventually nodes_are_idle "$all_nodes"
  ran_on "$(submit alice)"
  clock_is_off_by +0h
  job=$(submit alice)
  # Each of its schedulers is set to run every second.
  patience=5 run ! eventually test -e "$lab/home/ran.$job"
  restart_controller
  ran_on "$job"
}
