#!/usr/bin/env bats
# Rules 8 and 9, on Slurm's default timings and behind a long queue of another team.

source "$BATS_TEST_DIRNAME/starts_helpers.bash"

setup_file() {
  configure_cluster
  use_default_timings
  policy 'scavenge: {partitions: [scavenger]}'
  start_reserving_cluster
  reservectl reserve vision gpu1 # Slurm prefers the cpu nodes
  reservectl reserve speech gpu2
  block_the_queue
}
setup() {
  reservectl team set vision --overflow no
  [[ -e $lab/watcher.pid ]] || start_watcher
}
teardown() {
  finish_test
  eventually prints "" boosted_jobs
  cancel_jobs_of alice bob dave
}

@test "with no watcher a job waits, and why and check give the cause" {
  stop_watcher
  job=$(submit alice)
  found=$(finds kept-waiting)
  has "$found" "job $job waits although there seems to be room on vision's gpu1"
  has "$found" 'the watcher, which would see to that, is not running'
  has "$(as alice reservectl why "$job" | xargs -0 | tr -s ' \n' ' ')" "Slurm's scheduler does not get past job"
  job_is "$job" PENDING

  start_watcher
  same "$(ran_on "$job")" gpu1
  finds_no kept-waiting
}

@test "a team and the shared pool start at once, with sbatch, srun and an array" {
  team=$(then_run='exec sleep 600' submit alice --nice=7)
  pool=$(submit dave -w gpu4)
  array=$(then_run='exec sleep 600' submit bob -a 1-3)
  same "$(as alice timeout 40 srun -Q printenv SLURM_JOB_NODELIST)" gpu1
  same "$(ran_on "$team") $(ran_on "$pool")" 'gpu1 gpu4'
  eventually prints 'gpu1 gpu1 gpu1' bash -c "squeue -h -j $array -t running -o %N | xargs"
  eventually prints 7 job_field "$team" Nice
}

@test "an owner preempts a scavenger at once" {
  scontrol update PartitionName=scavenger PriorityTier=2 # or it would not start behind this queue
  scavenger=$(occupy dave -p scavenger -w gpu1 -c 8)
  scontrol update PartitionName=scavenger PriorityTier=0
  same "$(ran_on "$(submit alice)")" gpu1
  same "$(job_field "$scavenger" RestartCnt)" 1
}

@test "a team with overflow fills its own nodes, then takes its turn on the unreserved ones" {
  reservectl team set vision --overflow yes
  same "$(ran_on "$(occupy alice -c 8)")" gpu1
  pool=$(occupy dave -N 4 --exclusive)
  first=$(submit dave -N 4 --exclusive)
  second=$(submit alice -c 8)
  third=$(submit dave -N 4 --exclusive)
  scancel "$pool"
  ran_on "$third"
  started_in_order "$first" "$second" "$third"
  lacks "$(ran_on "$second")" gpu1
}

@test "priority order holds within a team, and small jobs do not starve a large one" {
  running=$(occupy alice)
  last=$(submit alice -H --nice=100)
  large=$(submit bob -c 8)
  small=$(submit alice)
  scontrol release "$last"
  ran_on "$(submit dave)" # so the watcher has seen them all
  job_is "$small" PENDING
  scancel "$running"
  ran_on "$last"
  started_in_order "$large" "$small" "$last"
}

@test "a job gets its own nice value back after the watcher is killed" {
  watcher=$(<"$lab/watcher.pid")
  is_caught_with_a_boost() {
    kill -CONT "$watcher"
    then_run='exec sleep 600' submit alice
    patience=5 eventually differs "" boosted_jobs
    kill -STOP "$watcher"
    differs "" boosted_jobs
  }
  eventually is_caught_with_a_boost
  kill -KILL "$watcher"
  rm "$lab/watcher.pid"
  eventually process_is_gone "$watcher"
  has "$(reservectl sync)" 'nice value'
  prints "" boosted_jobs
}
