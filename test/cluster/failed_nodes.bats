#!/usr/bin/env bats
# Nodes that fail: what shows, stand-ins, and replace.
# bats file_tags=both_modes, default_timings, any_release:reservation

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf RebootProgram=/bin/true ReturnToService=1
  start_reserving_cluster
}
setup() { clean_slate 'replace_after: "0:02"' 'stand_in_percent: 100'; }
teardown() {
  finish_test
  scontrol update NodeName=gpu3 State=RESUME 2>/dev/null || true
  eventually nodes_are_idle gpu3
}

fail_node() { scontrol update NodeName="$1" State="${2:-DRAIN}" Reason='bad fan'; }

@test "list and check show a team whose only node is down" {
  reservectl reserve vision gpu3
  fail_node gpu3 DOWN
  has "$(reservectl list)" 'gpu3 is down (bad fan)'
  has "$(as alice reservectl list 2>&1)" 'gpu3 is down (bad fan)'
  has "$(finds node-down)" "of vision's nodes, gpu3 is down (bad fan), so it has none in service"
  start_watcher
  eventually has_event node_down vision gpu3
  prints gpu3 jq -r '.reservations[0].out_of_service[]' < <(reservectl list --json)
}

@test "a stand-in with the same GPUs takes the team's job, and goes back when the node returns" {
  start_watcher
  reservectl reserve vision gpu3 --replace-down
  fail_node gpu3
  job=$(then_run='exec sleep 600' submit alice)
  same "$(ran_on "$job")" gpu4 # not the first free node
  has "$(reservectl list)" 'stands in for gpu3'
  prints 'cpu[1-2],gpu[1-2]' reach dave
  finds_no node-down

  scontrol update NodeName=gpu3 State=RESUME
  eventually has_event ended vision gpu4
  has_event stand_in vision gpu4
  has_event node_back vision gpu3
  job_is "$job" RUNNING
  prints gpu3 reach alice
}

@test "a reboot and planned maintenance get no stand-in" {
  start_watcher
  reservectl reserve vision 'cpu1,gpu[1,3]' --replace-down
  occupy alice -w cpu1
  scontrol reboot asap cpu1
  scontrol create reservation ReservationName=patch Nodes=gpu1 StartTime=now Duration=60 Users=root Flags=MAINT,IGNORE_JOBS
  eventually sh -c 'scontrol show node gpu1 | grep MAINT'
  fail_node gpu1
  fail_node gpu3 # later than both, so their stand-ins would be there by now
  eventually has_event stand_in vision gpu4
  same "$(reservectl team list -nP | cut -d'|' -f2)" 'cpu1,gpu[1,3-4]'
  scontrol cancel_reboot cpu1
  scontrol update NodeName=gpu1 State=RESUME
  scontrol delete ReservationName=patch
  scontrol update NodeName=cpu1 State=RESUME 2>/dev/null || true
}

@test "replace swaps a node for good, and a queued job follows" {
  reservectl reserve vision gpu3 --time 9-0 --no-lend --reason INC-7
  terms=$(reservectl list -nP | cut -d'|' -f4-8)
  fail_node gpu3
  job=$(submit alice)
  reservectl replace gpu3
  same "$(ran_on "$job")" gpu4
  same "$(reservectl list -nP | cut -d'|' -f2,4-8)" "gpu4|$terms"
  has "$(reservectl replace gpu4 --with cpu1 2>&1)" 'cpu1 has no GPU, not 4 a100'
}

@test "replace serves a node that was renamed" {
  cp "$slurm_conf" "$lab/slurm.conf.before"
  echo 'NodeName=old NodeAddr=127.0.0.1 Port=17099' >>"$slurm_conf"
  restart_controller
  reservectl reserve vision old
  reservectl weight old 7
  cp "$lab/slurm.conf.before" "$slurm_conf"
  restart_controller
  has "$(finds missing-node)" 'reservectl replace old --with'
  run -2 reservectl replace old
  reservectl replace old --with gpu2
  same "$(ran_on "$(submit alice)")" gpu2
  prints 7 node_field gpu2 Weight
}
