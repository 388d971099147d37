#!/usr/bin/env bats
# why and check, and what an ordinary user can see.
# bats file_tags=both_modes, any_release:reservation

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf PrivateData=jobs
  start_reserving_cluster
  cp "$slurm_conf" "$lab/good.conf"
}
setup() {
  clean_slate
  reservectl reserve vision gpu1 --reason secret
}
teardown() { finish_test; }

# on_login_node USER COMMAND...: with neither the database nor the policy file.
on_login_node() {
  echo 'database: /nowhere/reserve.db' >"$lab/home/login.yaml"
  as "$1" env RESERVE_CONF="$lab/home/login.yaml" "${@:2}"
}

@test "why says which team applies, where the job may run and that its nodes are full" {
  occupy alice --gres=gpu:4
  job=$(submit bob --gres=gpu:1)
  eventually waits "$job"
  same "$(reservectl why "$job")" "Job $job of bob is queued.
  Team vision holds nodes, so it runs only there.
  It may use gpu1.
  It waits for free GPUs: gpu1 is full. The team's jobs there are those of alice."
  has "$(on_login_node bob reservectl why "$job")" 'It waits for free GPUs: gpu1 is full.'
  has "$(reservectl why --user bob)" "Job $job of bob"
}

@test "why names another team's job on the team's node, unless PrivateData hides it" {
  guest=$(occupy dave -w gpu2 --exclusive -t 30)
  reservectl reserve speech gpu2
  job=$(submit carol)
  eventually waits "$job"
  has "$(reservectl why "$job")" "gpu2 is full. Job $guest of dave, not one of the team's, is on gpu2 and ends by"
  never_prints dave as carol reservectl why "$job"
}

@test "why tells a drained node, a hold and a dependency apart" {
  scontrol update NodeName=gpu1 State=DRAIN Reason=fan
  drained=$(submit alice)
  held=$(submit alice -H)
  dependent=$(submit alice -d "afterok:$held")
  eventually prints Dependency job_field "$dependent" Reason
  has "$(reservectl why "$drained")" 'It waits for nodes to return to service: gpu1 is drained (fan).'
  has "$(reservectl why "$held")" "scontrol release $held"
  has "$(reservectl why "$dependent")" 'something other than nodes: Slurm says Dependency'
  scontrol update NodeName=gpu1 State=RESUME
  # Slurm counts a resumed node as not responding until it has pinged it, and check would say so.
  eventually nodes_are_idle gpu1
}

@test "users see the holders from Slurm alone, and are told what cannot be known" {
  run -0 --separate-stderr on_login_node dave reservectl list -nP
  same "$output" 'vision|gpu1|4 h100|?|?|?|?|?|'
  has "${stderr?}" 'times, reasons'
  same "$(as dave reservectl nodes gpu1 --json | jq -r '.nodes[].reserved_by')" vision
  has "$(on_login_node dave reservectl why --user dave)" \
    'Cannot tell whether it is in a team that holds nodes. If not, it may use cpu[1-2],gpu[2-4].'
}

@test "without the database, a job's own list shows a team of listed members" {
  reservectl team set beta --users dave
  reservectl reserve beta gpu4
  job=$(submit dave -H)
  same "$(on_login_node dave reservectl why "$job" -nP 2>/dev/null | cut -d'|' -f5,6)" 'beta|gpu4'
}

@test "why respects PrivateData" {
  job=$(submit alice -H)
  run -2 as dave reservectl why "$job"
  has "$output" PrivateData
  run -0 as dave reservectl why --user alice
  lacks "$output" "Job $job"
  has "$output" 'PrivateData hides the jobs of alice'
}

@test "check passes a sound cluster, and finds a missing watcher and drift" {
  start_watcher
  run -0 reservectl check
  same "$output" 'No problems.'
  stop_watcher
  submit alice -H
  reserve_without_sync vision gpu2
  run -6 reservectl check
  has "$output" 'the watcher is not running'
  has "$output" 'would set the features of gpu2'
  has "$output" 'Fix: reservectl sync'
}

@test "check finds a plugin that was built for another release" {
  plugin=$(plugin_file job_submit_reserve.so)
  cp "$plugin" "$lab/plugin.so"
  mark_for_other_slurm "$plugin" 0
  run -6 reservectl check
  install "$lab/plugin.so" "$plugin"
  [[ $output =~ built\ for\ Slurm\ [0-9.]+\.99, ]]
}

@test "check finds a plugin that is not last or not loaded, and no gate; advice is kept apart" {
  sed -i '/^PrepPlugins/d; s/,ignore_prefer_validation//' "$slurm_conf"
  add_to_slurm_conf JobSubmitPlugins=reserve,all_partitions
  restart_controller
  same "$(reservectl check --json | jq -c '[.problems[].topic], [.advice[].topic]' | xargs)" \
    '[plugin-order,gate,watcher,drift] [prefer]'
  sed -i '/^JobSubmitPlugins/d' "$slurm_conf"
  restart_controller
  finds plugin
}
