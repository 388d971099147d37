#!/usr/bin/env bats
# Teams from slurmdbd's associations.
# bats file_tags=both_modes, default_timings

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  configure_accounting
  add_to_slurm_conf 'PartitionName=debug Nodes=ALL' AccountingStorageEnforce=associations,limits,qos
  start_reserving_cluster
  sacctmgr -i add account imaging parent=vision
  sacctmgr -i add user carol account=imaging
  sacctmgr -i add user bob account=speech partition=debug
  eventually as bob sbatch --test-only -A speech -p debug --wrap true
}
setup() {
  clean_slate
  reservectl reserve vision 'gpu[1-2]'
  reservectl reserve SPEECH gpu3
}
teardown() { finish_test; }

@test "the default account, a named one in any letter case, and a child account decide" {
  same "$(reach erin)" 'gpu[1-2]'
  same "$(reach erin -A SpEeCh)" gpu3
  same "$(reach carol -A imaging)" 'gpu[1-2]'
  same "$(reach bob -A speech -p debug)" gpu3
  same "$(reach dave)" 'cpu[1-2],gpu4'
  run ! submit dave -w gpu1
  has "$output" 'gpu1 is reserved for vision; account guests may use cpu[1-2],gpu4'
}

@test "a child account that holds nodes keeps its parent's too" {
  reservectl reserve imaging gpu4
  same "$(reach carol -A imaging)" 'gpu[1-2,4]'
  same "$(reach alice)" 'gpu[1-2]'
}

@test "an unknown team is refused with the nearest account" {
  run -2 reservectl reserve guest cpu1
  has "$output" 'Did you mean guests?'
  run -2 reservectl team set beta --accounts imagin
  has "$output" 'Did you mean imaging?'
}

@test "a user cannot move a queued job to another team, even by an update that half fails" {
  job=$(submit erin -H -N1-6)
  run ! as erin scontrol update JobId="$job" Account=speech
  run ! as erin scontrol update JobId="$job" Account=speech ReqNodeList=nosuch
  same "$(job_field "$job" Account)" vision
  scontrol release "$job"
  same "$(ran_on "$job")" 'gpu[1-2]'
}

@test "an operator can move a job, and a half-failed move lets nothing through" {
  moved=$(submit erin -H)
  failed=$(submit erin -H)
  scontrol update JobId="$moved" Account=speech
  run ! scontrol update JobId="$failed" Account=speech ReqNodeList=nosuch
  reservectl sync
  scontrol release "$moved,$failed"
  same "$(ran_on "$moved")" gpu3
  [[ $(job_field "$failed" Account):$(ran_on "$failed") =~ ^(vision:gpu1|speech:gpu3)$ ]]
}

@test "the watcher follows a changed account tree" {
  start_watcher
  job=$(submit carol -A imaging -H)
  before=$(steering_of "$job")
  sacctmgr -i modify account imaging set parent=speech
  eventually differs "$before" steering_of "$job"
  scontrol release "$job"
  same "$(ran_on "$job")" gpu3
  sacctmgr -i modify account imaging set parent=vision
}

@test "why --user goes through each account" {
  run as erin reservectl why --user erin --json
  same "$(as erin reservectl why --user erin -nP | cut -d'|' -f3,6 | xargs)" 'vision|gpu[1-2] speech|gpu3'
}

@test "why names the limit that a job waits for, with its value" {
  sacctmgr -i modify qos normal set MaxTRESPerUser=gres/gpu=1
  sacctmgr -i modify account vision set GrpTRES=cpu=3
  eventually sh -c 'scontrol show assoc_mgr accounts=vision flags=assoc | grep -F GrpTRES=cpu=3'
  occupy alice --gres=gpu:1
  by_qos=$(submit alice --gres=gpu:1)
  by_parent=$(submit carol -A imaging -c 3)
  eventually prints QOSMaxGRESPerUser job_field "$by_qos" Reason
  eventually prints AssocGrpCpuLimit job_field "$by_parent" Reason
  has "$(as alice reservectl why "$by_qos")" 'QOS normal allows 1 GPU at once for each user (MaxTRESPerUser).'
  has "$(as carol reservectl why "$by_parent")" 'account vision allows 3 CPUs at once (GrpTRES).'
  sacctmgr -i modify qos normal set MaxTRESPerUser=gres/gpu=-1
  sacctmgr -i modify account vision set GrpTRES=cpu=-1
}

@test "why says that a job cannot start where single_job alone puts it over a limit" {
  sacctmgr -i modify qos normal set MaxTRESPerUser=gres/gpu=2
  sacctmgr -i modify account vision set GrpJobs=77 # which reaches slurmctld after that
  eventually sh -c 'scontrol show assoc_mgr accounts=vision flags=assoc | grep -F GrpJobs=77'
  reservectl team set vision --node-access single_job
  job=$(submit alice --gres=gpu:1)
  eventually prints QOSMaxGRESPerUser job_field "$job" Reason
  has "$(reservectl why "$job")" 'As it is, it cannot start under a limit: QOS normal allows 2 GPUs at once for each user (MaxTRESPerUser). It takes whole nodes (node access single_job)'
  sacctmgr -i modify qos normal set MaxTRESPerUser=gres/gpu=4
  eventually never_prints 'cannot start' reservectl why "$job"
  scontrol update JobId="$job" Comment=now # which has the scheduler look again
  ran_on "$job"
  sacctmgr -i modify account vision set GrpJobs=-1
  sacctmgr -i modify qos normal set MaxTRESPerUser=gres/gpu=-1
}

@test "sreport counts a job that has run in reservectl_pool" {
  RESERVE_STEERING=reservation policy
  reservectl sync
  # As release 0.2 made it.
  scontrol update Reservation=reservectl_pool Flags-=IGNORE_JOBS
  reservectl sync
  cancel_all_jobs
  job=$(then_run='exec sleep 600' submit dave -H -c 8 -N2)
  scontrol update JobId="$job" ExcNodeList=reservectl-steer-again-unheld
  scontrol release "$job"
  ran_on "$job"
  prints reservectl_pool job_field "$job" Reservation
  # A job that still runs counts until the end of the time that is rolled up.
  hour=$(date -d '1 hour' +%FT%H:00:00)
  after=$(date -d '2 hours' +%FT%H:00:00)
  allocated() {
    sacctmgr -i rollup "$hour" "$after" >/dev/null
    sreport -nP -t minutes cluster utilization Start="$hour" End="$after" Format=Allocated
  }
  eventually prints 960 allocated
}

@test "check names an account that has gone" {
  sacctmgr -i add account gone
  eventually reservectl reserve gone cpu1
  sacctmgr -i delete account gone
  eventually finds missing-account
}

@test "naming someone else's account gains nothing where associations are not enforced" {
  sed -i '/^AccountingStorageEnforce=/d' "$slurm_conf"
  restart_controller
  reservectl sync
  eventually nodes_are_idle "$all_nodes"
  same "$(reach dave -A vision)" 'cpu[1-2],gpu4'
  job=$(submit dave -H -N1-6)
  as dave scontrol update JobId="$job" Account=vision || true
  scontrol release "$job"
  same "$(ran_on "$job")" 'cpu[1-2],gpu4'
}

@test "check finds a federation" {
  finds_no federation
  sacctmgr -i add federation union clusters=lab
  eventually finds federation
  has "$(finds federation)" 'this cluster is in the federation union, which reservectl does not support'
  sacctmgr -i delete federation union
  eventually finds_no federation
}
