#!/usr/bin/env bats
# Every valid job runs, and gets its own GPUs and no others.
#
# Links to this file run it under ConstrainDevices=yes (_constrained) and job_container/tmpfs (_tmpfs).
# bats file_tags=any_release:tmpfs
# shellcheck disable=SC2030,SC2031 # each test exports its own variables

# shellcheck source=gpu_cgroup_helpers.bash
source "$BATS_TEST_DIRNAME/gpu_cgroup_helpers.bash"

has_cgroups() { [[ $BATS_TEST_FILENAME == *_constrained*.bats ]]; }

# either WITHOUT_CGROUPS WITH_CGROUPS
either() { if has_cgroups; then echo "$2"; else echo "$1"; fi; }

confined=verdict=$(either hid ok)
# What GPUs 1 and 2 are called in a job that has the first, or both.
nvidia_1=$(either GPU-b 0)
amd_1=$(either GPU-000000000000000b 0)
amd_2=$(either GPU-000000000000000c 1)

setup_file() {
  configure_gpu_cluster
  if has_cgroups; then configure_cgroups; fi
  if [[ $BATS_TEST_FILENAME == *_tmpfs.bats ]]; then configure_job_container; fi
  start_gpu_cluster
}

teardown_file() { remove_cgroups; }

setup() {
  reset_gpu_test
  use_plugin mode=enforce
}

teardown() { finish_gpu_test; }

@test "a job opens and uses only its GPUs, whatever Slurm variables its user exports" {
  export SLURM_JOB_GPUS=0,1,2,3 SLURM_STEP_GPUS=0,1,2,3 CUDA_VISIBLE_DEVICES=0,3
  every_kind_gives "gpus=1,2 $confined open=1,2 uses=1,2" -w gpu1 --gpus=2
}

@test "a job with no GPU gets none, whatever Slurm variables its user exports" {
  export SLURM_JOB_GPUS=1 SLURM_STEP_GPUS=1 CUDA_VISIBLE_DEVICES=1 SLURMD_NODENAME=common \
    SLURM_SHARDS_ON_NODE=1 CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=50
  every_kind_gives "gpus=none $confined open= uses=" -w gpu1
}

# The variables of a batch script, and the same ones in its srun.
in_both_steps() { printf 'variables: %s\n' "$*" "$*"; }

@test "a GPU job submitted from a job with no GPU gets only its own node's variables" {
  local node
  for node in gpu1 nvidia amd cpu1; do
    as_in_plain_slurm "$(in_both_steps "CUDA_VISIBLE_DEVICES=$nvidia_1")" \
      variables_when_submitted_from "$node" none -w nvidia
  done
  as_in_plain_slurm "$(in_both_steps "ROCR_VISIBLE_DEVICES=$amd_1")" \
    variables_when_submitted_from nvidia none -w amd
}

@test "a variable from a job on another vendor's GPU is passed on, with no warning" {
  as_in_plain_slurm "$(in_both_steps "CUDA_VISIBLE_DEVICES=$nvidia_1" "ROCR_VISIBLE_DEVICES=$amd_1,$amd_2")" \
    variables_when_submitted_from amd gpu:2 -w nvidia
}

@test "a GPU job has only the variables that its node's flags name, whatever empty ones it inherits" {
  export CUDA_VISIBLE_DEVICES='' ROCR_VISIBLE_DEVICES='' ZE_AFFINITY_MASK='' GPU_DEVICE_ORDINAL=''
  prints "variables: CUDA_VISIBLE_DEVICES=$nvidia_1" variables_in srun -w nvidia --gpus=1
  prints "variables: ROCR_VISIBLE_DEVICES=$amd_1" variables_in srun -w amd --gpus=1
  prints 'variables: GPU_DEVICE_ORDINAL=0 ZE_AFFINITY_MASK=0' variables_in srun -w intel --gpus=1
  prints variables: variables_in srun -w unset --gpus=1
}

@test "on a detected NVIDIA GPU, ROCm's variable is neither checked nor changed" {
  ROCR_VISIBLE_DEVICES=3 step_gives "variables: CUDA_VISIBLE_DEVICES=@(0|GPU-d) ROCR_VISIBLE_DEVICES=3" \
    srun -w detected --gpus=1 -- sh -c "$show_variables"
}

@test "a step with no GPU has its node's variables set to nothing, and no others" {
  local kind
  for kind in "${step_kinds[@]}"; do prints 'variables: CUDA_VISIBLE_DEVICES=' variables_in "$kind" -w nvidia; done
  prints 'variables: CUDA_VISIBLE_DEVICES=' launch batch -w nvidia --gpus=1 -- srun --gres=none sh -c "$show_variables"
  prints 'variables: CUDA_VISIBLE_DEVICES= GPU_DEVICE_ORDINAL= ROCR_VISIBLE_DEVICES= ZE_AFFINITY_MASK=' \
    variables_in srun -w gpu1
}

@test "with no_gpu_env, a step with no GPU has only a variable that names one emptied" {
  ROCR_VISIBLE_DEVICES=0 step_gives "reserve: warning: * This step has no GPU; * variables: ROCR_VISIBLE_DEVICES=" \
    srun -w unset -- sh -c "$show_variables"
}

@test "a job with all of a node's GPUs needs no hiding" {
  every_kind_gives "gpus=0,1,2,3 verdict=ok open=0,1,2,3 uses=0,1,2,3" -w typed --gpus=4
  prints "" plugin_log
}

@test "mounts are made only where cgroups leave GPUs open" {
  run -0 launch srun -w gpu1 --gpus=1 --gpu-report -- cat /proc/self/mountinfo
  has "$output" "gpus=1 "
  "$(either has lacks)" "$output" "$devices/nvidia0"
  same "$(plugin_log)" \
    "$(either "reserve: job N.0 of uid 7101, allocated GPUs 1: corrected (hid GPUs 0,2,3)" "")"
  if has_cgroups; then plugin_changes_nothing mode=enforce srun -w gpu1 --gpus=1; fi
}

@test "files that no cgroup denies are hidden, even under ConstrainDevices" {
  use_plugin mode=enforce "devices=$devices/cap[0-3]"
  PROBE_PREFIX=$devices/cap step_gives "open=$(either 0,1 1) uses=1" srun -w gpu1 --gpus=1 -- "$probe"
}

@test "--gpu-bind=none leaves each task all of the step's GPUs" {
  local named=1,2
  # With cgroups, newer releases name only the last GPU, with or without the plugin.
  if has_cgroups; then
    without_plugin
    named=$(launch allocation -w gpu1 -n2 --gpus=2 -- srun -n2 --gpu-bind=none "$probe" | sed 's/.*uses=//' | sort -u)
    [[ $named == @(1,2|2) ]]
    use_plugin mode=enforce
  fi
  local task="gpus=$named $confined open=1,2 uses=$named"
  every_inner_step_gives "$task $task" -n2 --gpu-bind=none
}

@test "--gpu-bind=map_gpu keeps each task on the GPU mapped to it" {
  every_inner_step_gives \
    "gpus=2 $confined open=$(either 1,2 2) uses=2 gpus=1 $confined open=$(either 1,2 1) uses=1" \
    -n2 --gpu-bind="map_gpu:$(either 2,1 1,0)"
}

@test "--gpus-per-task gives each task a GPU of its own" {
  local tasks
  tasks="gpus=1 $confined open=$(either 1,2 1) uses=1 gpus=2 $confined open=$(either 1,2 2) uses=2"
  every_inner_step_gives "$tasks" -n2 --gpus-per-task=1
  step_gives "$tasks" srun -w gpu1 -n2 --gpus-per-task=1 --label --gpu-report -- "$probe"
}

@test "a step with part of its job's GPUs gets only that part" {
  every_inner_step_gives "gpus=1 $confined open=1 uses=1" -n1 --gpus=1
}

@test "a --gres=none step of a GPU job gets no GPU" {
  every_inner_step_gives "gpus=none $confined open= uses=" -n1 --gres=none
}

@test "each node of a job is checked against its own GPUs" {
  step_gives "gpus=1 $confined open=1 uses=1 gpus=0 $confined open=2 uses=2" \
    srun -w gpu1,typed -N2 --gres=gpu:1 --label --gpu-report -- "$probe"
}

@test "a shard job gets the GPU that its shard is on" {
  every_kind_gives "gpus=1 $confined open=1 uses=1" -w shards --gres=shard:1
}

@test "an MPS job gets the GPU that its share is on" {
  every_kind_gives "gpus=1 $confined open=1 uses=1" -w mps --gres=mps:50
}

@test "an MPS job whose GPU Slurm does not name runs unchecked" {
  local gpus
  gpus=$(either 0,1,2,3 1)
  every_kind_gives "gpus=unknown verdict=unchecked (with both mps and shard*) open=$gpus uses=$gpus" \
    -w erased --gres=mps:50
  has "$(plugin_log)" "job N.batch of uid 7101: not checked"
}

@test "a job keeps the no_consume GPUs that Slurm gives it" {
  # Slurm names them for some steps only, and ConstrainDevices denies them to the rest.
  every_kind_gives "gpus=* verdict=@(hid|ok|unchecked *) open=$(either '[0-3]*' '*') uses=*" \
    -w common --gres=gpu:1
}

@test "with no_gpu_env and no variable set, a job finds its GPU" {
  every_kind_gives "gpus=1 $confined open=1 uses=1" -w unset --gpus=1
}

@test "NoDevFiles names no GPU, and is left as it is" {
  export CUDA_VISIBLE_DEVICES=NoDevFiles
  every_kind_gives "gpus=1 $confined open=1 uses=" -w unset --gpus=1
}

@test "the UUID of a job's own GPU is left as it is, and any other is corrected" {
  CUDA_VISIBLE_DEVICES=GPU-c every_kind_gives "gpus=2 $confined open=1,2 uses=2" -w unset --gpus=2
  CUDA_VISIBLE_DEVICES=GPU-a step_gives "open=1 uses=1 reserve: warning: * It is now $nvidia_1." \
    srun -w unset --gpus=1 -- "$probe"
}

@test "a variable that names another job's GPU is corrected, and the user told" {
  export CUDA_VISIBLE_DEVICES=3
  local stray='CUDA_VISIBLE_DEVICES="3" names a GPU outside the allocation'
  every_kind_gives \
    "gpus=1 verdict=corrected (*$stray) open=1 uses=1 reserve: warning: $stray. It is now $nvidia_1." \
    -w unset --gpus=1
}

@test "a corrected variable is not stray in the steps that inherit it" {
  CUDA_VISIBLE_DEVICES=$(either 1,2 0,1) step_gives "gpus=1,2 $confined open=1,2 uses=1,2" \
    interactive -w unset --gpus=2 -- srun --overlap --gpu-report "$probe"
}

@test "a detected GPU whose minor number is not its index is the one left open" {
  export PROBE_PREFIX=/dev/nvidia
  every_kind_gives "gpus=0 $confined open=3 uses=3" -w detected --gpus=1
}

@test "GPUs that Slurm numbers by type, not as gres.conf lists them, are the ones left open" {
  every_kind_gives "gpus=* $confined open=2,3 uses=2,3" -w typed --gpus=a:2
}

@test "a render node outside the allocation is shut in a way that ROCm skips" {
  export PROBE_PREFIX=$devices/renderD25 PROBE_VARIABLE=ROCR_VISIBLE_DEVICES
  every_kind_gives "gpus=1 $confined open=1 uses=1" -w amd --gpus=1
  run -1 launch srun -w amd --gpus=1 -- env LC_ALL=C cat "$devices/renderD250"
  has "$output" "$(either "No such file or directory" "Operation not permitted")"
}

@test "a MIG instance keeps its card, and loses the card's other instance" {
  PROBE_PREFIX=$devices/cap every_kind_gives "gpus=0 $confined open=0 uses=0" -w mig --gpus=1
  step_gives "open=0,2,3 uses=0" srun -w mig --gpus=1 -- "$probe"
}

@test "warn mode changes nothing for any of these jobs" {
  local job options
  for job in gpu1:gpu:2 gpu1:none unset:gpu:1 typed:gpu:a:1 detected:gpu:1 amd:gpu:1 mig:gpu:1 \
    shards:shard:1 mps:mps:50; do
    options=(-w "${job%%:*}" --gres="${job#*:}")
    plugin_changes_nothing mode=warn srun "${options[@]}"
    step_gives "gpus=* verdict=$(either 'mismatch (can open GPUs +([0-9,]) outside the allocation)' ok)" \
      srun "${options[@]}" --gpu-report -- true
  done
  plugin_changes_nothing mode=warn batch -w gpu1 --gpus=2
  plugin_changes_nothing mode=warn interactive -w gpu1 --gpus=2
}
