#!/usr/bin/env bats
# bats file_tags=both_modes, default_timings, slow
# Rule 14, on a site with fair share, an account tree, limits, time limits and QOS preemption.

# shellcheck source=reservation_helpers.bash
source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

site_policy=('own_qos: owner' 'scavenge: {qos: [spare]}' 'exempt: {partitions: [debug]}')

run_what_setup_prints() { reservectl setup | sed -n 's/^# Run.*: sacctmgr //p' | xargs -rL1 sacctmgr -i; }

setup_file() {
  configure_cluster
  configure_accounting
  sed -i 's/MaxTime=INFINITE/MaxTime=2:00:00/' "$slurm_conf"
  add_to_slurm_conf AccountingStorageEnforce=associations,qos,limits PriorityType=priority/multifactor \
    PriorityWeightFairshare=10000 PriorityWeightAge=1000 EnforcePartLimits=ALL \
    'PartitionName=debug Nodes=cpu2 MaxTime=30'
  policy "${site_policy[@]}"
  start_reserving_cluster
  {
    sacctmgr -i add account labs
    sacctmgr -i modify account vision,speech set Parent=labs
    sacctmgr -i modify qos normal set MaxTRESPerAccount=gres/gpu=4 MaxTRESPerJob=gres/gpu=4 Flags=DenyOnLimit
    reservectl reserve vision gpu1
    reservectl reserve speech gpu2
    eventually prints labs bash -c 'scontrol -o show assoc_mgr flags=assoc accounts=vision | grep -oP "ParentAccount=\K\w+"'
    run_what_setup_prints
    sacctmgr -i modify account guests set QOS+=spare,owner
  } >/dev/null
  eventually as alice sbatch --test-only -t 1-0 --wrap true
  eventually as dave sbatch --test-only --qos=spare --wrap true
}
setup() {
  clean_slate "${site_policy[@]}"
  reservectl reserve vision 'gpu[1-2]'
}
teardown() { finish_test; }

qos_is() { prints "$2" job_field "$1" QOS; }
# placed JOB: its QOS and nodes, once it has started.
placed() { echo "$(ran_on "$1") $(job_field "$1" QOS)"; }
reach_qos() { as "$1" timeout 30 srun -Q "${@:2}" printenv SLURM_JOB_QOS; }
overflowing() {
  reservectl team set vision --overflow yes
  start_watcher
}
share_of() { sshare -nP -A "$1" -u "$2" -o User,RawUsage,FairShare | sed -n "s/^$2|//p"; }
is_billed() { [[ $(share_of "$@") != 0\|* ]]; }

@test "an owner who fills its nodes has the fair share and the room of one who does not" {
  sacctmgr -i modify account vision,speech,guests set RawUsage=0
  reservectl reserve speech cpu1
  reservectl team set speech --overflow yes
  overflowing
  finds_no own-qos
  finds_no limit
  own=$(occupy alice -N2 --gres=gpu:4) # twice the limits of QOS normal
  same "$(placed "$own")" 'gpu[1-2] owner'
  pool=$(occupy dave -w cpu2)
  since=$EPOCHSECONDS
  eventually bash -c "((EPOCHSECONDS > $since + 2))"
  scancel "$pool" "$own"
  eventually is_billed guests dave
  scontrol reconfigure # which works the shares out now, and not in five minutes
  eventually prints "$(share_of speech carol)" share_of vision alice
  has "$(share_of vision alice)" '0|'

  own=$(occupy alice -N2 --gres=gpu:4)
  for user in alice carol; do
    job=$(occupy "$user" --gres=gpu:4)
    same "$(job_field "$job" QOS)" normal
  done
  scancel "$job"
  third=$(submit alice --gres=gpu:1)
  eventually prints MaxGRESPerAccount job_field "$third" Reason
  has "$(reservectl why "$third")" "On its team's nodes it would have the limits of QOS owner"
  scancel "$own" # the limit is no reason to leave these idle
  patience=10 eventually qos_is "$third" owner
  has "$(placed "$third")" gpu
}

@test "sbatch, srun and salloc get the QOS, and a job that names one keeps it" {
  same "$(placed "$(submit alice -w gpu1)")" 'gpu1 owner'
  same "$(as alice srun printenv SLURM_JOB_QOS)" owner
  same "$(as alice salloc -Q printenv SLURM_JOB_QOS)" owner
  named=$(submit alice -H --qos=normal -w gpu1)
  edited=$(submit alice -H -w gpu1)
  same "$(job_field "$edited" TimeLimit)" 2:00:00 # and not the longest that the QOS allows
  same "$(reservectl sync)" 'Slurm is in step. Nothing to do.'
  scontrol release "$named"
  same "$(placed "$named")" 'gpu1 normal'
  same "$(placed "$(submit dave -w cpu1)")" 'cpu1 normal'
  reservectl team set vision --own-qos none
  qos_is "$edited" normal
}

@test "a job that overflows or spans pays as usual, and a waiting one takes the first room" {
  overflowing
  own=$(occupy alice -N2 --exclusive)
  same "$(placed "$own")" 'gpu[1-2] owner'
  same "$(placed "$(submit alice -C rack-2 -w gpu3)")" 'gpu3 normal'
  has "$(as alice srun printenv SLURM_JOB_QOS)" normal
  pool=$(occupy dave -N4 -c 8)
  first=$(submit alice -c 8) second=$(submit alice -c 8 -C rack-1)
  eventually qos_is "$first" normal
  scancel "$own"
  has "$(placed "$first") $(placed "$second")" 'owner gpu'
  qos_is "$second" owner
  scancel "$pool"
  same "$(placed "$(submit alice -N5 -x cpu1)")" 'cpu2,gpu[1-4] normal'
  # A node that is still completing has no room, and the next job would rightly overflow.
  eventually prints "" squeue -h
  same "$(placed "$(submit alice --mem-per-gpu=100 --gres=gpu:1 -x gpu2)")" 'gpu1 owner'
}

@test "an array fills the team's nodes and then others, and a heterogeneous job gets both" {
  overflowing
  array=$(then_run='exec sleep 600' submit alice -a 1-4 -c 8)
  tasks() { squeue -h -j "$array" -t running -o '%q %N' | sed -E 's/ (cpu[12]|gpu[34])$/ other/' | sort | xargs; }
  eventually prints 'normal other normal other owner gpu1 owner gpu2' tasks
  cancel_all_jobs
  # Only backfill would start it, which runs every 30 seconds.
  parts=$(submit alice -N2 -c 8 : -N2 -c 8)
  same "$(reservectl sync)" 'Slurm is in step. Nothing to do.'
  same "$(job_field "$parts" QOS | xargs)" 'normal normal'
  scancel "$parts"
  eventually prints "" squeue -h
}

@test "a job may ask for the longer time, and then waits for own nodes alone" {
  overflowing
  own=$(occupy alice -N2 --exclusive)
  long=$(submit alice -t 7-0 -x gpu2)
  short=$(submit alice -t 1:00:00)
  has "$(placed "$short")" normal
  job_is "$long" PENDING
  has "$(reservectl why "$long")" "too long for QOS normal, so it waits for its team's nodes"
  has "$(reservectl release vision --all --dry-run)" "$long (has a time limit that only QOS owner allows)"
  run ! submit dave -t 7-0
  scancel "$own"
  same "$(placed "$long")" 'gpu1 owner'
}

@test "nobody gets the QOS on other nodes by a submit or an edit" {
  reservectl team set vision --overflow yes
  run ! submit dave --qos=owner
  has "$output" "QOS owner is only for a team's own nodes"
  run ! submit dave --qos=owner -p debug
  run ! submit alice --qos=owner -w gpu3
  run ! submit alice --qos=owner,normal
  same "$(reach alice --qos=owner)" 'gpu[1-2]'
  guest=$(submit dave -H)
  run ! as dave scontrol update JobId="$guest" QOS=owner
  qos_is "$guest" normal

  cleared=$(submit alice -H -N1-6) named=$(submit alice -H -N1-6 --qos=normal) moved=$(submit alice -H -t 10)
  as alice scontrol update JobId="$cleared" ExcNodeList=
  as alice scontrol update JobId="$cleared" Reservation= || true
  as alice scontrol update JobId="$cleared" QOS=normal ExcNodeList= ReqNodeList=nosuch || true
  as alice scontrol update JobId="$named" QOS=owner
  as alice scontrol update JobId="$moved" Partition=debug
  scontrol release "$cleared,$named,$moved"
  same "$(placed "$cleared") $(placed "$named")" 'gpu[1-2] owner gpu[1-2] owner'
  reservectl sync
  same "$(placed "$moved")" 'cpu2 normal'
}

@test "the gate stops a requeued job whose node is no longer its team's" {
  export gate_may_speak=1
  reservectl team set vision --overflow yes
  job=$(occupy alice -w gpu2)
  reservectl release vision gpu2
  scontrol requeue "$job"
  eventually job_is "$job" PENDING
  eventually prints "" squeue -h -t completing
  # slurmd refuses a job that comes back in the very second in which its credential was revoked.
  eventually differs "$(date +%s)" date +%s
  scontrol update JobId="$job" StartTime=now
  steers_by node_list || reservectl sync # its reservation no longer has the node
  eventually prints $'gpu2\ngpu2' cat "$lab/home/ran.$job"
  qos_is "$job" normal
  steers_by reservation || has "$(<"$gate_log")" "QOS owner is only for a team's own nodes"
}

@test "a queued job follows a loan and a release, keeps its age, and gets its QOS back on backing out" {
  start_watcher
  occupy alice -w gpu1 -c 8
  second=$(occupy alice -w gpu2 -c 8)
  occupy dave -N4 -c 8
  owners=$(submit alice -N2) borrowers=$(submit carol -t 10)
  eventually waits "$owners"
  age=$(job_field "$owners" AccrueTime)
  eventually differs "$age" date +%FT%T
  reservectl loan gpu2 --to speech --time 1:00:00
  scancel "$second"
  same "$(placed "$borrowers")" 'gpu2 owner'
  reservectl release speech --all
  reservectl release vision --all
  qos_is "$owners" normal
  reservectl reserve vision 'gpu[1-2]'
  qos_is "$owners" owner
  policy 'scavenge: {qos: [spare]}'
  eventually qos_is "$owners" normal
  policy "${site_policy[@]}"
  eventually qos_is "$owners" owner
  eventually prints "$age" job_field "$owners" AccrueTime

  cancel_all_jobs
  running=$(occupy alice -N2 --exclusive)
  owners=$(submit alice -H) feature=$(submit alice -H -C team-vision)
  policy 'mode: off'
  eventually qos_is "$owners" normal
  run -0 reservectl sync
  has "$output" "queued job $feature asks for the feature team-vision"
  has "$output" "running job $running may have our excluded nodes or QOS"
  has "$output" 'QOS owner is no longer kept to own nodes'
  run ! scontrol update JobId="$running" ExcNodeList=cpu1 # which is why sync can only say so
  scontrol requeuehold "$running"
  eventually qos_is "$running" normal
  eventually prints "" steering_of "$running"
}

@test "an owner preempts a scavenger, which pays as usual on its own nodes too" {
  start_watcher
  scavenger=$(occupy dave --qos=spare -w gpu1 -c 8)
  same "$(placed "$(submit alice -w gpu1 -c 8)")" 'gpu1 owner'
  differs RUNNING job_field "$scavenger" State
}

@test "always-shared nodes are not the team's, and a user who lacks the QOS still gets it" {
  policy "${site_policy[@]}" 'always_shared: cpu1'
  start_watcher
  own=$(occupy alice -N2 --exclusive)
  qos_is "$own" owner
  same "$(placed "$(submit alice)")" 'cpu1 normal'
  scancel "$own"

  sacctmgr -i modify user bob set QOS=normal
  eventually finds own-qos
  same "$(placed "$(submit bob -w gpu2)")" 'gpu2 owner'
  run_what_setup_prints
  eventually finds_no own-qos
}

@test "a QOS that sync has given back cannot be taken to an account that lacks it" {
  sacctmgr -i add qos premium
  sacctmgr -i modify user erin where account=vision set QOS+=premium DefaultQOS=premium
  reservectl team set vision --overflow yes
  eventually prints premium reach_qos erin -A vision -w cpu1
  job=$(submit erin -H -A vision)
  reservectl release vision --all
  qos_is "$job" premium
  run ! as erin scontrol update JobId="$job" Account=speech
  as erin scontrol update JobId="$job" Account=speech QOS=normal
}
