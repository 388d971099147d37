#!/usr/bin/env bats
# GPUs that Slurm counts as in use on a node where nothing runs. stock_slurm.bats shows the cause.

source "$BATS_TEST_DIRNAME/lost_gpus_helpers.bash"

setup_file() {
  configure_cluster
  start_reserving_cluster
}
setup() {
  clean_slate
  reservectl reserve vision gpu1
}
teardown() { finish_test; }

@test "check does not take a running or a suspended job's GPUs for lost" {
  job=$(allocate_gpus 4)
  finds_no lost-gpus
  scontrol suspend "$job"
  eventually prints 0 node_field gpu1 CPUAlloc
  has "$(scontrol -d show node gpu1)" GresUsed=gpu:h100:4
  finds_no lost-gpus
}

@test "check and why name the GPUs that 22.05 loses in a restart, and their fix starts the team's job" {
  allocate_gpus_before_registration 4
  cancel_all_jobs
  job=$(submit bob --gres=gpu:1)
  if (($(slurm_release) < 2302)); then
    eventually waits "$job"
    same "$(finds lost-gpus)" \
      'problem|lost-gpus|Slurm counts GPUs of gpu1 as in use, though no job is there, so nobody can get them|scontrol reconfigure'
    has "$(as bob reservectl why "$job")" 'gpu1 is full. But no job is running on gpu1.'
    scontrol reconfigure
  fi
  same "$(ran_on "$job")" gpu1
  finds_no lost-gpus
}
