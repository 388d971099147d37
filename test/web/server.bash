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

# invent_usage DATABASE: made-up sums for the last 11 whole months, which no test can wait for.
invent_usage() {
  sqlite3 -cmd '.timeout 5000' "$1" <<'SQL'
CREATE TEMP VIEW months AS
  WITH RECURSIVE back(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM back WHERE n < 11)
  SELECT n, 0 + strftime('%s', 'now', 'start of month', -n || ' months') AS day, 3600 AS h FROM back;
INSERT INTO usage (span, starts, team, gpu_type, first, last, gpus_team, gpus_others, gpus_short_jobs,
    gpus_idle, gpus_idle_while_queued, gpus_down, gpus_on_loan, gpus_elsewhere)
  SELECT 86400, day, team, type, day, day + 86400, (5000 + 100 * n * n % 1300) * h / part,
    (2100 - 100 * n) * h / part, (1600 - 100 * n) * h / part, (2700 + 100 * n - 100 * n * n % 1300) * h / part,
    (500 + 200 * n) * h / part, 200 * h / part, 200 * (n % 3) * h / part, (1000 - 100 * (n % 5)) * h / part
  FROM months, (SELECT 'vision' AS team, 'h100' AS type, 1 AS part UNION SELECT 'speech', 'a100', 2);
INSERT INTO usage (span, starts, team, gpu_type, first, last, borrower, kind, gpus_others)
  SELECT 86400, day, 'vision', 'h100', day, day + 86400, 'guests', 'short_job', (1600 - 100 * n) * h FROM months;
INSERT INTO usage (span, starts, team, gpu_type, first, last, nodes_team, nodes_idle)
  SELECT 86400, day, 'guests', '', day, day + 86400, (300 + 40 * n) * h, (700 - 40 * n) * h FROM months;
SQL
}
