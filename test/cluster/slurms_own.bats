#!/usr/bin/env bats
# What the site's own reservations and partitions leave of a team's nodes.
# bats file_tags=default_timings, slow

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  sed -i '/^PartitionName=main/d' "$slurm_conf"
  add_to_slurm_conf 'PartitionName=cpu Nodes=cpu[1-2] Default=YES' 'PartitionName=gpu Nodes=gpu[1-4]'
  start_reserving_cluster
}
setup() {
  clean_slate
  scontrol -o show reservation | sed -n '/^ReservationName=reservectl/d; s/^\(ReservationName=[^ ]*\).*/\1/p' |
    xargs -rn1 scontrol delete
}
teardown() { finish_test; }

# site_reserves NAME SETTING...: for dave, for a day from now, unless the settings differ.
site_reserves() {
  scontrol create reservation ReservationName="$1" Users=dave StartTime=now Duration=1-0 "${@:2}"
}

# seen_by USER HOSTLIST: the free GPUs, state and Slurm reservation of each node.
seen_by() { as "$1" reservectl nodes "$2" -nP 2>/dev/null | cut -d'|' -f4,5,8 | sed 's/ until .*//'; }

@test "nodes, the picker, the impact and check know of a reservation of the site's" {
  site_reserves class Nodes=gpu1
  same "$(seen_by alice 'gpu[1-2]')" '0/4|slurm_reserved|class
4/4|idle|'
  same "$(as alice reservectl nodes gpu1 --json | jq -c '.nodes[] | [.gpus_free, (.slurm_reservations[] | .name, .active)]')" \
    '[0,"class",true]'
  never_prints gpu1 as alice reservectl nodes --free

  reservectl reserve vision --count 1 --gpu-type h100
  same "$(reach alice -p gpu)" gpu2
  run -2 reservectl reserve speech --count 2 --gpu-type h100
  has "$output" "in Slurm's own reservations: gpu1"

  run -0 reservectl reserve speech gpu1
  has "$output" "gpu1 is in Slurm's reservation class until"
  has "$(reservectl check -nP)" "advice|slurm-reservation|gpu1 is in Slurm's reservation class"
}

@test "why names planned maintenance, and a time limit that ends before it" {
  reservectl reserve vision gpu1
  site_reserves patch Nodes=ALL Flags=MAINT StartTime=now+2hours
  job=$(submit alice -p gpu -t 1-0)
  eventually waits "$job"
  run -0 as alice reservectl why "$job"
  has "$output" "gpu1 is in Slurm's maintenance reservation patch from"
  as alice scontrol update JobId="$job" TimeLimit="$(grep -oP 'time limit of \K\S+' <<<"$output")"
  same "$(ran_on "$job")" gpu1
}

@test "a write that takes the default partition from a team warns, and its fix works" {
  run -0 reservectl reserve vision gpu1
  has "$output" 'vision will have no node in partition cpu (the default)'
  fix=$(grep -oP 'set \Koverflow_partitions: \[.*\]' <<<"$output")
  run ! submit alice

  policy "$fix"
  run -0 reservectl reserve speech gpu2
  lacks "$output" 'will have no node'
  same "$(reach alice)" 'cpu[1-2]'
  run -0 as alice reservectl why "$(submit alice -H)"
  has "$output" 'or on unreserved nodes through partition cpu.
  In partition cpu it may use cpu[1-2].'

  policy 'overflow_partitions: [cpus]'
  has "$(finds partitions)" 'Change it to cpu'
}

@test "why keeps to the job's partition, and suggests the user's other team" {
  reservectl reserve vision cpu1,gpu1
  reservectl reserve speech cpu2
  occupy alice --exclusive
  job=$(submit erin -A vision)
  eventually waits "$job"
  has "$(as erin reservectl why "$job")" 'In partition cpu it may use cpu1.
  It waits for room: cpu1 is full.'
  has "$(as erin reservectl why "$job")" 'Submitted with -A speech, it could use cpu2'
  same "$(ran_on "$(submit erin -A speech)")" cpu2
}

@test "reserved cores leave a node free, and a reservation that PrivateData hides does not" {
  reservectl reserve vision gpu1
  job=$(submit alice -p gpu -H)
  site_reserves secret Nodes='gpu[1-2]'
  site_reserves cores Nodes=gpu3 CoreCnt=2
  add_to_slurm_conf PrivateData=reservations
  scontrol reconfigure
  eventually reservectl sync
  eventually prints '0/4|slurm_reserved|?' seen_by alice gpu2
  same "$(seen_by dave gpu2)" '0/4|slurm_reserved|secret'
  # 22.05 tells which cores only once it has saved its state.
  eventually prints '4/4|idle|cores (in part)' seen_by dave gpu3
  scontrol release "$job"
  eventually waits "$job"
  run -0 as alice reservectl why "$job"
  has "$output" 'that PrivateData hides'
  lacks "$output" secret
}
