#!/usr/bin/env bats
# reservectl's output, errors and exit codes.

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf GresTypes=gpu,shard
  sed -i 's/Gres=gpu:a100:4/&,shard:8/' "$slurm_conf"
  echo 'NodeName=gpu[3-4] Name=shard Count=8' >>/etc/slurm/gres.conf
  start_reserving_cluster
}
setup() { clean_slate; }
teardown() { finish_test; }

@test "an error goes to standard error with its hint, and has its own exit code" {
  change=$(reservectl reserve vision gpu2 --reason INC-2231 --json | jq .change)
  run -3 --separate-stderr reservectl reserve speech 'gpu[2-3]'
  same "$output" ""
  same "${stderr?}" "reservectl: error: gpu2 is held by vision (change $change, \"INC-2231\"). Nothing changed.
  Release it first, or move it: reservectl reserve speech gpu2 --from vision"
  run -2 reservectl reserve spech gpu1
  has "$output" 'Did you mean speech?'
  policy 'default_polcy: deny'
  run -2 reservectl list
  has "$output" reserve.yaml:2
  has "$output" default_policy
}

@test "only root and SlurmUser may write, and the history knows who was behind sudo" {
  run -4 as alice reservectl reserve vision gpu1
  run -4 as alice reservectl sync
  SUDO_USER=carol reservectl reserve vision gpu1 --reason why
  as slurm reservectl reserve speech gpu2
  same "$(sqlite3 "$database" 'select user, via, command, reason from history order by id desc limit 2')" \
    'slurm||reserve speech gpu2|
carol|sudo|reserve vision gpu1 --reason why|why'
  same "$(stat -c %U "$database"* | sort -u)" slurm
}

@test "of many administrators at once, exactly one gets a node" {
  for team in {1..8}; do reservectl team set "t$team" --users dave; done
  writers=()
  for team in {1..8}; do
    (reservectl reserve "t$team" gpu1 && echo 0 >&4 || echo $? >&4) 4>>"$BATS_TEST_TMPDIR/exits" &
    writers+=($!)
  done
  wait "${writers[@]}"
  same "$(sort "$BATS_TEST_TMPDIR/exits" | xargs)" '0 3 3 3 3 3 3 3'
  same "$(node_field gpu1 AvailableFeatures)" "rack-1,team-$(reservectl list -nP | cut -d'|' -f1)"
}

@test "a dry run shows the impact on jobs, and changes nothing" {
  stranded=$(submit alice -H --gres=gpu:a100:1)
  submit dave -H
  running=$(occupy dave -w gpu1 -t 30)
  run -0 reservectl reserve vision 'gpu[1-2]' --dry-run
  has "$output" "2 queued jobs will be steered again; 1 will have nowhere to run: $stranded (needs a100)"
  has "$output" "1 job of another team keeps running there: $running (dave, ends by "
  prints "" reservectl list -n
}

@test "nodes counts as free only the GPUs that a job could get" {
  reservectl reserve vision gpu1
  occupy alice --gres=gpu:3
  occupy dave -w gpu3 --gres=shard:1
  scontrol update NodeName=gpu2 State=DRAIN Reason=fan
  same "$(reservectl nodes 'gpu[1-4]' -nP)" 'gpu1|rack-1|h100|1/4|mixed|1|vision|
gpu2|rack-1|h100|0/4|drained|1||
gpu3|rack-2|a100|3/4|mixed|1||
gpu4|rack-2|a100|4/4|idle|1||'
  same "$(reservectl nodes --team vision --json | jq -c '.nodes[] | [.name, .rack, .state, .gpu_types, .gpus_total, .gpus_free, .reserved_by, .weight, .features]')" \
    '["gpu1","rack-1","mixed",{"h100":4},4,1,"vision",1,["rack-1","team-vision"]]'
  same "$(reservectl nodes --free -nP | cut -d'|' -f1 | xargs)" 'cpu1 cpu2 gpu1 gpu3 gpu4'
  scontrol update NodeName=gpu2 State=RESUME
}

@test "--count picks healthy, idle nodes, and picks again only with --more" {
  eventually nodes_are_idle gpu2
  occupy dave -w gpu3
  same "$(reservectl reserve vision --count 1 --gpu-type a100 --json | jq -r .nodes)" gpu4
  same "$(reservectl reserve vision --count 1 --gpu-type a100 --json | jq -c '[.changed, .nodes]')" '[false,"gpu4"]'
  same "$(reservectl reserve vision --count 1 --gpu-type a100 --more --json | jq -r .nodes)" gpu3
  run -3 reservectl reserve speech --count 1 --rack 2
  scontrol update NodeName=gpu1 State=DRAIN Reason=fan
  run -0 reservectl reserve speech --count 1 --rack rack-1
  has "$output" '+ speech gpu2'
  scontrol update NodeName=gpu1 State=RESUME
}

@test "with slurmctld down a write is saved and exits 5, and sync finishes it" {
  job=$(submit alice -H)
  stop_controller
  printf 'Include %s\nMessageTimeout=1\n' "$slurm_conf" >/etc/slurm/impatient.conf
  SLURM_CONF=/etc/slurm/impatient.conf run -5 reservectl reserve vision gpu4
  has "$(reservectl list)" gpu4
  start_controller
  reservectl sync
  scontrol release "$job"
  same "$(ran_on "$job")" gpu4
}
