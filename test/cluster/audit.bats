#!/usr/bin/env bats
# What mode: audit foresees is what mode: enforce does.
# bats file_tags=both_modes, slow, any_release:reservation

# shellcheck source=reservation_helpers.bash
source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

audit_log=$database-audit.log
gate_may_speak=yes

setup_file() {
  configure_cluster
  configure_accounting
  sed -i '/^NodeName=gpu4/s/$/ CPUs=16 RealMemory=32000/' "$slurm_conf"
  add_to_slurm_conf 'PartitionName=cpu Nodes=cpu[1-2]' 'PartitionName=gpu Nodes=gpu[1-4]'
  policy 'mode: audit'
  start_reserving_cluster
}
setup() {
  cd "$BATS_TEST_TMPDIR" || return
  clean_slate 'mode: audit'
  rm -f "$audit_log"
  reservectl reserve vision 'gpu[1-2]'
  reservectl reserve speech cpu2,gpu4
}
teardown() { finish_test; }

audited() { reservectl audit --json | jq '.jobs | add'; }

@test "a job that Slurm would reject for its list is logged and summed up as rejected" {
  has "$(reservectl audit)" 'No job is on record'
  submit alice -p cpu
  submit bob -p cpu
  submit alice --gres=gpu:a100:1
  submit alice -N3
  submit dave -p gpu
  submit alice -w gpu1
  submit dave -C '[rack-0|rack-1]'
  run -1 submit dave --gres=gpu:5
  eventually prints 8 audited

  log=$(<"$controller_log")
  has "$log" 'audit: would reject a job of bob: the job needs partition cpu; account vision may use no node of partition cpu (account vision, partition cpu)'
  has "$log" 'audit: would keep a job of dave to gpu3 (account guests, partition gpu)'
  same "$(reservectl audit -nP | cut -d'|' -f1-5,7)" 'reject|2|vision|cpu|alice, bob|the job needs partition cpu; account vision may use no node of partition cpu
reject|1|vision|main|alice|the job needs 3 nodes; account vision may use gpu[1-2]
reject|1|vision|main|alice|the job needs a100; account vision may use gpu[1-2]
unsure|1|guests|main|dave|to cpu1,gpu3, but cannot judge its --constraint
keep|1|guests|gpu|dave|to gpu3'
  same "$(reservectl audit --json | jq -c .jobs)" '{"reject":4,"unsure":1,"wait":0,"keep":1,"unchanged":1,"unfit":1}'
  has "$(reservectl audit)" '4 would be rejected'
  has "$(reservectl audit --since tomorrow)" 'No job is on record as submitted under mode: audit since '
  run -4 as alice reservectl audit
}

@test "records that could not be written or read are counted, and an old log is read too" {
  submit alice -N3
  eventually prints 1 audited
  sed 's/^[0-9]*/2020/' "$audit_log" >"$audit_log.old"
  chmod a-w "$audit_log"
  submit alice -N3
  eventually grep "cannot write $audit_log" "$controller_log"
  chmod u+w "$audit_log"
  submit alice -N3
  eventually prints 3 audited
  same "$(reservectl audit --since now-1days --json | jq -c '[.jobs.reject, .lost]')" '[2,1]'
  printf '2027-01-15T08:00:00Z reject\tda' >>"$audit_log"
  has "$(reservectl audit 2>&1)" 'warning: 2 more could not be recorded'
  rm "$audit_log.old"
}

# one_of CHOICE...: adds one to $job. A subshell would not move $RANDOM on.
one_of() { job+=" ${*:RANDOM % $# + 1:1}"; }

random_jobs() {
  local job count
  RANDOM=${RESERVE_SEED:-1}
  for ((count = 0; count < ${RESERVE_AUDIT_JOBS:-100}; ++count)); do
    job=
    one_of alice carol dave 'erin -A speech' 'erin -A vision'
    one_of '' '' '-p cpu' '-p gpu' '-p cpu,gpu'
    one_of '' '' '' -N2 -N3 -N1-4 -n12 -n20 '-N1 -n12' -c10 '-n3 -c5' '-n6 --ntasks-per-node=2' \
      '-w gpu1' '-w gpu[3-4]' '-x gpu[1-2]' '-x cpu1,gpu4' --gpus=6 '-N1 --gpus=4' '-n5 --gpus-per-task=1'
    [[ $job == *--gpus* ]] || one_of '' '' '' '' --gres=gpu:1 --gres=gpu:a100:2 --gres=gpu:h100:1
    one_of '' '' '' '' --mem=1G '-C rack-0' '-C rack-1|rack-2' --mem=20G --mem-per-cpu=9G --exclusive
    echo "$job"
  done
}

# A line for each job: its id, or "rejected".
submit_all() {
  local job
  while read -ra job; do untraced submit "${job[@]}" 2>>errors || echo rejected; done <asked
}

@test "audit and enforce agree on random jobs" {
  reservectl team set speech --overflow yes
  reservectl reserve guests gpu3 --start now+2days --no-drain
  # First some that are easily misjudged: by whole tasks, one partition at a time, and nodes of two sizes.
  printf '%s\n' 'dave -n3 -c5 --mem=1G' 'dave -n3 -c5' 'carol -p cpu,gpu -N3' 'carol -p gpu -n20' >asked
  random_jobs >>asked
  submit_all >in_audit
  eventually prints "$(wc -l <asked)" audited
  cancel_all_jobs
  policy
  reservectl sync
  start_watcher
  submit_all >in_enforce

  cut -d' ' -f2- "$audit_log" | cut -f1 >foreseen
  # shellcheck disable=SC2016 # for awk
  prints "" awk '{ audit = $2 == "rejected"; enforce = $3 == "rejected" }
    $1 == "reject" ? !enforce : $1 != "unfit" && audit != enforce' \
    <(paste foreseen in_audit in_enforce asked)
  (($(paste foreseen in_audit | grep -cP '^reject\t\d') >= 10 && $(grep -c keep foreseen) >= 10))
  paste foreseen in_enforce <(cut -f5 "$audit_log") | grep ^keep | while read -r _ job _ nodes; do
    [[ $job != rejected ]] || continue
    ran=$(ran_on "$job")
    prints "" comm -23 <(scontrol show hostnames "$ran" | sort) <(scontrol show hostnames "$nodes" | sort)
  done
  paste foreseen in_enforce | grep -P '^(wait|unfit)\t\d' | while read -r _ job; do job_is "$job" PENDING; done
}
