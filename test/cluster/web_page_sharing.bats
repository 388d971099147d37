#!/usr/bin/env bats
# The Nodes page on a site that lends, and hides much from its users.
# bats file_tags=slow, any_release, needs:web_clients, needs:browser
# shellcheck disable=SC2034,SC2154 # variables shared with the helpers

load web_helpers

site_policy=('short_jobs: {max_time: "1:00:00"}' 'scavenge: {qos: [spare]}')

setup_file() {
  configure_cluster
  configure_accounting
  add_to_slurm_conf ReturnToService=0 PrivateData=reservations,jobs PreemptType=preempt/qos PreemptMode=REQUEUE
  policy "${site_policy[@]}"
  start_reserving_cluster
  reservectl setup | sed -n 's/^# Run.*: sacctmgr //p' | xargs -rL1 sacctmgr -i >/dev/null
  sacctmgr -i modify account guests set QOS+=spare >/dev/null
  eventually as dave sbatch --test-only --qos=spare --wrap true
}
setup() {
  clean_slate "${site_policy[@]}"
  start_web --refresh 1 --trusted-proxy 127.0.0.1 --reader-group speech
}
teardown() { finish_web_test; }

@test "usage is a statement by month, with a chart, a table and a CSV" {
  invent_usage "$database"
  in_browser sharing printStatement
  api GET 'report?days=7&start=2020-01-01'
  answered 400 'days or start'
  same "$(fetch '/api/v1/report.csv?start=2020-01-01&end=yesterday&by=month&borrowers=1')" \
    "$(reservectl report --start 2020-01-01 --end yesterday --by month --borrowers --csv)"
}

@test "the map and the inventory tell an owner's use from short jobs and scavengers" {
  reservectl reserve vision gpu1
  start_watcher
  occupy dave -N5 --exclusive
  occupy alice --gres=gpu:1
  occupy dave --gres=gpu:2 -t 10
  occupy dave --gres=gpu:1 --qos=spare
  in_browser sharing tellUsersApart
  request /api/v1/overview -H 'X-Remote-User: dave'
  same "$(jq -c '.nodes[] | select(.[0] == "gpu1") | .[13]' <<<"$body")" null
}

@test "a lead who may read everything is a lead, and another team's stand-in is private" {
  reservectl reserve speech cpu1,gpu3 --replace-down
  reservectl team set speech --leads carol
  reservectl reserve vision gpu1 --reason secret-of-vision
  scontrol update NodeName=gpu3 State=DOWN Reason='bad fan'
  in_browser roles readerAndPrivacy
  same "$(held)" "speech|gpu3 vision|gpu1"
  scontrol update NodeName=gpu3 State=RESUME
}

@test "a member is not told that there is nothing while Slurm has never answered" {
  reservectl reserve vision gpu1
  stop_controller
  start_web --refresh 1 --trusted-proxy 127.0.0.1
  in_browser roles memberWithoutSlurm "$lab/wants-slurm" 3>&- &
  browser=$!
  patience=150 eventually test -e "$lab/wants-slurm"
  start_controller
  wait "$browser"
}
