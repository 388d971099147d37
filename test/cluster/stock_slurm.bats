#!/usr/bin/env bats
# Faults that look like ours in the churn test, shown with none of our plugins loaded.

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  start_cluster
}
teardown() { show_cluster; }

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
