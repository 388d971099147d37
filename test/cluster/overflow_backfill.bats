#!/usr/bin/env bats
# bats file_tags=both_modes
# Backfill on the own nodes of a team that overflows, whose jobs wait among the shared pool's.

source "$BATS_TEST_DIRNAME/starts_helpers.bash"

setup_file() {
  configure_cluster
  configure_accounting
  add_to_slurm_conf AccountingStorageEnforce=associations,qos,limits PriorityType=priority/multifactor \
    PriorityWeightAge=1000
  policy 'own_qos: owner'
  start_reserving_cluster
  {
    reservectl reserve vision gpu1
    reservectl setup | sed -n 's/^# Run.*: sacctmgr //p' | xargs -rL1 sacctmgr -i
  } >/dev/null
}
teardown() { finish_test; }

# wide_job_waits POLICY...: one of vision's nodes is idle, and its wide job gets the other in an hour.
wide_job_waits() {
  clean_slate 'overflow: true' "$@"
  reservectl reserve vision 'gpu[1-2]'
  start_watcher
  occupy dave -t 200 -N4 --exclusive
  running=$(occupy alice -t 60 --exclusive)
  wide=$(submit alice -t 5 -N2 --exclusive)
  eventually waits "$wide"
}

# backfills QOS
backfills() {
  long=$(submit alice -t 61) endless=$(submit alice) shrinking=$(submit alice -t 120 --time-min 61)
  short=$(submit alice -t 50) array=$(submit alice -t 5 --array=1-3)
  has "$(ran_on "$short")" gpu
  same "$(job_field "$short" QOS)" "$1"
  eventually prints "" squeue -h -j "$array"
  for job in "$wide" "$long" "$endless" "$shrinking"; do job_is "$job" PENDING; done
  scancel "$running"
  ran_on "$long"
  started_in_order "$wide" "$long"
  eventually prints "" boosted_jobs
}

@test "a job that is done before the wide one can start passes it, and a longer one does not" {
  wide_job_waits
  backfills normal
}

@test "with a QOS for own nodes it has that QOS" {
  wide_job_waits 'own_qos: owner'
  backfills owner
}

@test "it keeps to the limits of that QOS, and to the job that the wide one really waits for" {
  clean_slate 'overflow: true' 'own_qos: owner'
  reservectl reserve vision 'gpu[1-2]'
  start_watcher
  occupy dave -t 200 -N4 --exclusive
  for limit in 10 60; do occupy alice -t "$limit" --gres=gpu:1 -w gpu1; done
  occupy bob -t 300 -w gpu1
  wide=$(submit bob -t 5 -N2 --gres=gpu:4)
  eventually waits "$wide"
  sacctmgr -i modify qos owner set MaxJobsPerUser=2
  long=$(submit bob -t 70 --gres=gpu:4) limited=$(submit alice -t 5 --gres=gpu:4)
  same "$(ran_on "$(submit bob -t 50 --gres=gpu:4)")" gpu2
  job_is "$limited" PENDING
  sacctmgr -i modify qos owner set MaxJobsPerUser=-1
  same "$(ran_on "$limited")" gpu2
  job_is "$long" PENDING
}
