#!/usr/bin/env bats
# Users and leads on a login node, through reserve-web --munge.
# bats file_tags=default_timings
# shellcheck disable=SC2034,SC2154 # variables shared with the helpers

load login_helpers

setup_file() {
  configure_cluster
  configure_accounting
  configure_login_node
  add_to_slurm_conf 'PartitionName=short Nodes=gpu[1-4] MaxTime=60'
  start_reserving_cluster
  start_login_node
  sacctmgr -i add coordinator account=vision names=alice
}
setup() {
  serve
  reservectl reserve vision 'gpu[1-2]' --time 10-0 --reason secret-of-vision
  reservectl team set beta --accounts speech --leads carol
  reservectl reserve beta gpu3 --end 2099-07-01T12:00:00Z --reason secret-of-beta
}
teardown() { finish_web_test; }

# outcome COMMAND...: its output, its errors and its exit code.
outcome() {
  local code=0
  "$@" 2>"$lab/errors" || code=$?
  printf 'errors: %s\nexit %s\n' "$(<"$lab/errors")" "$code"
}

@test "root gets the same output, errors and exit codes as on the controller" {
  run ! on_login test -e "$database"
  job=$(submit carol -H)
  printf 'version: 1\nreservations: [{team: guests, nodes: cpu1}]\n' >"$lab/good.yaml"
  printf 'version: 1\nreservation: []\n' >"$lab/bad.yaml"
  while read -ra words; do
    same "$(TZ=Asia/Tokyo outcome on_login reservectl "${words[@]}")" "$(TZ=Asia/Tokyo outcome reservectl "${words[@]}")"
  done <<COMMANDS
list
list --json
list beta -nP
list vison
nodes -l
nodes --json
team list
why $job
why --user erin --json
why 99999
history
events --json
report --start 2001-01-01 --end 2001-02-01 --csv
export
reserve guests gpu1
reserve guests cpu1 --start 2098-07-01T09:00 --time 60 --dry-run --json
weight cpu1 5 --dry-run
apply -f $lab/good.yaml --dry-run
apply -f $lab/bad.yaml
COMMANDS
  has "$(TZ=Asia/Tokyo on_login reservectl list)" 2099-07-01T21:00
  SUDO_USER=dave on_login reservectl apply -f - <"$lab/good.yaml"
  same "$(last_change '"\(.user) \(.via)"')" "dave sudo"
}

@test "a member sees the team's reasons, history and report, and a stranger only holders and times" {
  run -0 login carol reservectl list
  has "$output" secret-of-beta
  lacks "$output" secret-of-vision
  has "$(login carol reservectl why --user carol)" "Team beta holds nodes, so it runs only there."
  prints 2099-07-01T12:00:00Z jq -r '.reservations[0].end' <<<"$(login dave reservectl list beta --json)"
  has_a_report() { login "$1" reservectl report --json | jq -e '[.usage[].team] | unique == ["vision"]'; }
  eventually has_a_report bob
  has "$(login bob reservectl history)" secret-of-vision
  for command in list 'team list' history events report 'why --user carol'; do
    # shellcheck disable=SC2086 # words
    run -0 login dave reservectl $command --json
    for private in secret speech '"carol"'; do lacks "$output" "$private"; done
  done
  run -4 login dave reservectl report --team vision
  run -4 login alice reservectl export
  # On the controller too, where the database is there but closed to users.
  has "$(as bob reservectl list)" secret-of-vision
}

@test "a lead lends a node, the borrower's job runs there, and only the borrower's lead can end that" {
  same "$(reach carol -p short)" gpu3
  login alice reservectl loan gpu1 --to beta --time 1-0 --reason for-the-deadline
  same "$(last_change '"\(.user), \(.via)"')" "alice, lead of vision"
  same "$(reach carol -p short)" 'gpu[1,3]'
  loan=$(reservectl list --json | jq '.reservations[] | select(.kind == "loan").id')
  run -4 login alice reservectl release --id "$loan"
  has "$output" "a lender cannot take a loan back"
  run -4 login alice reservectl undo "$(last_change .change)"
  login carol reservectl release --id "$loan"
  same "$(reach bob)" 'gpu[1-2]'
}

@test "a command that only runs on the controller is refused to a lead" {
  for command in sync setup "restore $lab/backup"; do
    # shellcheck disable=SC2086 # words
    run -4 login alice reservectl $command
  done
}

@test "a coordinator leads for as long as slurmdbd says so" {
  lend() { login bob reservectl update "$(id_of vision)" --no-lend --dry-run; }
  is_refused() { [[ $(lend 2>&1) == *"bob leads no team"* ]]; }
  is_refused
  sacctmgr -i add coordinator account=vision names=bob
  eventually lend
  sacctmgr -i remove coordinator account=vision names=bob
  eventually is_refused
}

@test "nothing in the environment changes who is calling" {
  printf '%s\n' "server: $web" 'exempt: {users: [dave]}' "database: $lab/nowhere" >"$lab/home/own.yaml"
  sed 's/^SlurmUser=.*/SlurmUser=dave/' "$slurm_conf" >"$lab/home/own.conf"
  pose=(login dave USER=root LOGNAME=root SUDO_USER=alice SUDO_UID=0 http_proxy=http://127.0.0.1:9
    RESERVE_CONF="$lab/home/own.yaml")
  # The server refuses all the same, but a client with that slurm.conf takes it for an impostor.
  run -7 "${pose[@]}" SLURM_CONF="$lab/home/own.conf" reservectl release vision --all
  has "$(held)" 'vision|gpu[1-2]'
  run -4 "${pose[@]}" reservectl release vision --all
  has "$output" "dave leads no team"
  never_prints secret "${pose[@]}" reservectl list
  login alice SUDO_USER=bob reservectl release vision gpu2
  same "$(last_change .user)" alice
}

@test "the lead's own time zone counts for what she types" {
  login carol TZ=America/New_York reservectl update "$(id_of beta)" --end 2098-07-01T09:00
  prints 2098-07-01T13:00:00Z jq -r '.reservations[0].end' <<<"$(reservectl list beta --json)"
}

@test "events --follow gives a member each new event once, across a restart of the server" {
  # shellcheck disable=SC2016 # for the inner shell
  detached --fork nsenter -t "$(<"$lab/login.pid")" --net --mount --root --wd bash -c 'echo $$ >"$0/follow.pid"
    exec setpriv --reuid bob reservectl events --follow --json --since now >"$0/follow" 2>&1' "$lab"
  eventually grep 'none is at work' "$lab/follow"
  start_watcher
  monitor_has_begun() { sqlite3 -readonly "$database" 'select * from monitor' | grep .; }
  eventually monitor_has_begun
  reservectl reserve beta cpu2
  reservectl reserve vision cpu1
  eventually grep 'now holds cpu1' "$lab/follow"
  stop_web
  eventually grep 'still trying' "$lab/follow"
  reservectl release vision cpu1
  # The event must be older than the next request, which says --since now.
  eventually has_event ended vision cpu1
  ended=$(date +%s)
  clock_has_moved() { (($(date +%s) > ended)); }
  eventually clock_has_moved
  start_server
  eventually grep 'no longer holds cpu1' "$lab/follow"
  kill "$(<"$lab/follow.pid")"
  prints 2 grep -c cpu1 "$lab/follow"
  never_prints beta cat "$lab/follow"
}

@test "a user that a proxy names has the same role in the API, on a second address" {
  install -d -o slurm /run/reserve-web
  start_server --listen /run/reserve-web/socket --trusted-proxy user:root --reader-group guests
  # by USER METHOD PATH [BODY]
  by() {
    web=http://localhost request "/api/v1/$3" --unix-socket /run/reserve-web/socket -X "$2" \
      -H "X-Remote-User: $1" -H 'Content-Type: application/json' ${4:+--data-binary "$4"}
  }
  # agrees ROUTE WORD...
  agrees() { by bob GET "$1" && same "$body" "$(login bob reservectl "${@:2}" --json 2>/dev/null)"; }
  eventually agrees reservations list # once the page has seen the nodes
  agrees nodes nodes
  agrees teams team list
  agrees history history
  agrees events events
  for route in overview report teams/beta/nodes; do
    by bob GET "$route"
    answered 200
    for private in secret-of-beta carol speech; do lacks "$body" "$private"; done
  done
  by dave GET overview
  has "$body" secret-of-beta
  by bob GET 'history?team=beta'
  answered 403

  for user in bob carol dave root; do
    by "$user" PATCH "reservations/$(id_of vision)" '{"lend": false}'
    answered 403
  done
  by alice PUT teams/vision/nodes '{"nodes": "gpu[1-3]"}'
  answered 403
  lacks "$body" secret
  by alice PATCH teams/vision/settings '{"leads": "bob"}'
  answered 403
  by alice POST loans '{"nodes": "gpu1", "to": "beta", "time": "60"}'
  answered 200
  same "$(last_change '"\(.user), \(.via)"')" "alice, lead of vision"

  start_web --listen "${web#http://}"
  api PATCH teams/vision/settings '{"leads": "bob,erin", "overflow": true}'
  prints 'vision|gpu2||||yes||bob,erin,alice|' eval 'reservectl team list -nP | grep ^vision'
}

@test "PrivateData holds through the server" {
  bobs=$(submit bob -H)
  scontrol create reservation ReservationName=class Nodes=cpu2 Accounts=speech StartTime=now Duration=60
  has "$(login erin reservectl why "$bobs")" "Team vision"
  run -4 login carol reservectl why "$bobs"
  # 22.05 may refuse to update a job that it was still reporting to slurmdbd when it stopped.
  eventually differs "" sacct -nX -j "$bobs"
  add_to_slurm_conf PrivateData=jobs,reservations,usage,users,accounts
  restart_controller
  hides_teams() { login dave reservectl list --json | jq -e .other_teams_hidden; }
  eventually hides_teams
  for command in list nodes 'nodes -l' 'team list'; do
    # shellcheck disable=SC2086 # words
    run -0 login dave reservectl $command
    for private in vision beta class; do lacks "$output" "$private"; done
  done
  has "$(login carol reservectl nodes)" class
  has "$(login carol reservectl why --user carol)" "Team beta holds nodes"
  # The server shows a job to whoever Slurm shows it to.
  for user in alice bob; do
    prints "$bobs" login "$user" squeue -h -o %i
    login "$user" reservectl why "$bobs"
  done
  prints "" login erin squeue -h
  run -2 login erin reservectl why "$bobs"
  login alice reservectl release vision gpu2
  scontrol delete ReservationName=class
}
