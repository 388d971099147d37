#!/usr/bin/env bats
# Rules 10 to 12, with accounting and on Slurm's default timings.
# bats file_tags=both_modes, default_timings, slow

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

scavenging='scavenge: {partitions: [scavenger]}'

setup_file() {
  configure_cluster
  configure_accounting
  add_to_slurm_conf AccountingStorageEnforce=associations,limits,qos \
    'PartitionName=short Nodes=ALL MaxTime=30' 'PartitionName=usual Nodes=ALL DefaultTime=3:00:00'
  policy "$scavenging"
  start_reserving_cluster
}
setup() {
  clean_slate "$scavenging"
  reservectl reserve vision 'gpu[1-3]'
  start_watcher
}
teardown() { finish_test; }

barriers() { scontrol -o show reservation | awk '/^ReservationName=reservectl_handover/ {print $5}' | xargs; }
why_of() { as "$1" reservectl why "$2"; }
occupy_or_wait() { then_run='exec sleep 600' submit "$@" --exclusive; }

# limit_is JOB LEAST [MOST], in minutes.
limit_is() {
  local minutes
  minutes=$(job_field "$1" TimeLimit | awk -F'[-:]' '{print 1440 * (NF > 3) * $1 + 60 * (NF > 2) * $(NF > 2 ? NF - 2 : 1) + $(NF - 1)}')
  ((minutes >= $2 && minutes <= ${3:-$2})) || same "$minutes" "$2 to ${3:-$2} minutes"
}

# told USER [OPTION...]: submits, and leaves the job's id in $latest and what the user was told in $said.
told() {
  latest=$(submit "$@" 2>"$BATS_TEST_TMPDIR/said")
  said=$(<"$BATS_TEST_TMPDIR/said")
}

@test "long jobs wait and short ones run, so that the new holder's job starts at once" {
  reservectl reserve speech 'gpu[1-3]' --from vision --start now+1hour
  long=$(occupy_or_wait alice -t 3-0)
  named=$(occupy_or_wait bob -t 3-0 -w gpu2)
  occupy_or_wait bob --gres=gpu:h100:1 -t UNLIMITED
  scavenger=$(occupy_or_wait dave -p scavenger -w gpu1 -t 3-0)
  scancel "$(occupy_or_wait root -w gpu3 -t 3-0)"
  ran_on "$(submit alice -t 5 -N3)"
  # Under reservation steering, such a job enters its reservation only at the next sync.
  alice_is_told() { has "$(why_of alice "$long")" 'It waits for a handover: gpu[1-3] pass to a new holder at'; }
  eventually alice_is_told
  has "$(reservectl why "$named")" 'gpu2 passes to speech at'
  has "$(reservectl why "$scavenger")" 'It waits for a handover'
  finds_no drift
  finds_no kept-waiting

  whole=$(submit carol -N3 --exclusive --gres=gpu:4 -w 'gpu[1-3]')
  has "$(reservectl why "$whole")" 'It waits until speech gets gpu[1-3] at'
  reservectl update "$(id_of speech)" --start now+5
  same "$(ran_on "$whole")" 'gpu[1-3]'
  job_is "$named" PENDING
  eventually prints "" barriers
  eventually has_event started speech 'gpu[1-3]'
  never_prints not_empty new_events
}

@test "cancelling lifts it, even for a job that names a node" {
  reservectl reserve speech 'gpu[1-3]' --from vision --start now+1hour
  jobs=("$(submit alice -t 3-0)" "$(submit alice -t 3-0 -w gpu2)" "$(submit alice -t 3-0 -C rack-2)")
  ran_on "$(submit alice -t 5)"
  for job in "${jobs[@]}"; do job_is "$job" PENDING; done
  reservectl undo "$(reservectl history --last 1 --json | jq '.history[0].change')"
  prints "" barriers
  for job in "${jobs[@]}"; do patience=20 ran_on "$job"; done
}

@test "with no watcher no node shows as in maintenance, and backing out leaves nothing" {
  stop_watcher
  reservectl reserve speech gpu4 --start now+4
  reservectl reserve guests cpu1 --start now+1hour
  prints 'Nodes=gpu4 Nodes=cpu1' barriers
  # Slurm marks the nodes of a reservation every five seconds.
  for ((until = SECONDS + 10; SECONDS < until; )); do never_prints maint sinfo -h -o %T; done
  policy 'mode: off'
  reservectl sync
  never_prints reservectl scontrol show reservation
}

@test "the jobs that were there are listed, and requeued at the start if that was asked" {
  goes=$(occupy alice -w gpu1 -t 3-0)
  stays=$(occupy bob -w gpu2 -t 3-0 --no-requeue)
  run -0 reservectl reserve speech 'gpu[1-3]' --from vision --start now+1hour
  has "$output" "2 jobs of other teams may still be running there at"
  has "$(reservectl check -nP)" "advice|not-empty|other teams' jobs may still be running on speech's gpu[1-3]"
  run -0 reservectl update "$(id_of speech)" --start now+5 --running requeue
  has "$output" "1 job of another team will be requeued at"
  job_is "$goes" RUNNING
  eventually has_event not_empty speech gpu2
  has "$(has_event requeued speech 'gpu[1-3]')" "$goes"
  has "$(reservectl history --team vision --node gpu1 --last 1)" "slurm (watcher)  requeue $goes"
  prints 1 job_field "$goes" RestartCnt
  job_is "$stays" RUNNING
}

@test "under deny, a team queues for nodes that it has coming, and cannot take them sooner" {
  stop_watcher
  policy 'default_policy: deny'
  run ! submit carol
  reservectl reserve speech gpu4 --start now+1hour
  run ! submit carol -w gpu1
  eager=$(submit carol)
  has "$(reservectl why "$eager")" 'It waits until speech gets gpu4 at'
  as carol scontrol update JobId="$eager" StartTime=now
  array=$(submit carol -a 1-2 --gres=gpu:a100:1)
  later=$(submit carol --begin=now+30minutes)
  start_watcher
  as carol timeout 60 srun -Q printenv SLURM_JOB_NODELIST >"$BATS_TEST_TMPDIR/srun" 3>&- &
  eventually prints 1 bash -c 'squeue -h -n printenv | wc -l'
  ran_on "$(submit alice)"
  job_is "$eager" PENDING

  reservectl update "$(id_of speech)" --start now+4
  same "$(ran_on "$eager") $(ran_on "$array")" 'gpu4 gpu4'
  wait $!
  same "$(<"$BATS_TEST_TMPDIR/srun")" gpu4
  job_is "$later" PENDING
}

@test "a team that has nodes queues for more, and gets them when they come sooner" {
  reservectl reserve vision gpu4 --start now+1hour
  large=$(submit alice -N4)
  named=$(submit alice -w gpu4)
  ran_on "$(submit alice)"
  reservectl update "$(reservectl list vision --json | jq '.reservations[1].id')" --start now+4
  same "$(ran_on "$large") $(ran_on "$named")" 'gpu[1-4] gpu4'
}

@test "a loan adds to the borrower's nodes, and goes back when it is released" {
  reservectl loan gpu1 --to guests --time 3-0
  same "$(ran_on "$(submit dave)") $(ran_on "$(submit dave -w cpu2)")" 'gpu1 cpu2'
  same "$(ran_on "$(submit dave -N3 -x cpu2)")" 'cpu1,gpu[1,4]'
  prints 'gpu[2-3]' reach alice
  has "$(reservectl list guests)" 'on loan from vision'
  reservectl release guests --all
  prints 'gpu[1-3]' reach alice
  prints 'cpu[1-2],gpu4' reach dave
}

@test "a class runs plain sbatch on its nodes during an occurrence, and why tells of its end" {
  reservectl reserve guests gpu4 --start now --time 2:00:00 --repeat daily --until now+3days
  same "$(ran_on "$(submit dave)")" gpu4
  has "$(reservectl why --user dave)" 'The nodes of guests end at'
  never_prints 'end at' reservectl why "$(submit dave -H -t 60)"
  never_prints 'end at' reservectl why --user alice

  reservectl release --id "$(id_of guests)" --on now
  prints 'cpu[1-2],gpu4' reach carol -t 60
  prints 'cpu[1-2]' reach carol -t 2-0
}

@test "a job that queued for coming nodes starts when they come early, before any sync has seen it" {
  stop_watcher
  # So that the team loses no node by the change, which would have its jobs updated anyway.
  policy 'default_policy: deny'
  reservectl reserve speech gpu4 --start now+1hour
  job=$(submit carol -t 5)
  begin=$(date -d '30 minutes' +%FT%T)
  later=$(submit carol -t 5 --begin="$begin")
  reservectl update "$(id_of speech)" --start now
  same "$(ran_on "$job")" gpu4
  prints "$begin" job_field "$later" EligibleTime
  job_is "$later" PENDING
}

@test "in a class that is taken from a team, a job with no --time gets the time that is left" {
  run -0 reservectl reserve guests 'gpu[1-3]' --from vision --start now --time 2:00:00 --repeat weekly --until now+30days
  has "$output" 'guests has gpu[1-3] for at most 0-02:00:00 between handovers'
  lacks "$output" 'vision has gpu[1-3] for at most'
  stop_watcher
  told dave
  has "$said" 'the job has no --time, and gpu[1-3] change hands at'
  has "$said" 'so it gets the time that is left: 0-01:5'
  ran_on "$latest"
  limit_is "$latest" 115 119
  same "$(as dave srun --immediate=5 -w gpu2 printenv SLURMD_NODENAME 2>/dev/null)" gpu2
  told dave -p usual -a 1-2
  limit_is "${latest}_2" 115 119
  told dave -p short
  same "$said" ''
  ran_on "$latest"
  limit_is "$latest" 30
}

@test "jobs with no --time that wait for a class get its time when it begins" {
  policy 'default_policy: deny'
  reservectl reserve guests 'gpu[1-3]' --from vision --start now+5 --time 2:00:00 --repeat weekly --until now+30days
  job=$(submit dave)
  as dave timeout 60 srun printenv SLURM_JOB_ID >"$BATS_TEST_TMPDIR/srun" 2>"$BATS_TEST_TMPDIR/said"
  has "$(<"$BATS_TEST_TMPDIR/said")" 'so it gets the time that is left'
  limit_is "$(<"$BATS_TEST_TMPDIR/srun")" 115 119
  ran_on "$job"
  limit_is "$job" 115 119
}

@test "a job whose own --time fits no gap is told what would, and check names it" {
  run -0 reservectl reserve guests 'gpu[1-2]' --from vision --start now+1hour --time 2:00:00 --repeat daily --until now+30days
  has "$output" 'vision has gpu[1-2] for at most 0-2'
  told alice
  same "$said $(ran_on "$latest")" ' gpu3'
  told alice --gres=gpu:h100:1 -t 10:00:00
  same "$said" ''
  told alice --gres=gpu:h100:1
  ran_on "$latest"
  finds_no no-gap

  told alice --gres=gpu:h100:1 -t UNLIMITED
  has "$said" 'too long for the gaps between handovers; --time=0-00:5'
  has "$said" 'a later gap'
  reservectl sync
  prints UNLIMITED job_field "$latest" TimeLimit
  has "$(finds no-gap)" "job $latest cannot start: the gaps between the handovers of gpu[1-2] last at most"
  has "$(reservectl why "$latest")" 'It is too long for the gaps between the handovers of gpu[1-2]'
}

@test "a waiting job's limit follows the handover, waits out a sliver, and comes back" {
  blocker=$(occupy alice -N3 --exclusive -t 5)
  plain=$(submit bob -w gpu2)
  usual=$(submit bob -p usual)
  edited=$(submit bob)
  own=$(submit bob -p usual -t 3:00:00)
  reservectl reserve speech 'gpu[1-3]' --from vision --start now+1hour
  for each in "$plain" "$usual" "$edited"; do eventually limit_is "$each" 55 59; done
  has "$(reservectl why "$plain")" 'A job with no --time gets the time that is left before gpu2 changes hands at'
  as bob scontrol update JobId="$edited" TimeLimit=40

  reservectl update "$(id_of speech)" --start now+20minutes
  eventually limit_is "$usual" 15 19
  reservectl update "$(id_of speech)" --start now+5minutes
  eventually limit_is "$usual" 180
  told bob
  has "$said" 'so it does not start there before that'
  scancel "$blocker"
  ran_on "$(submit alice -t 2 -N3)"
  for each in "$plain" "$usual" "$latest"; do job_is "$each" PENDING; done

  scontrol hold "$edited,$own"
  reservectl update "$(id_of speech)" --start now+2hours
  for each in "$plain" "$usual" "$latest"; do
    ran_on "$each"
    limit_is "$each" 113 119
  done
  limit_is "$edited" 40
  limit_is "$own" 180
}

@test "a requeued job gets its usual limit back, and none is longer than Slurm would allow" {
  sacctmgr -i modify user alice set MaxWall=5:00:00
  eventually sh -c 'scontrol show assoc_mgr users=alice flags=assoc | grep -F MaxWallPJ=300'
  reservectl reserve speech 'gpu[1-3]' --from vision --start now+1hour
  change=$(reservectl history --last 1 --json | jq '.history[0].change')
  capped=$(occupy alice)
  free=$(occupy bob)
  limit_is "$capped" 55 59
  scontrol requeuehold "$capped,$free"
  reservectl undo "$change"
  eventually limit_is "$capped" 300
  eventually prints UNLIMITED job_field "$free" TimeLimit
  as bob scontrol update JobId="$free" Partition=short
  limit_is "$free" 30

  reservectl reserve speech 'gpu[1-3]' --from vision --start now+10hours
  told alice
  same "$said" ''
  ran_on "$latest"
  limit_is "$latest" 300
  sacctmgr -i modify user alice set MaxWall=-1
}

@test "--signal=R with no warning time gets no job past a barrier" {
  reservectl reserve speech cpu1 --start now+1hour
  job=$(submit dave -w cpu1 -t 3-0 --signal=R:USR1@0)
  ran_on "$(submit dave -w cpu1 -t 5)"
  job_is "$job" PENDING
}

@test "a booking for next week strands only the queued jobs that Slurm will not have started" {
  reservectl release vision --all
  occupy dave -w gpu3 --gres=gpu:4 -t 5
  occupy dave -w gpu4 --gres=gpu:4 -t 10-0
  soon=$(submit alice -w gpu3 --gres=gpu:1 -t 5)
  late=$(submit alice -w gpu4 --gres=gpu:1 -t 5)
  held=$(submit alice -H --gres=gpu:a100:1 -t 5)
  stranded() {
    reservectl reserve vision gpu1 --start now+7days --dry-run --json |
      jq -r '[.impact.jobs_with_nowhere_to_run[] | select(.from) | .job] | sort | join(" ")'
  }
  prints "$late $held" stranded
  has_estimate() { [[ $(job_field "$soon" StartTime) != N/A ]]; }
  patience=60 eventually has_estimate
  prints "$late $held" stranded
}
