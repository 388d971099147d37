#!/usr/bin/env bats
# The last check. Each test changes the database behind sync's back, so that a job's list is stale.

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf AuthInfo=cred_expire=120
  start_reserving_cluster
}
setup() {
  clean_slate
  gate_may_speak=yes
}
teardown() { finish_test; }

@test "a misplaced batch job never starts there, and runs in the right place at once" {
  job=$(submit alice -H)
  reserve_without_sync vision gpu4
  scontrol release "$job"
  same "$(ran_on "$job")" gpu4
  same "$(refusals)" 1
  has "$(<"$gate_log")" "refused job $job of alice: cpu1 is unreserved; team vision may use gpu4"
  prints "" sinfo -h -t drain,down -o %N
}

@test "a job that is where it belongs is passed without asking Slurm for its record" {
  reservectl reserve vision gpu4
  prolog_for_unknown_job_on() {
    as slurm env SLURM_JOB_ID=999999 SLURM_JOB_UID="$(id -u alice)" SLURM_JOB_PARTITION=main \
      SLURM_JOB_NODELIST="$1" reserve-gate 2>&1
  }
  prints "" prolog_for_unknown_job_on gpu4
  has "$(prolog_for_unknown_job_on 'gpu[3-4]')" 'Slurm does not know the job'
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

@test "when it cannot tell, it allows and logs" {
  job=$(submit alice -H)
  reserve_without_sync vision gpu4
  policy 'mode: [broken'
  scontrol release "$job"
  same "$(ran_on "$job")" cpu1
  has "$(<"$gate_log")" "allowed job $job unchecked"
}

@test "it can be chained with a site's own prolog" {
  printf '#!/bin/sh\n/usr/sbin/reserve-gate || exit\necho "$%s" >>%s\n' SLURM_JOB_NODELIST "$lab/home/site" \
    >/usr/sbin/site-prolog
  chmod +x /usr/sbin/site-prolog
  add_to_slurm_conf PrologSlurmctld=/usr/sbin/site-prolog
  restart_controller
  eventually nodes_are_idle "$all_nodes"
  job=$(submit alice -H)
  reserve_without_sync vision gpu4
  scontrol release "$job"
  same "$(ran_on "$job") $(<"$lab/home/site")" 'gpu4 gpu4'
  finds_no gate
}
