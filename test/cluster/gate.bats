#!/usr/bin/env bats
# The last check, inside slurmctld.
# bats file_tags=both_modes

source "$BATS_TEST_DIRNAME/gate_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf AuthInfo=cred_expire=120 'PartitionName=low Nodes=ALL'
  start_reserving_cluster
  mv /usr/sbin/reserve-gate{,.real}
  install /dev/stdin /usr/sbin/reserve-gate <<SCRIPT
#!/bin/sh
echo "\$*" >>$lab/home/gate-runs
exec /usr/sbin/reserve-gate.real "\$@"
SCRIPT
}
setup() {
  clean_slate
  rm -f "$lab/home/gate-runs"
  gate_may_speak=yes
}
teardown() {
  drop_lock
  finish_test
}

@test "a misplaced batch job never starts there, and runs in the right place at once" {
  job=$(submit alice -H)
  reserve_without_sync vision gpu4
  scontrol release "$job"
  same "$(ran_on "$job")" gpu4
  same "$(refusals)" 1
  has "$(<"$gate_log")" "refused job $job of alice: cpu1 is outside the nodes of vision, to which its jobs are kept; team vision may use gpu4"
  prints "" sinfo -h -t drain,down -o %N
}

@test "a --no-requeue job is not lost, and stays --no-requeue" {
  job=$(then_run='exec sleep 600' submit dave -H --no-requeue)
  reserve_without_sync vision cpu1
  scontrol release "$job"
  same "$(ran_on "$job")" cpu2
  same "$(job_field "$job" Requeue)" 0
}

@test "array tasks and heterogeneous jobs are turned back too" {
  array=$(as alice sbatch --parsable -H -a 1-3 -o "$lab/home/task.%a" --wrap 'printenv SLURMD_NODENAME')
  parts=$(as alice sbatch --parsable -H -o "$lab/home/parts" --open-mode append --exclusive : --exclusive \
    --wrap 'printenv SLURM_JOB_NODELIST_HET_GROUP_0 SLURM_JOB_NODELIST_HET_GROUP_1')
  reserve_without_sync vision 'gpu[3-4]'
  scontrol release "$array"
  scontrol release "$parts"
  eventually prints "" squeue -h
  same "$(cat "$lab"/home/task.{1,2,3} | grep -cx 'gpu[34]')" 3
  same "$(sort "$lab/home/parts" | xargs)" 'gpu3 gpu4'
}

@test "a requeued job with an old list is caught, though its owner skips the wait" {
  job=$(occupy dave)
  reserve_without_sync vision cpu1
  as dave scontrol requeue "$job"
  eventually job_is "$job" PENDING
  as dave scontrol update JobId="$job" StartTime=now
  eventually prints $'cpu1\ncpu2' ran_on "$job"
}

@test "a job with nowhere else to go waits, with no loop" {
  job=$(submit dave -H -w cpu1)
  reserve_without_sync vision cpu1
  scontrol release "$job"
  eventually prints 1 refusals
  eventually waits "$job"
  ran_on "$(submit dave)"
  ran_on "$(submit dave)"
  same "$(refusals)" 1
  [[ ! -e $lab/home/ran.$job ]]
  reservectl release vision --all
  same "$(ran_on "$job")" cpu1
}

@test "a misplaced srun does not run, and is told why" {
  blocker=$(occupy carol --exclusive -N6)
  # The blocker leaves its nodes in any order.
  as dave srun -w cpu1 touch "$lab/home/srun-ran" 2>"$BATS_TEST_TMPDIR/errors" 3>&- &
  eventually prints dave squeue -h -t pending -o %u
  reserve_without_sync vision cpu1
  # A job that starts within a second of a change may count as placed before it.
  for _ in 1 2; do eventually differs "$(date +%s)" date +%s; done
  scancel "$blocker"
  eventually process_is_gone $!
  same "$(refusals)" 1
  [[ ! -e $lab/home/srun-ran ]]
  has "$(<"$BATS_TEST_TMPDIR/errors")" 'cpu1 is reserved for vision'
}

@test "a job that is where it belongs passes from memory, with no process" {
  policy 'scavenge: {partitions: [low]}'
  reservectl reserve vision gpu4
  same "$(ran_on "$(submit alice -a 1 --comment anything)")" gpu4
  same "$(ran_on "$(submit dave -p low -w gpu4)")" gpu4
  same "$(ran_on "$(submit root -w gpu4)")" gpu4
  same "$(reach dave)" 'cpu[1-2],gpu[1-3]'
  prints gpu4 as alice salloc -Q printenv SLURM_JOB_NODELIST
  [[ ! -e $lab/home/gate-runs ]]
  job=$(misplaced_job)
  scontrol release "$job"
  same "$(ran_on "$job")" cpu2
  has "$(<"$lab/home/gate-runs")" "--for-plugin $job cpu1"
}

@test "a busy sync neither holds up nor loses a misplaced --no-requeue job" {
  job=$(misplaced_job --no-requeue)
  lock_beside_database -sync
  scontrol release "$job"
  same "$(ran_on "$job") $(job_field "$job" Requeue)" 'cpu2 0'
}

@test "a job that is cancelled while it is checked stays cancelled" {
  job=$(misplaced_job)
  lock_beside_database -gate
  scontrol release "$job"
  eventually test -e "$lab/home/gate-runs"
  scancel "$job"
  drop_lock
  eventually prints "" squeue -h
  ran_on "$(submit dave)"
  job_is "$job" CANCELLED
  [[ ! -e $lab/home/ran.$job ]]
}

@test "the gate's plugin needs only libc, so that any slurmd can load it" {
  plugin=$RESERVE_SANDBOX/lib/prep_reserve.so
  prints libc.so.6 sh -c "readelf -d $plugin | grep -oP 'NEEDED.*\[\K[^]]+'"
  has "$(scontrol show config | grep -i '^PrEpPlugins')" script,reserve
}
