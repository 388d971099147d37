#!/usr/bin/env bats
# The Nodes page in headless Chromium. The steps in the browser are in test/web.
# shellcheck disable=SC2034,SC2154 # variables shared with the helpers

load web_helpers

setup_file() {
  configure_cluster
  configure_accounting
  add_to_slurm_conf MaxNodeCount=300 TreeWidth=65533
  start_reserving_cluster
}
setup() {
  clean_slate
  start_web --refresh 1
}
teardown() {
  if [[ -e $lab/nginx.pid ]]; then
    proxy=$(<"$lab/nginx.pid")
    kill "$proxy"
    eventually process_is_gone "$proxy"
  fi
  finish_web_test
}

@test "sign in, reserve a node, and the team's queued job lands on it" {
  job=$(submit alice -H)
  in_browser editing signInAndReserve
  same "$(held)" "vision|gpu3"
  same "$(last_change '"\(.user) \(.via) \(.reason)"')" "token web INC-7"
  scontrol release "$job"
  same "$(ran_on "$job")" gpu3
  same "$(reach dave)" 'cpu[1-2],gpu[1-2,4]'
}

@test "through a proxy, a lead gives a node up, and a member only looks" {
  reservectl team set vision --leads alice
  reservectl reserve vision 'gpu[1-2]' --reason secret-of-vision
  reservectl reserve speech gpu3 --reason secret-of-speech
  install -d -o slurm /run/reserve-web
  start_web_with --listen /run/reserve-web/socket --trusted-proxy user:www-data
  mkdir -p /var/lib/nginx
  printf '%s:{PLAIN}password\n' alice bob >"$lab/htpasswd"
  cat >"$lab/nginx.conf" <<CONF
user www-data; pid $lab/nginx.pid; events {}
http { access_log off; server { listen ${web#http://}; auth_basic Nodes; auth_basic_user_file $lab/htpasswd;
  location / { proxy_pass http://unix:/run/reserve-web/socket:/;
    proxy_set_header Host \$http_host; proxy_set_header X-Remote-User \$remote_user; } } }
CONF
  detached nginx -e stderr -c "$lab/nginx.conf"
  in_browser roles leadAndMember
  same "$(held)" "speech|gpu3 vision|gpu1"
  same "$(last_change '"\(.user), \(.via)"')" "alice, lead of vision"
}

@test "nodes are selected by rack and by host list, but never another team's" {
  policy 'always_shared: cpu2'
  reservectl reserve speech gpu2
  in_browser editing selectByRackAndList
  same "$(held)" "speech|gpu2 vision|cpu1,gpu[1,3-4]"
  same "$(reservectl list vision --json | jq -r '.reservations[].end')" 2099-06-01T10:00:00Z
}

@test "the impact on queued and running jobs shows before saving" {
  running=$(occupy dave -w gpu1)
  queued=$(submit alice -H --gres=gpu:a100:1)
  in_browser editing seeImpact "$running" "$queued"
  eventually differs gpu1 job_field "$running" NodeList
}

@test "releasing all nodes, clearing a reservation and undoing each ask first" {
  reservectl reserve vision 'gpu[1-2]'
  reservectl reserve speech gpu3
  in_browser editing releaseClearAndUndo
  same "$(held)" "speech|gpu3"
}

@test "a save that someone else got ahead of fails, says who, and keeps the selection" {
  reservectl reserve vision gpu1
  in_browser editing loseTwoRaces
  same "$(held)" "speech|gpu2 vision|gpu[1,3]"
}

@test "everything can be done by keyboard" {
  in_browser devices byKeyboard
  same "$(last_change .command)" "release vision --all"
}

@test "it fits a phone" {
  reservectl reserve speech gpu3 --time 1-0 --reason "$(printf 'long%.0s' {1..60})"
  in_browser devices onPhone
  same "$(held)" "speech|gpu3 vision|gpu1"
}

@test "the inventory, teams, map and usage show the cluster, and text stays text" {
  markup='<img src=x onerror=alert(1)>'
  reservectl team set beta --accounts speech --users dave --overflow yes
  reservectl reserve vision 'gpu[1-2]' --reason "$markup"
  scontrol update NodeName=cpu1 State=DRAIN Reason="$markup"
  scontrol update NodeName=gpu4 State=DOWN Reason='Not responding'
  occupy alice -w gpu1 --gres=gpu:3
  start_watcher
  in_browser viewing lookAround "$markup"
  scontrol update NodeName=cpu1,gpu4 State=RESUME
}

@test "it follows changes by itself, and says when Slurm hangs or the server is gone" {
  start_web --refresh 1 --public-read
  in_browser viewing followChanges "$(<"$lab/state/slurmctld.pid")" "$(<"$lab/web.pid")"
}

@test "long lists come in pages, and a rack is selected across them" {
  scontrol create 'NodeName=n[1-250] State=FUTURE CPUs=2 Feature=rack-9'
  in_browser viewing turnPages
  same "$(held)" "vision|n[1-249]"
}
