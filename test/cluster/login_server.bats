#!/usr/bin/env bats
# The service behind a login node: credentials, load, outages, setup and check. No accounting, so
# teams are groups.
# bats file_tags=default_timings, any_release
# shellcheck disable=SC2034,SC2154 # variables shared with the helpers

load login_helpers

munged_refuses_replays=yes

setup_file() {
  configure_cluster
  add_to_slurm_conf SlurmctldParameters=enable_configless
  configure_login_node
  start_reserving_cluster
  start_login_node
}
setup() {
  serve
  reservectl team set beta --groups speech --leads carol
  reservectl reserve beta 'gpu[3-4]' --time 10-0 --reason secret-of-beta
}
teardown() {
  stop_meddler
  rm -f "$lab/idlers"
  finish_web_test
}

# credential USER WORD...: what reservectl would send.
credential() {
  curl -sf "$web/api/v1/command" | jq -c \
    '{format, ticket, nonce: "n", cluster: "lab", words: $ARGS.positional, behind_sudo: "",
      file: "", last_event: 0, events_since: 0, zone: "UTC"}' --args -- "${@:2}" | login "$1" munge
}

send() { request /api/v1/command --data-binary "$1"; }

# What root is told in the sealed answer that `send` got.
unsealed() { unmunge -m /dev/null <<<"$body" | tail -n +2; }

restart_munged() {
  local pid
  pid=$(</run/munge/munged.pid)
  kill "$pid"
  eventually process_is_gone "$pid"
  start_munged
}

# at_a_terminal USER ANSWER COMMAND
at_a_terminal() { login "$1" script -qec "$3" /dev/null <<<"$2"; }

@test "a lead at a terminal is asked before all is released, and can take it back" {
  run -1 at_a_terminal carol n 'reservectl release beta --all'
  has "$output" '- beta gpu[3-4]'
  has "$output" 'Give all of that up?'
  has "$(reservectl list)" 'gpu[3-4]'
  run -0 at_a_terminal carol y 'reservectl release beta --all'
  never_prints 'gpu[3-4]' reservectl list beta -n

  undo_last() { login carol reservectl undo "$(reservectl history --last 1 --json | jq '.history[0].change')"; }
  undo_last
  same "$(reach carol)" 'gpu[3-4]'
  run -0 at_a_terminal carol n 'reservectl release beta --all --yes'
  lacks "$output" 'Give all'
  undo_last
  login carol reservectl release beta --all </dev/null
}

@test "a credential works once, for its own command and server" {
  release=$(credential carol release beta gpu4)
  unused=$(credential carol release beta gpu3)
  send "$release"
  answered 200
  reservectl reserve beta gpu4 --time 10-0
  send "$release"
  answered 401 Replayed
  restart_munged
  send "$release"
  answered 401 "made for another request"

  send "${unused:0:100}$(tr A-Za-z B-ZAb-za <<<"${unused:100:4}")${unused:104}"
  answered 401 "MUNGE refuses"
  start_server
  send "$unused"
  answered 401 "made for another request"
  send "$(login root munge -n)"
  answered 400 "does not carry a command"
  send ''
  answered 401
  prints 'beta|gpu[3-4]' eval "reservectl team list -nP | cut -d'|' -f1,2"
}

# meddle USER TRICK: puts test/support/meddler.py, run by that user, where the login node expects the server.
meddle() {
  stop_meddler
  # shellcheck disable=SC2016 # for the inner shell
  detached --fork bash -c 'echo $$ >"$0/meddler.pid"; exec "$@"' "$lab" setpriv --reuid "$1" --clear-groups \
    python3 -c "$(<"$BATS_TEST_DIRNAME/../support/meddler.py")" "$controller_address" 8643 8642 "$2"
  echo "server: http://$controller_address:8643" >"$login_etc/reserve.yaml"
  eventually curl -sf "http://$controller_address:8643/api/v1/command"
}

stop_meddler() {
  [[ -e $lab/meddler.pid ]] || return 0
  local pid
  pid=$(<"$lab/meddler.pid")
  rm "$lab/meddler.pid"
  kill "$pid"
  eventually process_is_gone "$pid"
}

@test "an answer counts only if MUNGE vouches that root or SlurmUser gave it to this request" {
  # is_refused PART_OF_THE_REASON
  is_refused() {
    run -1 login carol reservectl history
    has "$output" "$1"
    lacks "$output" secret-of-beta
    lacks "$output" made-up
  }
  meddle dave pass
  has "$(login carol reservectl history)" secret-of-beta
  meddle dave plain
  is_refused 'it has no credential'
  meddle dave seal
  is_refused "it comes from uid $(id -u dave), not from root or SlurmUser"
  meddle dave alter
  is_refused 'MUNGE refuses'
  meddle dave ask-itself
  is_refused 'Unauthorized credential'
  # The first answer is kept back, so that munged has not seen it.
  meddle dave replay
  is_refused 'HTTP status 502'
  is_refused 'made for another request'

  meddle dave deny
  run -7 login carol reservectl release beta gpu4
  lacks "$output" 'Nothing changed'
  prints 'beta|gpu3' held
}

@test "a server of another release is sent no command, and reads do without it" {
  meddle dave other-release
  run -1 login carol reservectl release beta gpu4
  has "$output" "is of another release than this $(reservectl --version | cut -d' ' -f1,2). Nothing changed."
  prints 'beta|gpu[3-4]' held
  run -0 login carol reservectl list
  has "$output" 'is of another release'
  has "$output" 'gpu[3-4]'
}

@test "an answer too long for one credential arrives whole, or not at all" {
  as slurm sqlite3 -cmd '.timeout 5000' "$database" \
    "update history set reason = printf('%.*c', 800000, 'x') where id = $(last_change .change)"
  prints "$(reservectl history --last 1 | md5sum)" eval 'login root reservectl history --last 1 | md5sum'
  meddle dave cut
  run -1 login root reservectl history --last 1
  has "$output" 'it was altered'
  as slurm sqlite3 -cmd '.timeout 5000' "$database" "update history set reason = '' where length(reason) > 1000"
}

@test "a login node with no slurm.conf asks slurmctld who SlurmUser is" {
  mv "$login_etc/slurm.conf" "$lab"
  run login carol SLURM_CONF_SERVER="$controller_address" reservectl release beta gpu4
  mv "$lab/slurm.conf" "$login_etc"
  same "$status" 0
  has "$output" 'Saved as change'
}

# In MiB.
peak_memory() { awk '$1 == "VmHWM:" {print int($2 / 1024)}' "/proc/$(<"$lab/web.pid")/status"; }

@test "host lists that stand for much text cost the server little, however many come at once" {
  printf -v long_name '%0240d' 0
  # at_once COUNT HOSTLIST PART_OF_THE_ERROR
  at_once() {
    seq "$1" | on_login xargs -P "$1" -I{} setpriv --reuid dave --regid guests --clear-groups \
      reservectl history --node "$2" >"$lab/said" 2>&1 || true
    prints "$1" grep -c "$3" "$lab/said"
  }
  at_once 12 "n${long_name}[1-262144]" 'its names come to over 4 MiB'
  at_once 12 "n${long_name}[1-17000]" 'unknown node'
  echo "peak: $(peak_memory) MiB"
  (($(peak_memory) < 200))
}

@test "a request past its memory is stopped with nothing changed, and the next is served" {
  start_server --max-memory 16 --public-read --allow-host "$controller_address"
  hosts='sixteen-b[0000001-262144]'
  run -2 login dave reservectl history --node "$hosts"
  has "$output" "this needs more than the server's 16 MiB for a request"
  run -2 login carol reservectl release beta "$hosts"
  has "$output" "16 MiB for a request. Nothing changed."
  request /api/v1/hostlist -d "{\"nodes\": \"$hosts\"}"
  answered 400 "16 MiB for a request"
  login carol reservectl release beta gpu4
  prints 'beta|gpu3' held
}

@test "users are served while others on their login node hold connections, trickle and reconnect" {
  start_server --timeout 3600
  on_login python3 "$BATS_TEST_DIRNAME/../support/idlers.py" "$controller_address" 8642 700 "$lab/idlers" 3>&- &
  eventually test -e "$lab/idlers"
  for _ in 1 2 3; do has "$(login carol reservectl history)" secret-of-beta; done
  login carol reservectl release beta gpu4
  echo "peak: $(peak_memory) MiB"
  (($(peak_memory) < 200))
  rm "$lab/idlers"
  wait $!
}

@test "munged is found where slurm.conf says, and a login node of another cluster is not served" {
  ask_with() {
    { cat "$slurm_conf" && echo "$1"; } >"$lab/home/slurm.conf"
    login carol SLURM_CONF="$lab/home/slurm.conf" RESERVE_CONF=/etc/slurm/reserve.yaml reservectl release beta gpu4 --dry-run
  }
  run -1 ask_with AuthInfo=cred_expire=5,socket=/run/munge/other
  has "$output" 'cannot use MUNGE: Failed to access "/run/munge/other"'
  on_login ln /run/munge/munge.socket.2 /run/munge/other
  ask_with AuthInfo=cred_expire=5,socket=/run/munge/other
  run -1 ask_with ClusterName=other
  has "$output" 'it serves the cluster lab, not "other". Nothing changed.'
}

@test "the server runs nothing that works on its own files, even for root" {
  for words in "backup $lab/home/copy" "restore $database" "import partitions $slurm_conf" 'sync --watch' setup check; do
    # shellcheck disable=SC2086 # words
    send "$(credential root $words)"
    prints 4 jq .exit <<<"$(unsealed)"
  done
  [[ ! -e $lab/home/copy ]]
  send "$(credential root apply -f "$slurm_conf")"
  has "$(unsealed)" empty
}

@test "500 users cause no more RPCs than the clock allows one" {
  login dave reservectl list
  sdiag -r
  began=$SECONDS
  seq 20001 20500 | on_login xargs -P 4 -I{} setpriv --reuid {} --regid 7003 --clear-groups reservectl list -nP >"$lab/lists" 2>&1
  periods=$((SECONDS - began + 1))
  prints 500 grep -c '^beta|gpu.3-4.|8 a100|20.*|yes|?|' "$lab/lists"
  prints 500 wc -l <"$lab/lists"
  # Nodes and partitions every 2 seconds, and the settings every 5.
  asked=$(questions_to_slurmctld)
  echo "$asked questions in $periods seconds"
  ((asked <= 2 * (periods / 2 + 1) + periods / 5 + 1))

  # Without the server, each of them asks.
  stop_web
  sdiag -r
  for _ in {1..5}; do login dave reservectl list; done
  (($(questions_to_slurmctld) >= 10))
}

@test "past the rate limit a user is refused without a question to Slurm, and others are not" {
  keep_asking() { for _ in {1..200}; do login dave reservectl team list >/dev/null || return 0; done; }
  # Several at once, since on a busy machine a single loop stays under the limit.
  until_refused() (
    for _ in {1..4}; do keep_asking & done
    wait
  )
  run -0 until_refused
  has "$output" "dave has asked too often: the limit is 5 requests a second, after 60 at once"
  lacks "$output" warning
  has "$(login carol reservectl list)" secret-of-beta
  eventually login dave reservectl list
}

@test "with a server that is down, hangs or is not set, reads come from Slurm and say what they cannot tell" {
  reads_fall_back() {
    run -0 login carol reservectl list -nP
    has "$output" 'beta|gpu[3-4]|8 a100|?|?'
    has "$output" "$1"
    run -0 login carol reservectl why --user carol
    has "$output" "Cannot tell whether it is in a team that holds nodes."
    lacks "$output" "no team"
    run -0 login carol reservectl team list -nP
    has "$output" 'beta|gpu[3-4]|?|?|?|?|?|?'
    run -1 login carol reservectl history
    has "$output" "cannot tell: the database is out of reach"
    lacks "$output" "reservectl setup"
  }
  kill -STOP "$(<"$lab/web.pid")"
  reads_fall_back "cannot reach the server $web: Timeout"
  run -1 login carol reservectl release beta gpu4
  has "$output" "Nothing changed."
  kill -CONT "$(<"$lab/web.pid")"
  has "$(login carol reservectl list -nP)" 'beta|gpu[3-4]|8 a100|20'

  start_web --listen "${web#http://}"
  reads_fall_back "started without --munge"
  stop_web
  reads_fall_back "cannot reach the server $web"
  rm "$login_etc/reserve.yaml"
  reads_fall_back "comes from the nodes' features"
  for command in history events report; do
    run -4 as carol reservectl "$command"
    has "$output" "cannot tell"
  done
}

@test "a write whose answer is lost does not claim that nothing changed" {
  exec {lock}<>"$database-sync"
  "$file_lock" "$lock"
  login carol reservectl release beta gpu4 >"$lab/said" 2>&1 {lock}<&- &
  writer=$!
  eventually prints carol last_change .user
  kill -KILL "$(<"$lab/web.pid")"
  code=0
  wait "$writer" || code=$?
  exec {lock}<&-
  same "$code" 7
  has "$(<"$lab/said")" "Cannot tell whether the change was made."
  lacks "$(<"$lab/said")" "Nothing changed"
}

@test "list and a listed lead's write work while slurmctld is down" {
  stop_controller
  start_server
  has "$(login carol reservectl list)" secret-of-beta
  never_prints secret login dave reservectl list
  run -5 login carol reservectl release beta gpu4
  start_controller
}

@test "setup prints the server's options, and check tries it as a user would" {
  start_watcher
  options=$(reservectl setup | grep -oP 'RESERVE_WEB_OPTIONS="\K[^"]+')
  stop_web
  has "$(finds server)" "cannot reach the server $web"
  start_web --listen "${web#http://}"
  has "$(finds server)" "without --munge"
  # shellcheck disable=SC2086 # words
  start_web_with $options
  finds_no server
  has "$(login carol reservectl list)" secret-of-beta
  request /api/v1/overview
  answered 401

  policy 'server: http://lab:9000'
  has "$(reservectl setup)" '"--munge --listen 0.0.0.0:9000"'
  chmod o-r /etc/slurm/reserve.yaml
  has "$(finds server)" "users cannot read"
  policy
  has "$(reservectl check -nP)" "advice|server|no server is set, so the leads of beta cannot use reservectl"
  has "$(reservectl setup)" "set server: http://HOST:8642"
}
