#!/usr/bin/env bats
# apply, and the imports that need no accounting.
# bats file_tags=any_release

# shellcheck source=reservation_helpers.bash
source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf 'NodeSet=racked Feature=rack-2' \
    'PartitionName=talk Nodes=racked AllowGroups=speech'
  start_reserving_cluster
}
setup() {
  cd "$BATS_TEST_TMPDIR" || return
  echo '{teams: [], reservations: [], nodes: []}' | reservectl apply -f - --prune
  cat >site.yaml <<YAML
version: 1
teams:
  - {name: beta, groups: [speech], overflow: true}
reservations:
  - {team: beta, nodes: gpu3}
  - {team: vision, nodes: "gpu[1-2]", end: 2037-01-15T08:00:00Z, lend: false, reason: INC-2231}
nodes:
  - {nodes: "cpu[1-2]", weight: 10, features: [fast]}
YAML
}
teardown() { finish_test; }

holdings() { reservectl list --json | jq -r '[.reservations[] | "\(.team) \(.nodes)"] | join("; ")'; }
last_change() { reservectl history --last 1 --json | jq '.history[0].change'; }

@test "apply is one change that is in force at once, and a dry run only shows it" {
  run -0 reservectl apply -f site.yaml --dry-run
  has "$output" '+ team beta: groups speech; overflow'
  has "$output" '+ vision gpu[1-2] (8 h100) until 2037-01-15'
  has "$output" '~ cpu[1-2] weight 10, feature fast added'
  prints "" holdings

  before=$(last_change)
  same "$(reservectl apply -f site.yaml --json | jq .change)" $((before + 1))
  same "$(reach alice)" 'gpu[1-2]'
  same "$(reach carol)" 'cpu[1-2],gpu[3-4]'
  same "$(node_field cpu1 Weight)" 10
  has "$(node_field cpu1 AvailableFeatures)" fast
}

@test "import partitions reads the live cluster and slurm.conf alike, and changes nothing" {
  reservectl import partitions >live.yaml
  same "$(reservectl import partitions "$slurm_conf")" "$(<live.yaml)"
  prints "" holdings
  reservectl apply -f live.yaml
  same "$(holdings)" 'talk gpu[3-4]'
  same "$(reach carol -p talk)" 'gpu[3-4]'
  same "$(reach dave)" 'cpu[1-2],gpu[1-2]'
}

@test "import partitions reads what scontrol prints, and what it cannot make sense of prunes nothing" {
  pruning() { reservectl import partitions - | reservectl apply -f - --prune; }
  for options in -a -o -d -v '-a -o -d'; do
    # shellcheck disable=SC2086 # several options
    same "$(scontrol $options show partition 2>/dev/null | reservectl import partitions -)" "$(reservectl import partitions)"
  done
  scontrol show partition | pruning
  same "$(holdings)" 'talk gpu[3-4]'
  # Slurm does not show dave a partition that he may not use.
  for command in 'as dave scontrol show partition' 'scontrol show partition main' 'scontrol show partition nosuch' \
    'scontrol show node' 'scontrol show config' 'scontrol --json show partition' sinfo; do
    run -2 pruning < <($command 2>/dev/null)
  done
  scontrol create PartitionName=eyes Nodes=gpu1 AllowGroups=vision
  run pruning < <(scontrol show partition eyes)
  scontrol delete PartitionName=eyes
  has "$output" "the file lacks this cluster's partitions"
  same "$(holdings)" 'eyes gpu1; talk gpu[3-4]'
}

@test "import reservations gives an unlimited one no end" {
  scontrol create ReservationName=lab Nodes=gpu1 Users=dave StartTime=now Duration=UNLIMITED
  reservectl import reservations >native.yaml
  scontrol delete ReservationName=lab
  reservectl apply -f native.yaml
  prints null jq '.reservations[0].end' < <(reservectl list --json)
  run -2 reservectl apply -f <(reservectl import reservations) --prune
  same "$(holdings)" 'lab gpu1'
}

@test "import partitions reports overlapping owners" {
  scontrol create PartitionName=eyes 'Nodes=gpu[2-3]' AllowGroups=vision
  run -0 --separate-stderr reservectl import partitions
  scontrol delete PartitionName=eyes
  # shellcheck disable=SC2154 # set by run
  has "$stderr" 'partitions eyes and talk overlap on gpu3'
  reservectl apply -f - <<<"$output"
  same "$(holdings)" 'eyes gpu2; talk gpu4'
}

@test "import reservations takes Slurm's own, and leaves maintenance out" {
  scontrol create ReservationName=course Nodes=gpu1 Users=dave,bob StartTime=now Duration=2-0
  scontrol create ReservationName=repair Nodes=gpu2 Users=bob StartTime=now Duration=60 Flags=MAINT
  end=$(SLURM_TIME_FORMAT=%s scontrol show reservation course | grep -oP 'EndTime=\K\d+')
  reservectl import reservations >native.yaml
  scontrol delete ReservationName=course
  scontrol delete ReservationName=repair
  has "$(<native.yaml)" 'repair is left out: it is for maintenance'
  reservectl apply -f native.yaml
  same "$(holdings)" 'course gpu1'
  same "$(reservectl list --json | jq '.reservations[0].end | fromdate')" "$end"
  same "$(reach carol)" 'cpu[1-2],gpu[2-4]'
}
