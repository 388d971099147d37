# shellcheck shell=bash
# The moment after a restart of slurmctld in which it gives out GPUs that it knows only from slurm.conf.

# shellcheck source=reservation_helpers.bash
source "${BASH_SOURCE[0]%/*}/reservation_helpers.bash"

# allocate_gpus COUNT: prints the id of an allocation of alice's on gpu1.
allocate_gpus() {
  as alice timeout 60 salloc --no-shell -w gpu1 --gres="gpu:$1" 2>&1 | grep -oP 'Granted job allocation \K\d+'
}

gpu1_has_registered() { [[ $(node_field gpu1 SlurmdStartTime) != None ]]; }

# allocate_gpus_before_registration COUNT: afterwards only gpu1 can reach slurmctld.
allocate_gpus_before_registration() {
  local slurmd
  # On another port, so that slurmd answers it but cannot register. That is so for a moment anyway.
  stop_controller
  add_to_slurm_conf SlurmctldPort=6900
  start_controller
  allocate_gpus "$1"
  slurmd=$(<"$lab/slurmd-gpu1.pid")
  kill -KILL "$slurmd"
  eventually process_is_gone "$slurmd"
  start_node gpu1
  eventually gpu1_has_registered
}
