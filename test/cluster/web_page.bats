#!/usr/bin/env bats
# The Nodes page in headless Chromium. The steps in the browser are in test/web.
# bats file_tags=slow, any_release, needs:web_clients, needs:browser
# shellcheck disable=SC2034,SC2154 # variables shared with the helpers

load web_helpers

setup_file() {
  configure_cluster
  add_to_slurm_conf ReturnToService=0 # or a node that a test sets down comes back by itself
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

@test "through a proxy, two leads lend and give back, and a member only looks" {
  reservectl team set vision --leads alice
  reservectl team set speech --leads carol
  reservectl reserve vision 'gpu[1-2]' --end 2090-01-01 --reason secret-of-vision
  reservectl reserve speech gpu3 --reason secret-of-speech
  install -d -o slurm /run/reserve-web
  start_web_with --listen /run/reserve-web/socket --trusted-proxy user:www-data
  mkdir -p /var/lib/nginx
  printf '%s:{PLAIN}password\n' alice bob carol >"$lab/htpasswd"
  cat >"$lab/nginx.conf" <<CONF
user www-data; pid $lab/nginx.pid; events {}
http { access_log off; server { listen ${web#http://}; auth_basic Nodes; auth_basic_user_file $lab/htpasswd;
  location / { proxy_pass http://unix:/run/reserve-web/socket:/;
    proxy_set_header Host \$http_host; proxy_set_header X-Remote-User \$remote_user; } } }
CONF
  detached nginx -e stderr -c "$lab/nginx.conf"
  in_browser roles leadsAndMember "$(id_of vision)"
  same "$(reservectl list vision --json | jq -c '[.reservations[] | [.end, .lend]]')" '[["2079-12-31T23:00:00Z",false]]'
  same "$(last_change '"\(.user), \(.via)"')" "carol, lead of speech"
}

@test "everything can be done by keyboard" {
  in_browser devices byKeyboard
  same "$(last_change .command)" "release vision --all"
}

@test "it fits a phone, even with the longest of names" {
  team=$(printf 'W%.0s' {1..64})
  reservectl team set "$team" --accounts speech
  start_watcher
  reservectl reserve "$team" gpu3 --time 1-0 --reason "$(printf 'long%.0s' {1..60})"
  reservectl reserve "$team" gpu4
  reservectl loan gpu4 --to guests --time 1-0
  in_browser devices onPhone "$team" "$(submit alice -H -N2 --gres=gpu:h100:1)"
  has "$(held)" "vision|gpu1"
}

@test "a link with the token works, percent-encoded or not" {
  write_token "$token_file" 'a+b/c=%41&0123456789'
  start_web_with --token-file "$token_file"
  in_browser viewing followLinks 'a%2Bb%2Fc%3D%2541%260123456789' 'a+b/c=%41&0123456789'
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
