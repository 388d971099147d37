#!/usr/bin/env bats
# bats file_tags=both_modes, default_timings, slow
# Rule 15, on a site with fair share, limits, memory and scavengers.

# shellcheck source=starts_helpers.bash
source "$BATS_TEST_DIRNAME/starts_helpers.bash"

site_policy=('short_jobs: {max_time: "1:00:00"}' 'scavenge: {qos: [spare]}')

setup_file() {
  configure_cluster
  configure_accounting
  add_to_slurm_conf AccountingStorageEnforce=associations,qos,limits PriorityType=priority/multifactor \
    PriorityWeightAge=1000 PreemptType=preempt/qos PreemptMode=REQUEUE \
    'PartitionName=lax Nodes=ALL OverTimeLimit=30' 'PartitionName=debug Nodes=ALL MaxTime=30'
  policy "${site_policy[@]}" 'own_qos: owner'
  start_reserving_cluster
  {
    reservectl reserve vision gpu1
    reservectl reserve speech gpu2
    reservectl setup | sed -n 's/^# Run.*: sacctmgr //p' | xargs -rL1 sacctmgr -i
    sacctmgr -i add qos urgent Preempt=normal
    sacctmgr -i modify account guests set QOS+=spare,urgent
  } >/dev/null
  eventually as dave sbatch --test-only --qos=urgent --wrap true
}

# Vision holds gpu[1-2], and a long job has all the unreserved nodes.
setup() {
  clean_slate "${site_policy[@]}"
  reservectl reserve vision 'gpu[1-2]'
  start_watcher
  pool=$(occupy dave -N4 --exclusive)
}
teardown() { finish_test; }

stay() { then_run='exec sleep 600' submit "$@"; }
# still_waits JOB...: through three of the starter's looks, any of which would have started it.
still_waits() {
  local until=$((EPOCHSECONDS + 4)) job
  while ((EPOCHSECONDS < until)); do
    for job; do job_is "$job" PENDING || return; done
    sleep 0.5
  done
}

@test "sbatch, an array, srun and salloc borrow idle nodes, and a longer job is told how to" {
  finds_no short-jobs
  long=$(submit dave -t 61) endless=$(submit dave) shrinking=$(submit dave -t 90 --time-min 10)
  lax=$(submit dave -t 31 -p lax) either=$(submit dave -p debug,main)
  has "$(ran_on "$(submit dave -t 60)")" gpu
  has "$(ran_on "$(submit dave -t 30 -p lax)")" gpu
  has "$(ran_on "$(submit dave -p debug)")" gpu
  same "$(as dave timeout 30 srun -Q -t 5 -N2 printenv SLURM_JOB_NODELIST | sort -u)" 'gpu[1-2]'
  has "$(as dave timeout 30 salloc -Q -t 5 printenv SLURM_JOB_NODELIST)" gpu
  array=$(stay dave -t 5 -c 4 --array=1-9%3)
  eventually prints 3 bash -c "squeue -h -r -j $array -t running | wc -l"
  for job in "$long" "$endless" "$shrinking" "$lax" "$either"; do job_is "$job" PENDING; done
  has "$(reservectl why "$long")" "With --time=0-01:00:00 or less it could borrow"
  has "$(reservectl why "$lax")" "With --time=0-00:30:00 or less it could borrow"
  has "$(reservectl why --user dave)" "With --time=0-01:00:00 or less it may also borrow"
  lacks "$(reservectl why --user alice)" borrow
  as dave scontrol update JobId="$long" TimeLimit=1:00:00
  has "$(ran_on "$long")" gpu
  prints 3 bash -c "squeue -h -r -j $array -t running | wc -l"
  eventually prints "" boosted_jobs
}

@test "it takes the unreserved nodes first, fills a lent node before the next, and keeps to its --exclude" {
  first=$(occupy dave -t 5 -x gpu1)
  same "$(ran_on "$first") $(ran_on "$(occupy dave -t 5)")" 'gpu2 gpu2'
  has "$(reservectl why "$first")" 'As a short job it has borrowed'
  scancel "$pool"
  eventually nodes_are_idle 'cpu[1-2],gpu[3-4]'
  lacks "$(ran_on "$(submit dave -t 5 -C rack-1\|rack-2)")" gpu2
}

@test "an owner's wide job closes its nodes, starts as they empty, and is told when" {
  a=$(occupy dave -t 20 -c 8) b=$(occupy dave -t 30 -c 8)
  wide=$(stay alice -N2 --exclusive)
  eventually waits "$wide"
  next=$(stay dave -t 5)
  told=$(reservectl why "$wide")
  has "$told" "Job $a of dave, a short job, is on gpu"
  has "$told" 'No more short jobs start there while it waits, and the last ends by'
  scancel "$a"
  still_waits "$next"
  scancel "$b"
  same "$(ran_on "$wide")" 'gpu[1-2]'
  scancel "$wide"
  has "$(ran_on "$next")" gpu
}

@test "an owner's job that is held, dependent or at a limit closes nothing" {
  sacctmgr -i modify user alice set MaxJobs=1
  running=$(occupy alice)
  held=$(submit alice -H -N2) dependent=$(submit alice -N2 -d "afterok:$running") limited=$(submit alice -N2)
  has "$(ran_on "$(submit dave -t 5 -c 8)")" gpu
  for job in "$held" "$dependent" "$limited"; do job_is "$job" PENDING; done
  sacctmgr -i modify user alice set MaxJobs=-1
}

@test "a short job keeps to its own limits, and starts when one lifts" {
  sacctmgr -i modify user dave set MaxJobs=2
  first=$(occupy dave -t 5) second=$(submit dave -t 5)
  still_waits "$second"
  scancel "$first"
  has "$(ran_on "$second")" gpu
  sacctmgr -i modify user dave set MaxJobs=-1
}

@test "no requeue or edit gets a job back in front of the owner, with or without the watcher" {
  gate_may_speak=yes
  a=$(occupy dave -t 20 -c 8) b=$(occupy dave -t 20 -c 8)
  run ! as dave scontrol update JobId="$a" TimeLimit=5:00:00
  wide=$(stay alice -N2 --exclusive)
  eventually waits "$wide"
  stop_watcher
  as dave scontrol requeue "$a"
  eventually job_is "$a" PENDING
  as dave scontrol update JobId="$a" TimeLimit=5:00:00 StartTime=now
  lacks "$(steering_of "$a")" reservectl_all
  steers_by reservation || same "$(steering_of "$a")" ',,gpu[1-2]'
  run ! as dave scontrol update JobId="$a" ExcNodeList=reservectl-steer-again-offer,gpu1,gpu2
  still_waits "$a"
  scancel "$b"
  same "$(ran_on "$wide")" 'gpu[1-2]'
  same "$(ran_on "$a" | wc -l) $(refusals)" '1 '
}

@test "the gate stops a requeued job that comes back to its lent node while the owner waits" {
  gate_may_speak=yes
  # Slurm holds a requeued job back for as long as a credential lasts.
  a=$(occupy dave -t 20 -c 8)
  occupy dave -t 20 -c 8
  wide=$(stay alice -N2 --exclusive --nice=1000 -p lax -t 10)
  eventually waits "$wide"
  stop_watcher
  as dave scontrol requeue "$a"
  scontrol update JobId="$a" Priority=4000000000
  patience=90 eventually prints 1 refusals
  eventually job_is "$a" PENDING
  same "$(ran_on "$a" | wc -l)" 1
}

@test "--no-lend keeps short jobs off, and --keep-idle keeps nodes empty" {
  reservectl update "$(id_of vision)" --no-lend
  job=$(stay dave -t 5 -c 8)
  still_waits "$job"
  has "$(reservectl update "$(id_of vision)" --lend --keep-idle 1)" 'keeps 1 idle'
  borrowed=$(ran_on "$job")
  next=$(stay dave -t 5 -c 8)
  still_waits "$next"
  # The owner takes the idle node, so the other is left to empty.
  shell=$(occupy alice)
  [[ $(ran_on "$shell") != "$borrowed" ]]
  scancel "$job"
  eventually nodes_are_idle "$borrowed"
  next_shell=$(occupy alice -c 8)
  scancel "$next_shell" "$shell"
  has "$(ran_on "$next")" gpu
}

@test "a short job goes before a scavenger, and one that may preempt the owner never borrows" {
  scavenger=$(occupy dave --qos=spare -N2 -c 8)
  urgent=$(submit dave -t 5 --qos=urgent -C rack-1)
  has "$(ran_on "$(submit dave -t 5)")" gpu
  eventually job_is "$scavenger" PENDING
  job_is "$urgent" PENDING
  has "$(reservectl why "$urgent")" 'since it may preempt the jobs of QOS normal'
}

@test "a job that fits only held nodes queues to borrow them if it is short" {
  own=$(occupy alice -N2 --exclusive)
  first=$(stay dave -t 5 --gres=gpu:h100:4) second=$(stay dave -t 5 -w gpu2)
  if steers_by node_list; then
    run ! submit dave -t 90 --gres=gpu:h100:1
    has "$output" 'with --time=0-01:00:00 or less it could wait to borrow'
  fi
  scancel "$pool" # so that Slurm gets to them
  eventually waits "$first"
  still_waits "$first" "$second"
  has "$(reservectl why "$first")" 'It is short enough to borrow'
  scancel "$own"
  has "$(ran_on "$first")" gpu
  same "$(ran_on "$second")" gpu2
  has "$(as dave timeout 30 srun -Q -t 5 --gres=gpu:h100:1 printenv SLURM_JOB_NODELIST)" gpu
}

@test "an owner that overflows borrows under its usual QOS, and one that does not stays at home" {
  policy "${site_policy[@]}" 'own_qos: owner'
  reservectl reserve speech gpu2 --from vision
  occupy carol --exclusive
  job=$(submit carol -t 5)
  still_waits "$job"
  reservectl team set speech --overflow yes
  same "$(ran_on "$job") $(job_field "$job" QOS)" 'gpu1 normal'
}

@test "a handover and a holder's node access hold" {
  reservectl reserve speech gpu2 --from vision --start now+30minutes
  reservectl team set vision --node-access single_job
  first=$(occupy dave -t 50)
  same "$(ran_on "$first")" gpu1
  second=$(submit dave -t 50)
  same "$(ran_on "$(occupy dave -t 10)")" gpu2
  job_is "$second" PENDING
}

@test "the report shows what short jobs had" {
  occupy dave -t 5 --gres=gpu:2
  lent() { reservectl report --json | jq -e '[.usage[].gpu_hours.used_by_short_jobs] | add > 0'; }
  eventually lent
  has "$(reservectl report --borrowers -nP)" 'guests|short_job|'
}
