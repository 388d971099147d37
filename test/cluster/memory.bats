#!/usr/bin/env bats
# Where Slurm counts memory, the starter and why must count it as Slurm does.
# bats file_tags=default_timings

source "$BATS_TEST_DIRNAME/starts_helpers.bash"

setup_file() {
  configure_cluster
  sed -i /^DefMemPerCPU=/d "$slurm_conf"
  sed -i '/^PartitionName=main/s/$/ DefMemPerCPU=500/' "$slurm_conf"
  add_to_slurm_conf 'PartitionName=by-gpu Nodes=ALL DefMemPerGPU=1500' "SchedulerParameters=$no_full_pass"
  start_reserving_cluster
  reservectl reserve vision gpu1
  reservectl reserve speech gpu2
  block_the_queue
  start_watcher
}
setup() { occupy alice --mem 4800 -t 60; }
teardown() {
  finish_test
  cancel_jobs_of alice
}

@test "a job with memory by GPU gets past another team's queue onto a half-used node" {
  same "$(ran_on "$(submit alice --gres gpu:1 --mem-per-gpu 100)")" gpu1
}

@test "so does one under DefMemPerGPU that was submitted on hold, of which Slurm shows no memory" {
  job=$(submit alice --partition by-gpu --gres gpu:2 --hold)
  as alice scontrol release "$job"
  same "$(ran_on "$job")" gpu1
}

@test "why names memory, for a job that asks for too much and for one that asks for all" {
  for memory in 4000 0; do
    job=$(submit alice --mem "$memory")
    has "$(reservectl why "$job" | xargs -d '\n')" 'It waits for memory: other jobs have too much of it on gpu1'
    scancel "$job"
  done
}

@test "why names memory, for a job whose GPUs bring too much by default" {
  job=$(submit alice --partition by-gpu --gres gpu:3)
  has "$(reservectl why "$job" | xargs -d '\n')" 'It waits for memory: other jobs have too much of it on gpu1'
}
