#!/usr/bin/env bats
# What Slurm does by itself, shown with none of our plugins loaded.

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf PreemptType=preempt/partition_prio PreemptMode=REQUEUE
  start_cluster
}
teardown() { show_cluster; }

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

@test "on 22.05 a step cannot use a GPU that was given out before its node registered after a restart" {
  allocate() { as alice timeout 60 salloc --no-shell -w gpu1 --gres=gpu:1 2>&1 | grep -oP 'Granted job allocation \K\d+'; }
  use_gpu() { as alice timeout 60 srun --jobid "$1" --gres=gpu:1 true; }
  use_gpu "$(allocate)"
  # On another port, so that slurmd answers it but cannot register. That is so for a moment anyway.
  stop_controller
  add_to_slurm_conf SlurmctldPort=6900
  start_controller
  early=$(allocate)
  slurmd=$(<"$lab/slurmd-gpu1.pid")
  kill -KILL "$slurmd"
  eventually process_is_gone "$slurmd"
  start_node gpu1
  has_registered() { [[ $(node_field gpu1 SlurmdStartTime) != None ]]; }
  eventually has_registered
  run use_gpu "$early"
  if (($(slurm_release) < 2302)); then
    has "$output" 'Invalid generic resource (gres) specification'
  else
    same "$status $output" '0 '
  fi
}
