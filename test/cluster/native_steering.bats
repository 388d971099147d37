#!/usr/bin/env bats
# What is particular to steering: reservation. Files with the tag both_modes run in this mode too.
# bats file_tags=default_timings

export RESERVE_STEERING=reservation
source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  start_reserving_cluster
}
setup() {
  clean_slate
  reservectl reserve vision 'gpu[3-4]'
}
teardown() { finish_test; }

reservations() { scontrol -o show reservation | sed -nE 's/^ReservationName=(\S+).*/\1/p' | LC_ALL=C sort | xargs; }
reservation_field() { scontrol show reservation "$1" | grep -oP "\\b$2=\\K\\S+"; }

@test "jobs carry no list, and the queue follows a resize with no update" {
  member=$(submit alice -H -N1-6)
  outsider=$(submit dave -H -N1-6)
  same "$(steering_of "$member")|$(steering_of "$outsider")" 'reservectl-vision|'
  updates=$(grep -c _slurm_rpc_update_job "$controller_log" || true)
  reservectl reserve vision cpu1
  reservectl release vision gpu3
  same "$(grep -c _slurm_rpc_update_job "$controller_log" || true)" "$updates"
  scontrol release "$member,$outsider"
  same "$(ran_on "$member") $(ran_on "$outsider")" 'cpu1,gpu4 cpu2,gpu[1-3]'
}

@test "naming one of our reservations gains nothing" {
  same "$(reach dave --reservation reservectl-vision)" 'cpu[1-2],gpu[1-2]'
  same "$(reach alice --reservation reservectl_all)" 'gpu[3-4]'
}

@test "release and expiry kill and strand nothing" {
  start_watcher
  reservectl reserve speech cpu1 --time 0:08
  expiring=$(occupy carol)
  released=$(occupy alice --exclusive -N2)
  queued=$(submit bob)
  reservectl release vision --all
  eventually prints "" reservations
  ran_on "$queued"
  job_is "$expiring" RUNNING
  job_is "$released" RUNNING
}

@test "maintenance is respected, and the site's reservations keep working and are not touched" {
  scontrol create reservation Reservation=down Users=root Nodes=gpu3 StartTime=now+10minutes Duration=60 Flags=MAINT,IGNORE_JOBS
  same "$(reach alice -t 30)" gpu4
  reservectl reserve vision gpu2
  scontrol create reservation Reservation=class Users=bob Nodes=cpu1 StartTime=now Duration=60 Flags=IGNORE_JOBS
  before=$(scontrol show reservation class && scontrol show reservation down)
  reservectl reserve vision cpu1
  same "$(reach alice -t 30)" 'gpu[2,4]'
  same "$(reach bob -t 5 --reservation class)" cpu1
  same "$(reach root -t 5)" 'cpu2,gpu[1-4]'
  reservectl release vision --all
  same "$(scontrol show reservation class && scontrol show reservation down)" "$before"
  eventually scontrol delete Reservation=class
  scontrol delete Reservation=down
}

@test "the site's magnetic reservation attracts a team's job, and the team keeps its other nodes" {
  queued=$(submit alice -H -t 5 -w gpu4)
  scontrol create reservation Reservation=magnet Users=alice Nodes=gpu4 StartTime=now Duration=60 Flags=MAGNETIC,OVERLAP,IGNORE_JOBS
  reservectl sync
  scontrol release "$queued"
  same "$(ran_on "$queued") $(job_field "$queued" Reservation)" 'gpu4 magnet'
  same "$(reach bob -t 5) $(reach dave -t 5)" 'gpu3 cpu[1-2],gpu[1-2]'
  eventually scontrol delete Reservation=magnet
  reservectl sync
  same "$(reservations)" 'reservectl-vision reservectl_all reservectl_pool'
}

@test "one of ours that is edited or deleted by hand is repaired" {
  scontrol delete Reservation=reservectl-vision
  same "$(reach alice)" 'gpu[3-4]'
  finds drift
  start_watcher
  eventually prints 'gpu[3-4]' reservation_field reservectl-vision Nodes
  job=$(submit alice -H -N1-6)
  scontrol update Reservation=reservectl-vision Nodes=cpu1
  eventually prints 'gpu[3-4]' reservation_field reservectl-vision Nodes
  flags=$(reservation_field reservectl-vision Flags)
  scontrol update Reservation=reservectl-vision Flags+=FLEX
  eventually prints "$flags" reservation_field reservectl-vision Flags
  eventually prints reservectl-vision steering_of "$job"
  scontrol release "$job"
  same "$(ran_on "$job")" 'gpu[3-4]'
}

@test "a site can switch either way with jobs queued and running" {
  running=$(occupy alice)
  member=$(submit bob -H -N1-6 -x gpu4)
  outsider=$(submit dave -H -N1-6)
  RESERVE_STEERING=node_list policy
  reservectl sync
  same "$(reservations)|$(steering_of "$outsider")" '|,,gpu[3-4]'
  policy
  reservectl sync
  same "$(reservations)|$(steering_of "$outsider")" 'reservectl-vision reservectl_all reservectl_pool|'
  same "$(reservectl sync)" 'Slurm is in step. Nothing to do.'
  scontrol release "$member,$outsider"
  same "$(ran_on "$member") $(ran_on "$outsider")" 'gpu3 cpu[1-2],gpu[1-2]'
  job_is "$running" RUNNING
}
