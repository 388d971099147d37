#!/usr/bin/env bats
# bats file_tags=both_modes, default_timings, slow
# shellcheck disable=SC2154 # bats sets stderr
# A class, on a site with fair share, limits, memory and several partitions.

# shellcheck source=reservation_helpers.bash
source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

# alice and dave take cs101. Their default accounts are vision and guests.
setup_file() {
  configure_cluster
  configure_accounting
  add_to_slurm_conf AccountingStorageEnforce=associations,qos,limits PriorityType=priority/multifactor \
    'PartitionName=gpu Nodes=gpu[1-4]' 'PartitionName=brief Nodes=ALL DefaultTime=20'
  start_reserving_cluster
  {
    sacctmgr -i add account cs101
    sacctmgr -i add account section parent=cs101
    sacctmgr -i add user alice account=section
    sacctmgr -i add user dave account=cs101
  } >/dev/null
  eventually as dave sbatch --test-only -A cs101 --wrap true
}
setup() {
  clean_slate
  scontrol delete ReservationName=course 2>/dev/null || true
  reservectl reserve vision gpu1
  start_watcher
}
teardown() { finish_test; }

@test "a class adds its node for its members under any account, and keeps their long jobs off" {
  research=$(occupy alice --exclusive -t 3-0)
  early=$(submit alice -t 30)
  eventually waits "$early"
  reservectl reserve cs101 cpu1 --start now --time 2:00:00 --repeat daily --until now+3days \
    --extra --max-time 1:00:00
  same "$(ran_on "$early")" cpu1

  long=$(submit alice -t 61) endless=$(submit alice) peer=$(submit bob -t 5) raised=$(submit alice -t 5 -H)
  same "$(ran_on "$(submit alice -t 60)")" cpu1
  same "$(ran_on "$(submit alice -p brief)")" cpu1
  same "$(as alice timeout 30 srun -Q -t 5 printenv SLURM_JOB_NODELIST)" cpu1
  has "$(reservectl why "$long")" 'cpu1 takes only jobs with --time=0-01:00:00 or less.'
  scontrol update JobId="$raised" TimeLimit=3-0
  scontrol release "$raised"
  as alice scontrol update JobId="$long" TimeLimit=45
  same "$(ran_on "$long")" cpu1
  for job in "$endless" "$peer" "$raised"; do job_is "$job" PENDING; done

  # dave loses nothing, and tries the class's node first.
  same "$(ran_on "$(submit dave -t 5)")" cpu1
  has "$(ran_on "$(submit dave -t 5 -A cs101 --gres=gpu:a100:1)")" gpu
  same "$(reach dave -t 3-0 -A cs101)" 'cpu2,gpu[2-4]'
  same "$(reach carol -t 5)" 'cpu2,gpu[2-4]'

  scancel "$research"
  for job in "$endless" "$peer" "$raised"; do same "$(ran_on "$job")" gpu1; done
  finds_no drift
}

@test "a job that fits after the class is queued for then, and one that would wait for weeks is not" {
  reservectl reserve cs101 cpu1 --time 2:00:00 --max-time 30
  gpu=$(submit dave -A cs101 -t 5 -p gpu) named=$(submit carol -t 5 -w cpu1)
  long=$(submit dave -A cs101 -t 1-0) after=$(submit dave -A cs101 -t 5 --gres=gpu:1 --begin=now+3hours)
  begin=$(job_field "$after" EligibleTime)
  as dave timeout 100 srun -A cs101 -t 5 -p gpu printenv SLURM_JOB_NODELIST >"$lab/srun" 2>&1 3>&- &
  srun=$!
  eventually grep 'the job waits until the reservation of cs101 ends at' "$lab/srun"
  has "$(reservectl why "$gpu")" 'It waits until the reservation of cs101 ends at'
  has "$(reservectl why "$named")" 'It waits until the reservation of cpu1 ends at'
  finds_no locked-out
  never_prints 'are rejected' bash -c 'reservectl check || true'

  run -0 --separate-stderr submit dave -A cs101
  has "$stderr" "so it gets the longest that its team's nodes allow: 0-00:30:00"
  same "$(ran_on "$output") $(job_field "$output" TimeLimit)" 'cpu1 30:00'

  reservectl update "$(id_of cs101)" --end now+3
  has "$(ran_on "$gpu")" gpu
  same "$(ran_on "$named")" cpu1
  ran_on "$long"
  wait "$srun"
  same "$(job_field "$after" State) $(job_field "$after" EligibleTime)" "PENDING $begin"

  reservectl reserve cs101 cpu1 --end 2099-01-15T08:00
  run ! submit dave -A cs101 -t 5 -p gpu
  has "$output" 'account cs101 may use no node of partition gpu; it would fit from 2099-01-15T08:00'
  lacks "$output" cpu1
  lacks "$output" unreserved
  submit dave -A cs101 -t 5 -p gpu --begin=2099-01-15T08:00
}

@test "the gate stops a job that is too long for its node" {
  gate_may_speak=yes
  stop_watcher
  reservectl reserve vision gpu2
  blocker=$(occupy alice -w gpu1 --exclusive)
  job=$(submit alice -t 61 -H)
  reserve_without_sync vision gpu2 --max-time 60
  scontrol release "$job"
  eventually grep "refused job $job of alice: gpu2 is only for jobs with a time limit of up to 0-01:00:00" "$gate_log"
  same "$(ran_on "$(submit alice -t 60)")" gpu2
  scancel "$blocker"
  same "$(ran_on "$job")" gpu1
}

@test "those whom a course reservation of Slurm's admits in vain are found, and told the remedy" {
  scontrol create reservation ReservationName=course Nodes=cpu2 Users=alice,dave StartTime=now \
    Duration=2:00:00 Flags=DAILY
  reservectl sync
  run ! submit alice -t 5 --reservation=course
  has "$output" 'listing course under exempt.reservations'
  has "$(reservectl check -nP || true)" "advice|slurm-reservation|Slurm's reservation course admits alice (account vision), who"
  policy 'exempt: {reservations: [course]}'
  same "$(ran_on "$(submit alice -t 5 --reservation=course)")" cpu2
  never_prints 'course admits' bash -c 'reservectl check || true'

  policy
  reservectl import reservations >"$lab/course.yaml"
  reservectl apply -f "$lab/course.yaml"
  scontrol delete ReservationName=course 2>/dev/null || eventually scontrol delete ReservationName=course
  eventually prints 'cpu2,gpu1' reach alice -t 5
  has "$(reservectl export)" 'nodes: "cpu2", repeat: daily'
}

@test "a team whose only node is in a reservation of Slurm's waits, and gets a stand-in if that lasts" {
  policy 'replace_after: "0:01"'
  reservectl update "$(id_of vision)" --replace-down
  scontrol create reservation ReservationName=course Nodes=gpu1 Users=dave StartTime=now Duration=2:00:00 Flags=OVERLAP
  reservectl sync
  job=$(submit alice -t 5)
  finds_no locked-out
  never_prints course reservectl list

  scontrol update ReservationName=course Duration=UNLIMITED
  same "$(ran_on "$job")" gpu2
  has "$(reservectl list vision)" "gpu1 is in Slurm's reservation course until"
  has "$(reservectl check -nP || true)" 'Move or delete that reservation with scontrol, or keep the stand-in'
  scontrol delete ReservationName=course
  eventually never_prints gpu2 reservectl list vision
}

@test "a renamed team's running and queued jobs carry on" {
  running=$(occupy alice --exclusive)
  queued=$(submit bob -t 5)
  reservectl team rename vision sight
  has "$(node_field gpu1 AvailableFeatures)" team-sight
  same "$(reach dave -t 5)" 'cpu[1-2],gpu[2-4]'
  job_is "$running" RUNNING
  scancel "$running"
  same "$(ran_on "$queued")" gpu1
  never_prints '|ended|sight|gpu1|' new_events
  reservectl team rename sight vision
}
