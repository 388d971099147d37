#!/usr/bin/env bats
# reserve-web's API and metrics.
# bats file_tags=any_release, needs:web_clients
# shellcheck disable=SC2034,SC2154 # variables shared with the helpers

load web_helpers

setup_file() {
  configure_cluster
  add_to_slurm_conf MessageTimeout=2
  start_reserving_cluster
}
setup() {
  clean_slate
  start_web --refresh 1
}
teardown() { finish_web_test; }

agrees_with_cli() { same "$(fetch "/api/v1/$1")" "$(reservectl "${@:2}" --json)"; }

@test "reads give the same bytes as the command line" {
  reservectl reserve vision 'gpu[1-2]' --time 1-0 --reason 'é <b>'
  reservectl reserve speech gpu3 --start now+1days
  occupy alice --gres=gpu:3
  eventually agrees_with_cli reservations list
  agrees_with_cli teams team list
  eventually agrees_with_cli nodes nodes
  same "$(fetch /api/v1/nodes | jq '[.nodes[].gpus_free] | add')" 13
  same "$(fetch '/api/v1/history?last=2&team=speech')" "$(reservectl history --json --last 2 --team speech)"
}

@test "a node in a reservation of the site's has no free GPUs, for the API or the page" {
  scontrol create reservation ReservationName=class Users=dave StartTime=now Duration=1-0 Nodes=gpu4
  eventually agrees_with_cli nodes nodes
  overview=$(fetch /api/v1/overview)
  scontrol delete ReservationName=class
  same "$(jq -c '.nodes[] | select(.[0] == "gpu4") | [.[5], .[8]]' <<<"$overview")" '[0,"slurm_reserved"]'
  same "$(jq -c '.slurm_reservations[] | [.name, .parts[].host_list]' <<<"$overview")" '["class","gpu4"]'
}

@test "PUT replaces a team's nodes, is recorded, and steers its jobs" {
  reservectl reserve vision 'gpu[1-2]'
  job=$(submit alice -H)
  api PUT teams/Vision/nodes '{"nodes": "gpu4", "reason": "INC-1"}'
  answered 200
  same "$(held)" "vision|gpu4"
  same "$(last_change '[.change, .user, .via, .reason] | join(" ")')" "$(jq .change <<<"$body") token web INC-1"
  scontrol release "$job"
  same "$(ran_on "$job")" gpu4
  api PUT teams/vision/nodes '{"nodes": "gpu4"}'
  same "$(jq -c '[.changed, .change]' <<<"$body")" '[false,null]'
}

@test "a conflict is 409, names the holder and the author, and changes nothing" {
  reservectl reserve vision gpu1
  SUDO_USER=carol reservectl reserve speech gpu2
  api PUT teams/vision/nodes '{"nodes": "gpu[2-3]"}'
  answered 409 "gpu2 is held by speech"
  answered 409 "gpu2 by carol"
  same "$(held)" "speech|gpu2 vision|gpu1"
}

@test "of several edits from one revision exactly one is saved" {
  revision=$(fetch /api/v1/teams/vision/nodes | jq .revision)
  reservectl reserve speech cpu1
  for node in gpu{1..4}; do
    curl -s -o /dev/null -w "%{http_code} $node\n" -X PUT -H "Authorization: Bearer $token" \
      -d "{\"nodes\": \"$node\", \"revision\": $revision}" "$web/api/v1/teams/vision/nodes" &
  done | sort >"$lab/codes"
  same "$(cut -c-3 "$lab/codes" | xargs)" "200 409 409 409"
  same "$(held)" "speech|cpu1 vision|$(sed -n 's/^200 //p' "$lab/codes")"
  api DELETE teams/vision/nodes "{\"revision\": $revision}"
  answered 409 "vision has changed meanwhile: token made change $(last_change .change)"
}

@test "a dry run tells the impact and changes nothing; undo reverses a change" {
  job=$(occupy dave -w gpu1)
  api PUT teams/vision/nodes '{"nodes": "gpu1", "dry_run": true}'
  same "$(jq -r '.impact.running_jobs_of_other_teams[].job' <<<"$body")" "$job"
  prints "" held
  api PUT teams/vision/nodes '{"nodes": "gpu1"}'
  api POST "history/$(jq .change <<<"$body")/undo"
  answered 200
  prints "" held
}

@test "bad input is refused with its cause" {
  api PUT teams/vision/nodes '{"nodes": "gpu1"'
  answered 400 "not valid JSON"
  api PUT teams/vison/nodes '{"nodes": "gpu1"}'
  answered 400 "Did you mean vision?"
  api PUT 'teams/vision/nodes?dry_run=1' '{"nodes": "gpu1"}'
  answered 400 "unknown parameter"
  api GET 'history?last=0'
  answered 400 "from 1 to 1000"
  api POST history/x/undo
  answered 400 "not the number of a change"
  api POST nodes
  answered 405 "takes GET"
  api GET nothing
  answered 404
  prints "" held
}

@test "a reservation ends, and the policy changes or breaks, with no restart" {
  overview() { fetch /api/v1/overview | jq -r "$1"; }
  start_web --refresh 3600
  reservectl reserve vision gpu1 --end now+3
  eventually prints 0 overview '[.teams[].node_count] | add'
  policy 'default_policy: deny'
  same "$(overview .default_policy)" deny
  policy 'default_polcy: shared'
  same "$(overview .default_policy)" deny
  has "$(overview .policy_trouble)" default_polcy
  api PUT teams/vision/nodes '{"nodes": "gpu1"}'
  answered 500 default_polcy
}

@test "metrics pass promtool, and count GPUs, waiting jobs and the age of the sync" {
  reservectl reserve vision 'gpu[1-2]'
  occupy alice -w gpu1 --gres=gpu:3
  submit bob -H
  submit dave -H
  eventually prints 2 metric jobs_waiting
  for expected in gpus_held=8 gpus_used=3 gpus_idle=5 gpus_down=0 nodes_held=2 jobs_waiting=1; do
    same "${expected%=*}=$(metric "team_${expected%=*}{team=\"vision\"}")" "$expected"
  done
  fetch /metrics >"$lab/metrics"
  promtool check metrics <"$lab/metrics"
  rm "$database-synced"
  reservectl sync --dry-run
  same "$(metric last_sync_age_seconds)" +Inf
  before=$(date +%s)
  reservectl sync
  age=$(metric last_sync_age_seconds)
  ((age >= 0 && age <= $(date +%s) - before + 1))
}

@test "a reservation is changed and released by its id, and members come and go" {
  id=$(reservectl reserve vision gpu4 --end 2099-01-15T08:00Z --reason why --json | jq '.new_reservations[0]')
  terms() { fetch /api/v1/reservations | jq -c '.reservations[] | [.id, .end, .lend, .reason]'; }
  api PATCH "reservations/$id" '{"end": "+1-0", "lend": false}'
  answered 200
  prints "[$id,\"2099-01-16T08:00:00Z\",false,\"why\"]" terms
  same "$(last_change .command)" "update $id --end +1-0 --no-lend"
  api PATCH "reservations/$id" '{"end": null, "dry_run": true}'
  same "$(jq -c '[.changed, .change]' <<<"$body")" '[true,null]'
  api PATCH "reservations/$id" '{"nodes": "gpu4,gpu3", "dry_run": true}' -H 'Time-Zone: America/New_York'
  has "$body" '+ vision gpu3 (4 a100) until 2099-01-16T03:00'
  for zone in 0 Europe Mars/Olympus_Mons; do
    api PATCH "reservations/$id" '{"lend": true}' -H "Time-Zone: $zone"
    answered 400
  done
  api PATCH "reservations/$id" '{"nodes": "gpu[4-5]"}'
  answered 400 'unknown node gpu5'
  api PATCH reservations/999 '{"lend": true}'
  answered 400 'there is no reservation 999'
  request "/api/v1/reservations/$id" -X PATCH -d '{"lend": true}'
  answered 401

  api POST teams/vision/members '{"users": "dave"}'
  same "$(reach dave) $(reach alice)" 'gpu4 gpu4'
  api DELETE teams/vision/members '{"users": "dave"}'
  same "$(reach dave)" 'cpu[1-2],gpu[1-3]'
  api DELETE "reservations/$id"
  answered 200
  prints "" held
}

@test "nodes are reserved, picked, lent and replaced, and the events can be read" {
  api POST reservations '{"team": "vision", "gpus": 8, "gpu_type": "h100", "replace_down": true}'
  answered 200
  same "$(last_change .command)" 'reserve vision --gpu-type h100 --gpus 8 --replace-down'
  api POST loans '{"nodes": "gpu2", "to": "guests", "time": "9-0"}'
  prints 'cpu[1-2],gpu[2-4]' reach dave
  start_watcher # only now, or it would send that job to the team's own node
  api POST nodes/gpu1/replace '{"with": "gpu3"}'
  prints gpu3 reach alice
  api POST reservations '{"team": "speech", "nodes": "cpu1", "start": "2099-01-05T10:00", "end": "12:00",
    "repeat": "weekly", "until": "2099-01-19"}'
  api DELETE "reservations/$(id_of speech)" '{"on": "2099-01-12"}'
  prints 2 jq '.reservations[0].times' < <(reservectl list speech --json)
  for route in reservations loans nodes/gpu3/replace; do
    request "/api/v1/$route" -d '{}'
    answered 401
  done
  eventually has_event started vision gpu3
  same "$(fetch '/api/v1/events?team=vision')" "$(reservectl events --team vision --json)"
}

@test "the count of refusals needs no log, and carries on from the first release's" {
  gate_may_speak=yes
  refuse() {
    job=$(submit alice -H)
    reservectl release vision --all
    reserve_without_sync vision gpu4
    scontrol release "$job"
    same "$(ran_on "$job")" gpu4
    reservectl release vision --all
  }
  same "$(metric gate_refusals_total)" 0
  refuse
  same "$(metric gate_refusals_total)" 1
  yes '2027-01-01T00:00:00Z audit: would refuse job 1' | head -n 100000 >>"$gate_log"
  refuse
  same "$(refusals)" 1
  rm "$gate_log"*
  start_web
  same "$(metric gate_refusals_total)" 2
}

@test "many viewers cost slurmctld no more RPCs than one" {
  rpcs() { sdiag | sed -nE 's/^\s*slurm +\( *7100\) +count:([0-9]+).*/\1/p'; }
  start_web --refresh 3600
  fetch /api/v1/nodes >/dev/null
  before=$(rpcs)
  ((before > 0))
  curl -sf --parallel -H "Authorization: Bearer $token" -w '%{stderr}%{http_code}\n' \
    "$web/{metrics,api/v1/nodes,api/v1/overview,api/v1/reservations}#[1-50]" \
    --no-progress-meter 2>"$lab/codes" >/dev/null
  same "$(uniq -c "$lab/codes" | xargs)" "200 200"
  same "$(rpcs)" "$before"
}

@test "an unchanged document is not sent again" {
  api GET overview "" -D "$lab/headers"
  tag=$(sed -n 's/^ETag: \(.*\)\r/\1/p' "$lab/headers")
  api GET overview "" -H "If-None-Match: $tag"
  answered 304
  reservectl reserve vision gpu1
  api GET overview "" -H "If-None-Match: $tag"
  answered 200
}

@test "without slurmctld reads go on, and a change is saved for the next sync" {
  same "$(metric slurm_up)" 1
  stop_controller
  eventually prints 0 metric slurm_up
  api GET nodes
  answered 503 slurmctld
  api PUT teams/vision/nodes '{"nodes": "gpu1"}'
  answered 202
  same "$(metric 'team_gpus_held{team="vision"}')" 4
  never_prints gpus_used fetch /metrics
  start_web
  same "$(fetch /api/v1/overview | jq -c '[.nodes[2][0, 8, 10]]')" '["gpu1","unknown","vision"]'
  start_controller
  eventually prints 1 metric slurm_up
}
