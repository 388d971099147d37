#!/usr/bin/env bats
# The alert rules and the dashboard, in a real Prometheus that scrapes reserve-web.
# bats file_tags=any_release, needs:prometheus
# shellcheck disable=SC2016,SC2034,SC2154 # Grafana's variables, and those shared with the helpers

load web_helpers

etc=$BATS_TEST_DIRNAME/../../etc
rules=$etc/prometheus/reservectl.rules.yml
rule_tests=("$BATS_TEST_DIRNAME"/../monitoring/*.test.yml)
dashboard=$etc/grafana/reservectl.json
instance=127.0.0.1:8642

start_prometheus() {
  mkdir -p /etc/prometheus
  cp "$etc"/prometheus/* /etc/prometheus
  echo 'global: {scrape_interval: 1s, evaluation_interval: 1s}' >>/etc/prometheus/prometheus.yml
  cp "$lab/read-token" /etc/prometheus/reserve-web.token
  detached --fork prometheus --config.file /etc/prometheus/prometheus.yml \
    --storage.tsdb.path "$lab/prometheus" --web.listen-address 127.0.0.1:9090
}

# No two of the GPU counts are alike, so a panel with the wrong metric shows.
setup_file() {
  configure_cluster
  add_to_slurm_conf ReturnToService=0 # or a node that a test sets down comes back by itself
  start_reserving_cluster
  write_token "$lab/read-token" only-for-reading-0123
  start_web --refresh 1 --read-token-file "$lab/read-token"
  start_prometheus
  occupy dave -w gpu1 --gres=gpu:1
  reservectl reserve vision 'gpu[1-3]'
  reservectl reserve speech gpu4
  reservectl reserve guests cpu1
  occupy alice -w gpu2 --gres=gpu:3
  occupy carol --gres=gpu:2
  scontrol update NodeName=gpu3 State=DOWN Reason=test
  for user in alice bob carol root; do submit "$user" -H; done
  eventually prints 4 query reservectl_jobs_waiting
}
teardown() { finish_test; }

ask() { curl -sS --fail-with-body -G "http://127.0.0.1:9090/api/v1/$1" "${@:2}"; }

# query EXPRESSION: its values, each after its team if it has one.
query() {
  ask query --data-urlencode "query=$1" |
    jq -r '[.data.result[] | [.metric.team // empty, .value[1]] | join("=")] | sort | join(" ")'
}

# filled_in TEAM_PATTERN: does to its input what Grafana does with the variables.
filled_in() { sed "s/\$instance/$instance/g; s/\$team/$1/g"; }

# panels TEAM_PATTERN: a line for every query of the dashboard, with what it gives.
panels() {
  local title expression values
  jq -r '.panels[] | .title as $title | .targets[] | "\($title)\t\(.expr)"' "$dashboard" | filled_in "$1" |
    while IFS=$'\t' read -r title expression; do
      values=$(query "$expression") || return
      [[ $title != 'Since the last sync' || ! $values =~ ^[0-9]{1,3}$ ]] || values=seconds
      echo "$title: $values"
    done
}

# choices VARIABLE: what its label_values(SERIES, LABEL) offers.
choices() {
  [[ $(jq -r ".templating.list[] | select(.name == \"$1\").query" "$dashboard" | filled_in '') =~ \((.*),\ (.*)\) ]] &&
    ask "label/${BASH_REMATCH[2]}/values" --data-urlencode "match[]=${BASH_REMATCH[1]}" | jq -r '.data | join(" ")'
}

raised() { ask alerts | jq -r '[.data.alerts[].labels | [.alertname, .team // empty] | join(":")] | sort | join(" ")'; }

@test "promtool passes the rules, and every alert has a case that fires, one that does not, and a line in the manual" {
  promtool check config /etc/prometheus/prometheus.yml
  promtool test rules "${rule_tests[@]}"
  alerts=$(grep -oP 'alert: \K\w+' "$rules" | sort)
  same "$(grep -hoP -- '- alertname: \K\w+' "${rule_tests[@]}" | sort -u)" "$alerts"
  same "$(grep -hoP '\{alertname: \K\w+' "${rule_tests[@]}" | sort -u)" "$alerts"
  same "$(grep -oP '^\| `\KReservectl\w+' "$etc/../docs/monitoring.md" | sort)" "$alerts"
}

@test "every query of the dashboard gives the cluster's figures, for all teams and for one" {
  prints "$instance" choices instance
  prints 'guests speech vision' choices team
  all=$(jq -r '.templating.list[] | select(.name == "team").allValue' "$dashboard")
  whole_cluster='slurmctld: 1
Since the last sync: seconds
Gate refusals in the last hour: 0
All queued jobs: 4
All jobs kept waiting: 0'
  eventually prints "$whole_cluster
Held GPUs in use: 0.3125
What held GPUs do: 5
What held GPUs do: 1
What held GPUs do: 0
What held GPUs do: 6
What held GPUs do: 4
Use by team: speech=0.5 vision=0.25
Nodes held: guests=1 speech=1 vision=3
GPUs held: guests=0 speech=4 vision=12
GPUs out of service: guests=0 speech=0 vision=4
GPUs idle: guests=0 speech=2 vision=4
Queued jobs: guests=0 speech=1 vision=2
Jobs kept waiting: guests=0 speech=0 vision=0" panels "$all"
  prints "$whole_cluster
Held GPUs in use: 0.5
What held GPUs do: 2
What held GPUs do: 0
What held GPUs do: 0
What held GPUs do: 2
What held GPUs do: 0
Use by team: speech=0.5
Nodes held: speech=1
GPUs held: speech=4
GPUs out of service: speech=0
GPUs idle: speech=2
Queued jobs: speech=1
Jobs kept waiting: speech=0" panels speech
}

@test "the rules use only metrics that exist, and real faults raise the right alerts" {
  rule_health() { ask rules | jq -r '[.data.groups[].rules[].health] | unique | join(" ")'; }
  eventually prints ok rule_health
  mapfile -t used < <(grep -oP 'reservectl_\w+' "$rules" | sort -u)
  ((${#used[@]} > 5))
  for name in "${used[@]}"; do differs "" query "$name"; done
  eventually prints ReservectlTeamGpusDown:vision raised
  rm "$database-synced"
  eventually prints 'ReservectlSyncStale ReservectlTeamGpusDown:vision' raised
  add_to_slurm_conf MessageTimeout=1 # for the next reserve-web, which then gives up sooner
  stop_web
  eventually prints ReservectlWebDown raised
  stop_controller
  start_web --read-token-file "$lab/read-token"
  eventually prints ReservectlSlurmDown raised
}
