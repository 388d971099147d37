#!/usr/bin/env bats
# Rules 10 to 12, with accounting and on Slurm's default timings.
# bats file_tags=both_modes, default_timings, slow

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

scavenging='scavenge: {partitions: [scavenger]}'

setup_file() {
  configure_cluster
  configure_accounting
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

@test "long jobs wait and short ones run, so that the new holder's job starts at once" {
  reservectl reserve speech 'gpu[1-3]' --from vision --start now+1hour
  long=$(occupy_or_wait alice -t 3-0)
  named=$(occupy_or_wait bob -t 3-0 -w gpu2)
  occupy_or_wait bob --gres=gpu:h100:1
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
