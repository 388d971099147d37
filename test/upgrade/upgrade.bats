#!/usr/bin/env bats
# One cluster with a queue, through the steps of docs/upgrading.md. It starts with the old release
# installed.

# shellcheck source-path=SCRIPTDIR/../cluster
source "$BATS_TEST_DIRNAME/../cluster/reservation_helpers.bash"

# The old release locks with flock().
watcher_runs() { ! flock --nonblock "$database-watch" true || "$file_lock" --held "$database-watch"; }

# What the packages' script needs of systemd, for a machine on which only the watcher runs.
systemctl() {
  case $* in
    *'is-active reservectl-sync.service') watcher_runs ;;
    *is-active*) return 1 ;;
    'restart reservectl-sync.service') stop_watcher && start_watcher ;;
  esac
}

# Who holds what, without the fields that are new. The lender's line is new too, so that is left out.
everything() {
  reservectl list --json | jq '.reservations[] | select(.team != "speech") | del(.zone, .lent, .keep_idle, .extra, .max_time)'
  reservectl team list --json | jq 'del(.teams[] | .own_qos, .coordinators)'
  changes
  reservectl events --json
}
changes() { reservectl history --json | jq 'del(.history[].undoes)'; }
usage_before() {
  reservectl report --start 2020-01-01 --end "$(<"$lab/upgraded_at")" --json |
    jq 'del(.. | objects | .idle_while_queued, .used_by_short_jobs, .on_loan, .used_elsewhere)'
}
has_usage() { reservectl report --json | jq -e '[.usage[].gpu_hours.used_by_team] | add > 0'; }
series() { reservectl list guests --json | jq -c '.reservations[] | select(.repeat) | [.times, .last_end]'; }

setup_file() {
  export TZ=Europe/Berlin
  configure_cluster
  policy 'default_policy: deny'
  start_reserving_cluster
  start_watcher
  reservectl reserve vision 'gpu[1-2]' --reason INC-2231
  reservectl reserve vision gpu4 --reason INC-2231
  reservectl reserve speech 'gpu3,cpu2' --time 30-0 --no-lend
  reservectl reserve speech gpu2 --from vision --start now+7days --time 1-0
  reservectl release vision gpu4
  reservectl loan cpu2 --to guests --time 1-0
  reservectl reserve guests cpu1 --start 2091-03-06T10:00 --end 12:00 --repeat weekly --until 2091-03-20
  reservectl release --id 6 --on 2091-03-20
  reservectl weight cpu2 10
  occupy alice -N2 --exclusive --gres=gpu:4 >"$lab/running"
  # The old plugin marks which part of a job's list is its user's: at the submit, and at an update.
  for _ in {1..50}; do submit bob -x gpu1; done >"$lab/queued"
  submit carol -H >"$lab/edited"
  as carol scontrol update JobId="$(<"$lab/edited")" ExcNodeList=gpu3
  eventually has_usage
  stop_watcher
  reservectl sync
  date -Is >"$lab/upgraded_at"
  usage_before >"$lab/usage"
  everything >"$lab/everything"
  changes >"$lab/history"
}
teardown() { finish_test; }

@test "the new programs read the old database whole, and leave it alone" {
  cp -a --remove-destination "$NEW_RELEASE/usr/." /usr
  prints "$(<"$lab/everything")" everything
  prints "$(<"$lab/usage")" usage_before
  has "$(reservectl list speech -nP)" 'cpu2 lent to guests'
  reservectl update 1 --no-lend --dry-run
  prints 4 database_format
}

@test "the packages' restart migrates it, and the old plugin keeps its rules" {
  start_watcher env PATH="$RESERVE_SANDBOX/stage/usr/bin"
  prints 4 database_format
  mkdir -p /run/systemd/system
  # shellcheck source=../../etc/packaging/restart-services
  (set +e && source "$BATS_TEST_DIRNAME/../../etc/packaging/restart-services") >"$lab/restarted"
  has "$(<"$lab/restarted")" 'restart slurmctld'
  eventually prints 7 database_format
  prints "$(<"$lab/everything")" everything
  prints gpu3 reach carol
  prints cpu2 reach dave -t 1
}

@test "the new plugin takes over" {
  restart_controller
  : >"$controller_log"
  eventually nodes_are_idle gpu3
  prints gpu3 reach carol
  prints cpu2 reach dave -t 1
  eventually reservectl check
}

@test "old changes can be undone, and the queue runs in its place with its users' own lists" {
  has "$(reservectl undo 5 2>&1)" 'Restart slurmctld unless'
  for job in $(<"$lab/queued"); do same "$(ran_on "$job")" gpu4; done
  job_is "$(<"$lab/running")" RUNNING
  reservectl undo 10
  reservectl undo 6
  scontrol release "$(<"$lab/edited")"
  same "$(ran_on "$(<"$lab/edited")")" cpu2
  same "$(changes | jq -c '.history[:9]')" "$(jq -c .history "$lab/history")"
  has_usage
}

@test "an old series keeps its skipped last week and its hour, and all goes back to nothing" {
  TZ=UTC reservectl update 6 --until 2091-04-03
  prints '[4,"2091-04-03T10:00:00Z"]' series
  for change in 13 9 8 7 5 4 3 2 1; do reservectl undo "$change"; done
  prints "" reservectl list -n
  never_prints 'error: reserve:' cat "$controller_log"
}
