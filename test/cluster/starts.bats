#!/usr/bin/env bats
# Rules 8 and 9, on Slurm's default timings and behind a long queue of another team.
# bats file_tags=both_modes, slow

source "$BATS_TEST_DIRNAME/starts_helpers.bash"

setup_file() {
  configure_cluster
  use_default_timings
  configure_accounting
  sed -i '/^NodeName=gpu3/s/$/ TmpDisk=10/' "$slurm_conf"
  add_to_slurm_conf PriorityType=priority/multifactor PriorityWeightAssoc=10000 PriorityWeightAge=1000 \
    AccountingStorageEnforce=limits,qos Licenses=matlab:2 "SchedulerParameters=$no_full_pass"
  policy 'scavenge: {partitions: [scavenger]}'
  start_reserving_cluster
  # Or from 24.11 Slurm would need no boosts under steering: reservation.
  if grep -q default_queue_depth "$slurm_conf"; then
    sed -i 's/,default_queue_depth=[0-9]*//' "$slurm_conf"
    restart_controller
    eventually nodes_are_idle "$all_nodes"
  fi
  sacctmgr -i modify account vision,guests set Priority=1
  sacctmgr -i modify account speech set Priority=2
  reservectl reserve vision gpu1 # Slurm prefers the cpu nodes
  reservectl reserve speech gpu2
  block_the_queue
}
setup() {
  reservectl team set vision --overflow no
  [[ -e $lab/watcher.pid ]] || start_watcher
}
teardown() {
  wake_slurmdbd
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
  has "$(as alice reservectl why "$job" --json)" "Slurm's scheduler does not get past job"
  job_is "$job" PENDING

  start_watcher
  same "$(ran_on "$job")" gpu1
  finds_no kept-waiting
}

@test "a second watcher takes over the starts when the leader is killed" {
  same "$(ran_on "$(submit alice)")" gpu1
  leader=$(<"$lab/watcher.pid")
  start_watcher
  eventually prints 2 pgrep -c -f '^reservectl sync --watch'
  kill -KILL "$leader"
  eventually process_is_gone "$leader"
  same "$(ran_on "$(submit alice)")" gpu1
  finds_no watcher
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

@test "the watcher starts jobs without loading the whole queue" {
  loads() { sdiag | sed -nE 's/.*REQUEST_JOB_INFO .*count:([0-9]+).*/\1/p'; }
  starts_with_no_load() {
    local before job
    before=$(loads)
    job=$(then_run='exec sleep 600' submit alice)
    eventually grep -q "Allocate JobId=$job " "$controller_log"
    scancel "$job"
    same "$(loads)" "$before"
  }
  eventually starts_with_no_load
}

@test "a job starts though the boosts cannot be written down" {
  rm -f "$database-boosts.new"
  mkdir "$database-boosts.new"
  same "$(ran_on "$(submit alice)")" gpu1
  rmdir "$database-boosts.new"
  eventually grep -q boosts.new "$lab/watcher.log"
}

@test "an update that sleeps for slurmdbd is sent again, and the sleeper then changes nothing" {
  # Newer releases need no index from slurmdbd.
  if (($(slurm_release) >= 2411)); then
    same "$(ran_on "$(submit alice)")" gpu1
    return
  fi
  has_sleeping_copies() { (($(sdiag | awk '/^Server thread count/ {print $4}') >= idle + 3)); }
  hang_slurmdbd
  idle=$(sdiag | awk '/^Server thread count/ {print $4}')
  # Within five seconds slurmctld asks for the job's index.
  job=$(then_run='exec sleep 600' submit alice --begin=now+7)
  eventually has_sleeping_copies
  wake_slurmdbd
  eventually job_is "$job" RUNNING
  eventually grep -q "JobId=$job .*: Operation already in progress" "$controller_log"
  eventually prints "" boosted_jobs
}

@test "jobs that a restart has left without an index from slurmdbd hold up no other team" {
  update_sleeps() { ! timeout 3 scontrol update JobId="$1" Comment=awake; }
  if (($(slurm_release) < 2411)); then
    stop_watcher
    hang_slurmdbd
    jobs=()
    for _ in {1..8}; do jobs+=("$(submit alice)"); done
    eventually update_sleeps "${jobs[0]}"
    touch "$lab/stuck"
    submit alice --hold # so that slurmctld saves the jobs again
    eventually test "$lab/state/job_state" -nt "$lab/stuck"
    controller=$(<"$lab/state/slurmctld.pid")
    kill -KILL "$controller"
    eventually process_is_gone "$controller"
    wake_slurmdbd
    start_controller
    eventually nodes_are_idle 'cpu[1-2],gpu[1,3-4]'
    update_sleeps "${jobs[0]}"
    start_watcher
  fi
  for _ in 1 2 3; do ran_on "$(submit dave)"; done
}

@test "an owner preempts a scavenger at once" {
  scontrol update PartitionName=scavenger PriorityTier=2 # or it would not start behind this queue
  scavenger=$(occupy dave -p scavenger -w gpu1 -c 8)
  scontrol update PartitionName=scavenger PriorityTier=0
  same "$(ran_on "$(submit alice)")" gpu1
  same "$(job_field "$scavenger" RestartCnt)" 1
}

@test "why tells an owner that could preempt a scavenger why Slurm does not get to its job" {
  scontrol update PartitionName=scavenger PriorityTier=2
  occupy dave -p scavenger -w gpu1 -c 8
  scontrol update PartitionName=scavenger PriorityTier=0
  stop_watcher
  answer=$(reservectl why "$(submit alice --gres=gpu:1)" --json)
  has "$answer" 'It waits for room: gpu1 is full.'
  has "$answer" 'the watcher, which would see to that, is not running'
}

@test "each of several owners preempts a scavenger of its own, and they start in order" {
  scontrol update PartitionName=scavenger PriorityTier=2
  for _ in {1..4}; do occupy dave -p scavenger -w gpu1 -c 2; done
  scontrol update PartitionName=scavenger PriorityTier=0
  owners=()
  for _ in {1..4}; do
    owners+=("$(then_run='exec sleep 600' submit alice -c 2)")
    ran_on "$(submit dave)" # so that each comes at another look
  done
  for job in "${owners[@]}"; do same "$(ran_on "$job")" gpu1; done
  started_in_order "${owners[@]}"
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

@test "a team with overflow waits for its own node to register after a restart, but not for a dead one" {
  # slurmctld gives up on a slurmd that is gone at once, and on one that is stopped after a while.
  restart_without_gpu1() {
    stop_watcher
    job=$(submit alice)
    wait_for_index "$job"
    kill "-$1" "$(<"$lab/slurmd-gpu1.pid")"
    restart_controller
    eventually nodes_are_idle 'cpu[1-2],gpu[3-4]'
    start_watcher
  }
  reservectl team set vision --overflow yes
  add_to_slurm_conf MessageTimeout=60
  restart_without_gpu1 STOP
  ran_on "$(submit dave)" # so the starter has seen both
  kill -CONT "$(<"$lab/slurmd-gpu1.pid")"
  same "$(ran_on "$job")" gpu1

  add_to_slurm_conf MessageTimeout=5
  eventually nodes_are_idle gpu1
  restart_without_gpu1 KILL
  elsewhere=$(ran_on "$job")
  start_node gpu1
  eventually nodes_are_idle gpu1
  lacks "$elsewhere" gpu1
}

@test "priority order holds within a team, and small jobs do not starve a large one" {
  running=$(occupy alice)
  last=$(submit alice -H --nice=100)
  large=$(submit bob -c 8)
  small=$(submit alice)
  scontrol release "$last"
  ran_on "$(submit dave)" # so the watcher has seen them all
  job_is "$small" PENDING
  has "$(as alice reservectl why "$small" --json)" "There is room on gpu1, but job $large is ahead of it"
  scancel "$running"
  ran_on "$last"
  started_in_order "$large" "$small" "$last"
}

@test "a --nodelist with too little room gets more nodes, and one that waits keeps only its own" {
  occupy dave -w cpu1 -c 6 --mem=100
  has "$(ran_on "$(submit dave -w cpu1 -n 4 --mem=100)")" cpu
  waiting=$(submit dave -w cpu1 -n 10 --exclusive)
  ran_on "$(submit dave -c 8)"
  job_is "$waiting" PENDING
}

@test "a job that waits for a limit holds nobody up, and starts when the limit allows" {
  sacctmgr -i modify user bob set MaxJobs=1
  running=$(occupy bob)
  limited=$(submit bob -c 7)
  ran_on "$(submit alice)"
  job_is "$limited" PENDING
  scancel "$running"
  same "$(ran_on "$limited")" gpu1
  sacctmgr -i modify user bob set MaxJobs=-1
}

@test "jobs that Slurm finds unfit for all their nodes hold nobody up" {
  unfit=()
  for _ in 1 2; do unfit+=("$(submit dave --hold --tmp=10 --exclusive -x cpu2,gpu4)"); done
  reservectl reserve vision gpu3
  scontrol release "${unfit[0]},${unfit[1]}"
  same "$(ran_on "$(submit dave -w cpu1)")" cpu1
  has "$(reservectl why "${unfit[0]}")" 'Slurm found that it fits none of them'
  reservectl release vision gpu3
  for job in "${unfit[@]}"; do same "$(ran_on "$job")" gpu3; done
}

@test "a job whose tasks do not fit its nodes holds nobody up" {
  by_cpus=$(submit dave --hold -n3 -c5 -x gpu4)
  by_gpus=$(submit dave --hold -n5 --gpus-per-task=1)
  reservectl reserve vision gpu3
  scontrol release "$by_cpus,$by_gpus"
  same "$(ran_on "$(submit dave -c8 -w cpu1)")" cpu1
  same "$(ran_on "$(submit dave -c8 -w gpu4)")" gpu4
  reservectl release vision gpu3
  ran_on "$by_cpus"
  same "$(ran_on "$by_gpus")" 'gpu[3-4]'
}

@test "why names a limit that Slurm no longer shows, and the job starts when it allows" {
  is_back_in_line() { grep -q "^limit $1 " "$database-boosts" && [[ $(squeue -h -j "$1" -o '%r %y') =~ ^(None|Priority)\ 0$ ]]; }
  sacctmgr -i modify qos normal set MaxTRESPerUser=gres/gpu=1
  eventually sh -c 'scontrol show assoc_mgr flags=qos | grep -F gres/gpu=1'
  running=$(occupy bob --gres=gpu:1)
  limited=$(submit bob --gres=gpu:1)
  eventually is_back_in_line "$limited"
  has "$(as bob reservectl why "$limited")" 'QOS normal allows 1 GPU at once for each user (MaxTRESPerUser).'
  scancel "$running"
  same "$(ran_on "$limited")" gpu1
  sacctmgr -i modify qos normal set MaxTRESPerUser=gres/gpu=-1
}

@test "why names a licence that Slurm has not got to" {
  holder=$(occupy alice -L matlab:2)
  job=$(submit alice -L matlab)
  has "$(as alice reservectl why "$job")" 'It waits for licences: it needs 1 of matlab, and 0 are free.'
  scancel "$holder"
  same "$(ran_on "$job")" gpu1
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

@test "a node that is still powering up has room too" {
  add_to_slurm_conf SuspendTime=86400 ResumeTimeout=600 {Suspend,Resume}Program=/bin/true PrivateData=cloud
  echo 'NodeName=sleepy NodeAddr=127.0.0.1 Port=17099 State=CLOUD' >>"$slurm_conf"
  restart_controller
  reservectl reserve vision sleepy
  eventually job_is "$(submit alice -w sleepy)" CONFIGURING
  is_waking() { [[ $(node_field sleepy State) == *POWERING_UP* ]]; }
  eventually is_waking
  eventually job_is "$(submit alice -w sleepy)" CONFIGURING
}
