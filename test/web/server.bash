# shellcheck shell=bash
# Runs reserve-web inside the sandbox. Source test/support/cluster.bash first.
# shellcheck disable=SC2154 # lab comes from there

web=http://127.0.0.1:8642
token='for-the-tests-only-0123456789'
token_file=$lab/token
web_log=$lab/web.log

# write_token FILE TEXT
write_token() { install -m 600 -o slurm /dev/stdin "$1" <<<"$2"; }

# start_web [OPTION...]: as SlurmUser and with the token, in place of any that runs.
start_web() {
  write_token "$token_file" "$token"
  start_web_with --token-file "$token_file" "$@"
}

# start_web_with OPTION...: the same, with only these.
start_web_with() {
  stop_web
  : >"$web_log"
  # shellcheck disable=SC2016 # for the inner shell
  detached --fork bash -c 'echo $$ >"$0/web.pid"; exec "$@" >>"$0/web.log" 2>&1' "$lab" \
    setpriv --reuid slurm --regid slurm --init-groups reserve-web "$@"
  eventually grep 'listening on' "$web_log"
}

stop_web() {
  [[ -e $lab/web.pid ]] || return 0
  local pid
  pid=$(<"$lab/web.pid")
  rm "$lab/web.pid"
  kill "$pid" 2>/dev/null || true # a test may have stopped it
  eventually process_is_gone "$pid"
}

# in_browser FILE FUNCTION [ARGUMENT...]: runs one function of test/web/FILE.js on the page.
in_browser() {
  WEB_URL=$web WEB_TOKEN=$token "$RESERVE_SANDBOX/node" "$(dirname "${BASH_SOURCE[0]}")/run.js" "$@"
}
