#!/usr/bin/env bats
# Changing one term of a reservation or one member of a team, and what a write says.
# bats file_tags=both_modes, default_timings, any_release

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  start_reserving_cluster
}
setup() { clean_slate; }
teardown() { finish_test; }

new_reservation() { reservectl reserve "$@" --json | jq '.new_reservations[0]'; }
terms() { reservectl list --json | jq -c '.reservations[] | [.id, .nodes, .end, .lend, .reason]'; }

@test "update changes only what is given, and can be undone" {
  id=$(new_reservation speech gpu3 --end 2099-01-15T08:00Z --reason why)
  reservectl update "$id" --no-lend
  reservectl update "$id" --end +7-0
  change=$(reservectl update "$id" --end -1-0 --json | jq .change)
  prints "[$id,\"gpu3\",\"2099-01-21T08:00:00Z\",false,\"why\"]" terms
  reservectl update "$id" --end never --dry-run
  reservectl undo "$change"
  prints "[$id,\"gpu3\",\"2099-01-22T08:00:00Z\",false,\"why\"]" terms
  same "$(reservectl list -P | cut -d'|' -f7,8)" "REASON|ID"$'\n'"why|$id"
  run -2 reservectl update "$id"
  run -4 as carol reservectl update "$id" --lend
}

@test "queued jobs follow a start that is brought forward, and a release by id" {
  id=$(new_reservation speech gpu4 --start now+7days)
  kept=$(submit carol -H)
  freed=$(submit carol -H -w cpu1)
  reservectl update "$id" --start now
  scontrol release "$kept" "$freed"
  same "$(ran_on "$kept")" gpu4
  eventually waits "$freed"
  reservectl release --id "$id"
  same "$(ran_on "$freed")" cpu1
  prints 'Already so. Nothing changed.' reservectl release --id "$id"
}

@test "reserving a node again says that it drops the end, and its advice brings the end back" {
  id=$(new_reservation speech gpu3 --end 2099-01-15T08:00)
  run -0 reservectl reserve speech gpu3 --no-lend
  has "$output" 'gpu3 was held until 2099-01-15T08:00, and now has no end'
  eval "$(grep -oP 'reservectl update \d.*' <<<"$output")"
  same "$(reservectl list -nP | cut -d'|' -f5,6,8)" "2099-01-15T08:00|no|$id"
}

@test "team add keeps the team's own group, and team set says whom it takes the nodes from" {
  reservectl reserve speech gpu3
  run -0 reservectl team set speech --users dave --dry-run
  has "$output" 'group speech will no longer run on gpu3'
  has "$output" 'user dave gains gpu3'
  reservectl team add speech --users dave
  same "$(reach dave) $(reach carol)" 'gpu3 gpu3'
  reservectl team drop speech --users dave
  same "$(reach dave) $(reach carol)" 'cpu[1-2],gpu[1-2,4] gpu3'
}

@test "repeating --count takes nothing more, however the answer is asked for" {
  reservectl reserve vision --count 2 --start now+1hour
  first=$(reservectl list -nP)
  eventually differs "$(date +%s)" date +%s
  same "$(reservectl reserve vision --count 2 --start now+1hour --json | jq .changed)" false
  has "$(reservectl reserve vision --dry-run --start now+1hour --count 2)" 'Already so'
  prints "$first" reservectl list -nP
}

@test "a write says Saved while its sync still waits, and finishes though nobody reads on" {
  job=$(submit alice -H)
  exec 5<>"$database-sync"
  "$file_lock" 5
  mkfifo "$BATS_TEST_TMPDIR/pipe"
  reservectl reserve vision gpu4 >"$BATS_TEST_TMPDIR/pipe" 3>&- 5<&- &
  timeout 30 grep -q 'Saved as change' "$BATS_TEST_TMPDIR/pipe"
  lacks "$(node_field gpu4 AvailableFeatures)" team-vision
  exec 5<&-
  wait $!
  scontrol release "$job"
  same "$(ran_on "$job") $(node_field gpu4 AvailableFeatures)" 'gpu4 rack-2,team-vision'
}

@test "a sync that loses slurmctld part of the way says what it did" {
  reservectl reserve vision gpu4
  for _ in {1..3}; do last=$(submit dave -H); done
  as_outsider=$(steering_of "$last")
  printf 'mode: audit\n' >"$lab/audit.yaml"
  RESERVE_CONF=$lab/audit.yaml reservectl team add vision --users dave
  printf 'Include %s\nMessageTimeout=1\n' "$slurm_conf" >/etc/slurm/impatient.conf
  # The nodes' features come after the jobs, and their marks are saved first: hold that up.
  RESERVE_CONF=$lab/audit.yaml reservectl feature add cpu1 fast
  coproc writer { exec sqlite3 "$database" 3>&-; }
  echo "begin immediate; select 'locked';" >&"${writer[1]}"
  read -r -u "${writer[0]}"
  SLURM_CONF=/etc/slurm/impatient.conf reservectl sync &>"$BATS_TEST_TMPDIR/said" 3>&- &
  syncing=$!
  eventually differs "$as_outsider" steering_of "$last"
  stop_controller
  echo .quit >&"${writer[1]}"
  code=0
  wait "$syncing" || code=$?
  start_controller
  same "$code" 5
  has "$(<"$BATS_TEST_TMPDIR/said")" 'steered 3 queued jobs again'
  has "$(<"$BATS_TEST_TMPDIR/said")" 'stopped part of the way'
  never_prints 'Nothing changed' cat "$BATS_TEST_TMPDIR/said"
}
