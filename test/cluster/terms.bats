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
