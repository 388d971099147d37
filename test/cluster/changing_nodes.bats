#!/usr/bin/env bats
# Nodes that come and go.
# bats file_tags=both_modes, default_timings

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf MaxNodeCount=16 TreeWidth=65533
  start_reserving_cluster
}
setup() { clean_slate; }
teardown() { finish_test; }

# Newer releases refuse to start if a saved node has left slurm.conf while its slurmd still runs.
remove_node() {
  kill "$(<"$lab/slurmd-$1.pid")"
  sed -i "/^NodeName=$1 /d" "$slurm_conf"
  restart_controller
  eventually nodes_are_idle 'gpu[1-4]'
}

add_node() {
  add_to_slurm_conf "$(node_line "$2" "$1")"
  restart_controller
  start_node "$1"
  eventually nodes_are_idle "$all_nodes"
}

@test "a team's queued job does not start on a node that is added" {
  gate_may_speak=yes
  reservectl reserve vision gpu1
  blocker=$(occupy alice --exclusive)
  job=$(submit bob)
  add_to_slurm_conf "$(node_line 17007 extra)"
  restart_controller
  start_node extra
  same "$(ran_on "$(submit dave -w extra)")" extra
  eventually waits "$job"
  scancel "$blocker"
  same "$(ran_on "$job")" gpu1
}

@test "a reservation on a removed node blocks nobody" {
  reservectl reserve vision extra
  reservectl reserve speech gpu4
  remove_node extra
  reservectl sync
  eventually nodes_are_idle "$all_nodes"
  same "$(reach dave)" 'cpu[1-2],gpu[1-3]'
  same "$(reach alice)" 'cpu[1-2],gpu[1-3]'
  finds missing-node
  reservectl release vision extra
}

@test "after retire, a node can be removed and jobs stay editable and confined" {
  reservectl reserve vision gpu4
  job=$(submit alice -H -t 30)
  run -2 reservectl retire cpu2
  has "$output" 'Drain first'
  scontrol update NodeName=cpu2 State=DRAIN Reason=retiring
  reservectl retire cpu2
  remove_node cpu2
  as alice scontrol update JobId="$job" TimeLimit=10
  scontrol release "$job"
  same "$(ran_on "$job")" gpu4
  add_node cpu2 17002
}

@test "a retired node that is put back in service is named again" {
  gate_may_speak=yes
  reservectl reserve vision gpu4
  scontrol update NodeName=cpu1 State=DRAIN Reason=retiring
  reservectl retire cpu1
  job=$(submit alice -H)
  scontrol update NodeName=cpu1 State=RESUME
  eventually nodes_are_idle cpu1
  scontrol release "$job"
  same "$(ran_on "$job")" gpu4
}

@test "without retire, an edit cannot drop the list of a job that names a removed node" {
  reservectl reserve vision gpu4
  job=$(submit alice -H -t 30)
  remove_node cpu2
  as alice scontrol update JobId="$job" TimeLimit=10 || true
  run reservectl sync
  if steers_by node_list && (($(slurm_release) >= 2302)); then
    same "$status" 5
    eval "$(grep -o 'scontrol create.*' <<<"$output")"
  fi
  reservectl sync
  scontrol release "$job"
  same "$(ran_on "$job")" gpu4
}

@test "a dynamic node is named from the next submit, and can be reserved" {
  reservectl reserve vision gpu4
  scontrol create "NodeName=dynamic1 State=FUTURE CPUs=2"
  reservectl reserve speech dynamic1
  same "$(reach alice)" gpu4
  same "$(reach dave)" 'cpu1,gpu[1-3]'
  reservectl release speech --all
  eventually prints "" squeue -h
  scontrol delete NodeName=dynamic1
  same "$(reach alice)" gpu4
}

@test "a held dynamic node can be deleted once it is retired, and is its team's when it is back" {
  scontrol create "NodeName=dynamic2 State=FUTURE CPUs=2"
  reservectl reserve vision gpu4,dynamic2
  job=$(submit alice -H)
  if steers_by reservation; then
    has "$(reservectl check -nP)" "If it is to go: reservectl retire 'dynamic2'"
  fi
  reservectl retire dynamic2
  scontrol delete NodeName=dynamic2
  reservectl sync
  has "$(reservectl check -nP)" 'advice|missing-node|vision holds dynamic2, which is retired'
  scontrol release "$job"
  same "$(ran_on "$job")" gpu4

  scontrol create "NodeName=dynamic2 State=FUTURE CPUs=2"
  scontrol update NodeName=dynamic2 State=RESUME
  reservectl sync
  run ! submit dave -w dynamic2
  has "$output" vision
}
