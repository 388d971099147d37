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

@test "reserve says what it did, and repeating it changes nothing" {
  run -0 reservectl reserve vision 'gpu[1-2]' --end 2099-01-15T08:00 --reason INC-2231
  has "$output" '+ vision gpu[1-2] (8 h100) until 2099-01-15T08:00'
  has "$output" 'vision will no longer run on cpu[1-2],gpu[3-4]'
  same "$(reservectl reserve vision gpu1 --end 2099-01-15T08:00 --json | jq -c '[.version, .changed, .change]')" \
    '[1,false,null]'
  same "$(TZ=UTC reservectl list --json | jq -c '[.default_policy, (.reservations[] | .team, .nodes, .reason)]')" \
    '["shared","vision","gpu[1-2]","INC-2231"]'
  same "$(reservectl list vision -nP | cut -d'|' -f1-3)" 'vision|gpu[1-2]|8 h100'
}

@test "a conflict names the holder and changes nothing" {
  change=$(reservectl reserve vision gpu2 --reason INC-2231 --json | jq .change)
  run -3 --separate-stderr reservectl reserve speech 'gpu[2-3]'
  same "$output" ""
  same "${stderr?}" "reservectl: error: gpu2 is held by vision (change $change, \"INC-2231\"). Nothing changed.
  Release it first, or move it: reservectl reserve speech gpu2 --from vision"
  prints "" reservectl list speech -n
}

@test "bad input exits 2 with the nearest valid word" {
  refused() {
    run -2 reservectl "${@:2}"
    has "$output" "$1"
  }
  refused 'Did you mean vision?' reserve visoin gpu1
  refused 'Did you mean gpu1?' reserve vision gpu01
  refused 'Did you mean reserve?' reserv vision gpu1
  refused 'Did you mean --reason?' reserve vision gpu1 --reasn=x
  refused 'Did you mean list?' team lsit
  refused 'give HOSTLIST or --all' release vision
  refused 'not both' reserve vision gpu1 --end tomorrow --time 10
  refused 'in the past' reserve vision gpu1 --end 2001-01-01
  refused 'more than once' reserve vision gpu1 --time 10 --time 20
  refused 'gpu[1-99999999999]' reserve vision 'gpu[1-99999999999]'
  refused 'unknown node' nodes nosuch
  refused 'weight' weight cpu1 4294967281
  refused 'weight' weight cpu1 -1
  refused 'a&b' feature add cpu1 'a&b'
  refused 'not a job id' why alice
  policy 'default_polcy: deny'
  refused 'reserve.yaml:2' list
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

@test "a reason cannot drive the terminal or add a column" {
  reservectl reserve vision gpu1 --reason "it's | \"fine\"; DROP TABLE bookings"
  same "$(reservectl list -nP | awk -F'|' '{print NF}')" 9
  same "$(reservectl list --json | jq -r '.reservations[0].reason')" "it's | \"fine\"; DROP TABLE bookings"
  run reservectl reserve vision gpu2 --reason $'\e[2Jgone'
  lacks "$output$(reservectl list)" $'\e'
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
