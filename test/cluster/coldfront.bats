#!/usr/bin/env bats
# A condo cluster whose accounts come from a ColdFront dump, loaded into slurmdbd.
# bats file_tags=default_timings

# shellcheck source=reservation_helpers.bash
source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

old_dump=$BATS_TEST_DIRNAME/../fixtures/condo/coldfront.cfg dump=$lab/today.cfg

setup_file() {
  configure_cluster
  configure_accounting
  add_to_slurm_conf 'NodeName=cpn-p27-11-01,cpn-p25-[04-19] State=FUTURE'
  start_reserving_cluster
  sacctmgr -i add qos beta,basalt,scavenger
  sed "1s/[0-9-]*$/$(date +%F)/" "$old_dump" >"$dump"
  sacctmgr -i load "$dump"
  # Only now, since slurmctld will not start with a partition whose QOS is unknown.
  add_to_slurm_conf 'PartitionName=basalt Nodes=gpu[3-4] AllowQOS=basalt' \
    'PartitionName=beta Nodes=cpn-p27-11-01,cpn-p25-[04-19] MaxTime=720:00:00 DefMemPerCPU=2666 Priority=100 AllowQOS=beta QOS=beta'
  restart_controller
  eventually nodes_are_idle "$all_nodes"
}
setup() {
  cd "$BATS_TEST_TMPDIR" || return
  echo '{teams: [], reservations: []}' | reservectl apply -f - --prune
}
teardown() { finish_test; }

entries() { sed -n 's/^  - //p'; }

# cron DUMP: what docs/coldfront.md has a site run.
cron() { reservectl import coldfront "$1" | reservectl apply -f - --prune "${@:2}"; }

allocations='{name: basalt, accounts: [geo], overflow: true}
{name: beta, accounts: [geo, optics], overflow: true}
{team: basalt, nodes: "gpu[3-4]"}
{team: beta, nodes: "cpn-p25-[04-19],cpn-p27-11-01"}'

@test "ColdFront's dump, slurmdbd's own and the live partitions all give the same teams" {
  run -0 --separate-stderr reservectl import coldfront "$dump"
  same "$(entries <<<"$output")" "$allocations"
  # shellcheck disable=SC2154 # set by run
  has "$stderr" 'Nodes that each can reach:'
  lacks "$stderr" warning
  sacctmgr dump lab file=slurmdbd.cfg
  same "$(reservectl import coldfront slurmdbd.cfg | entries)" "$allocations"
  same "$(reservectl import partitions | entries)" "$allocations"
  same "$(reservectl import partitions "$slurm_conf" | entries)" "$allocations"
  exported() { reservectl export | entries; }
  prints "" exported
}

@test "import partitions follows QOS that were given and taken since slurmctld started" {
  live_beta() { reservectl import partitions | entries | grep 'name: beta'; }
  sacctmgr -i add account late QOS=+beta
  sacctmgr -i modify account geo set QOS-=beta
  eventually prints '{name: beta, accounts: [late, optics], overflow: true}' live_beta
  sacctmgr -i delete account late
  sacctmgr -i modify account geo set QOS+=beta
  eventually prints '{name: beta, accounts: [geo, optics], overflow: true}' live_beta
}

@test "owners keep their partition and the shared nodes, and others stay off theirs" {
  reservectl import partitions | reservectl apply -f -
  cron "$dump"
  same "$(reach carol -A geo -p basalt --qos basalt)" 'gpu[3-4]'
  same "$(reach carol -A geo)" "$all_nodes"
  same "$(reach bob -A optics-students)" 'cpu[1-2],gpu[1-2]'
  has "$(reservectl why --user bob)" beta
}

@test "cron adds new allocations and drops expired ones, and leaves teams made by hand" {
  reservectl reserve vision gpu1
  reservectl team set friends --accounts guests
  reservectl weight cpu1 7
  by_hand=$(reservectl export | entries)
  grep -v -e "'geo'" -e carol "$dump" >without-geo.cfg

  cron without-geo.cfg
  has "$(reservectl export)" '{name: beta, accounts: [optics], overflow: true, source: coldfront}'
  run -0 cron "$dump"
  has "$output" '+ basalt gpu[3-4] (8 a100)'
  same "$(cron "$dump" --json 2>mail | jq .changed)" false
  prints "" cat mail
  run -0 cron without-geo.cfg
  has "$output" '- team basalt'
  same "$(reach dave -A intro101)" 'cpu[1-2],gpu[2-4]'
  same "$(reservectl export | entries | grep -v coldfront)" "$by_hand"
}

@test "a dump that is empty, cut off or another cluster's drops nothing" {
  cron "$dump"
  before=$(reservectl export)
  : >empty.cfg
  head -n 5 "$dump" >cut.cfg
  sed "s/'lab'/'other'/" "$dump" >other.cfg
  for file in empty.cfg cut.cfg other.cfg missing.cfg; do
    run -2 cron "$file"
    has "$output" "$file"
  done
  same "$(reservectl export)" "$before"
}

@test "an old dump, or one that is cut between two lines, drops nothing" {
  cron "$dump"
  before=$(reservectl export)
  grep -v -e "'geo'" -e carol "$old_dump" >old.cfg
  run -0 cron old.cfg
  has "$output" 'the dump is of 2026-11-02, so it takes nobody out'
  sacctmgr dump lab file=whole.cfg
  sed "/^Account - 'optics'/,\$d" whole.cfg >cut.cfg
  run -0 cron cut.cfg
  has "$output" 'team beta keeps optics'
  same "$(reservectl export)" "$before"
  # Whoever cannot read the database gets the same members.
  has "$(as dave reservectl import coldfront - <cut.cfg)" '{name: beta, accounts: [geo, optics]'
}

@test "the manual's recipe follows a dump, and stops if slurm_dump writes none" {
  recipe=$(awk '/^```/ {if (inside) exit; inside = 1; next} inside' "$BATS_TEST_DIRNAME/../../docs/coldfront.md")
  mkdir -p /var/lib/coldfront
  coldfront() { [[ -z $writes ]] || cp "$writes" /var/lib/coldfront/hpc.cfg; }
  writes=$dump eval "$recipe"
  before=$(reservectl export)
  has "$before" 'name: basalt'
  sed -i "/'geo'/d; /carol/d" /var/lib/coldfront/hpc.cfg
  writes='' run ! eval "$recipe"
  same "$(reservectl export)" "$before"
}

@test "an account that is not loaded yet is named, with the remedy" {
  printf '%s\n' "Parent - 'root'" "Account - 'new':QOS+=beta" "Parent - 'new'" | cat "$dump" - >new.cfg
  run -2 cron new.cfg
  has "$output" 'Slurm has no account new yet; before apply, run: sacctmgr load'
}
