#!/usr/bin/env bats
# The rules at submit time, on a cluster without accounting.
# bats file_tags=both_modes, default_timings, any_release:reservation

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf 'PartitionName=debug Nodes=ALL' 'PartitionName=gpus Nodes=gpu[1-4]'
  start_reserving_cluster
}
setup() { clean_slate; }
teardown() { finish_test; }

@test "a team runs only on its nodes and nobody else does, from the very next submit" {
  same "$(reach alice)" "$all_nodes"
  reservectl reserve vision 'gpu[1-2]'
  same "$(reach alice)" 'gpu[1-2]'
  same "$(reach dave)" 'cpu[1-2],gpu[3-4]'
  reservectl release vision gpu1
  same "$(reach bob)" gpu2
  reservectl release vision --all
  same "$(reach dave)" "$all_nodes"
}

@test "sbatch, srun, salloc, arrays and several partitions are all confined, and print nothing extra" {
  reservectl reserve vision gpu4
  run --separate-stderr submit alice
  same "${stderr?}" ""
  same "$(ran_on "$output")" gpu4
  same "$(as alice srun printenv SLURMD_NODENAME 2>&1)" gpu4
  same "$(as alice salloc -Q printenv SLURM_JOB_NODELIST)" gpu4
  same "$(ran_on "$(submit alice -p main,debug)")" gpu4
  as alice sbatch -W -a 1-4 -o "$lab/home/array.%a" --wrap 'printenv SLURMD_NODENAME'
  same "$(sort -u "$lab"/home/array.?)" gpu4
}

@test "each part of a heterogeneous job is confined" {
  reservectl reserve vision 'gpu[3-4]'
  run as alice srun -Q --exclusive printenv SLURMD_NODENAME : --exclusive printenv SLURMD_NODENAME
  same "$(sort <<<"$output" | xargs)" 'gpu3 gpu4'
}

@test "a team waits for its own nodes while others stand idle" {
  reservectl reserve vision gpu1
  first=$(occupy alice --exclusive)
  second=$(submit bob)
  eventually waits "$second"
  scancel "$first"
  same "$(ran_on "$second")" gpu1
}

@test "a user in two teams gets both, and -A picks one of her own only" {
  reservectl reserve vision gpu1
  reservectl reserve speech gpu3
  same "$(reach erin)" 'gpu[1,3]'
  same "$(reach erin -A Speech)" gpu3
  same "$(reach dave -A vision)" 'cpu[1-2],gpu[2,4]'
  same "$(reach alice -A speech)" gpu1
}

@test "the user's own choices only narrow" {
  reservectl reserve vision 'gpu[2-4]'
  same "$(reach alice -x gpu3)" 'gpu[2,4]'
  same "$(reach alice -C rack-2)" 'gpu[3-4]'
  same "$(reach dave -p gpus)" gpu1
  same "$(ran_on "$(submit alice -w gpu4)")" gpu4
}

@test "a refused or impossible job is told who holds the node and what it may use" {
  reservectl reserve vision 'gpu[1-2]'
  run ! submit dave -w gpu1
  has "$output" 'reserve: gpu1 is reserved for vision; user dave may use cpu[1-2],gpu[3-4]'
  run ! submit alice -w cpu1
  has "$output" 'cpu1 is outside the nodes of vision, to which its jobs are kept; team vision may use gpu[1-2]'
  run ! submit dave -x nosuch
  has "$output" 'unknown node nosuch'
  if steers_by reservation; then
    has "$(reservectl why "$(submit dave --gres=gpu:h100:1)")" 'it needs h100, and gpu[1-2] are reserved for vision'
  else
    run ! submit dave --gres=gpu:h100:1
    has "$output" 'the job needs h100: gpu[1-2] are reserved for vision'
  fi
}

@test "deny refuses teams that hold nothing, with no restart" {
  reservectl reserve vision gpu1
  policy 'default_policy: deny'
  run ! submit dave
  has "$output" 'user dave holds no nodes'
  run ! as dave srun true
  same "$(reach alice)" gpu1
  run reservectl release vision --all --dry-run
  has "$output" 'vision will hold no nodes, and default_policy is deny'
}

@test "always_shared nodes are open to every admitted job, and cannot be reserved" {
  policy 'always_shared: cpu2'
  reservectl reserve vision gpu1
  same "$(reach alice)" cpu2,gpu1
  run -2 reservectl reserve speech cpu2
  policy 'always_shared: cpu2' 'default_policy: deny'
  run ! submit dave -w cpu2
}

@test "overflow adds the unreserved nodes, and listed members replace the group" {
  reservectl reserve speech gpu4
  reservectl team set beta --users dave --groups vision --overflow yes
  reservectl reserve beta gpu1
  same "$(reach dave)" 'cpu[1-2],gpu[1-3]'
  reservectl team set beta --overflow no
  same "$(reach bob)" gpu1
  reservectl team set beta --groups=
  same "$(reach bob)" 'cpu[1-2],gpu[2-3]'
}

@test "a user who joins or leaves a group is steered by it" {
  reservectl reserve vision gpu1
  is_open_to_dave() { as dave sbatch --test-only -w "$1" --wrap true; }
  same "$(reach alice)" gpu1
  is_open_to_dave cpu1
  sed -i 's/^vision:.*/&,dave/' /etc/group
  eventually is_open_to_dave gpu1
  sed -i '/^vision:/s/,dave$//' /etc/group
  eventually is_open_to_dave cpu1
}

@test "submitting as root for another user is judged as that user" {
  reservectl reserve vision gpu2
  same "$(ran_on "$(submit root --uid alice)")" gpu2
}

@test "an exempt user runs anywhere" {
  reservectl reserve vision cpu1
  same "$(ran_on "$(submit root -w cpu1)")" cpu1
  policy 'exempt: {users: [dave]}' 'default_policy: deny'
  reservectl sync
  same "$(ran_on "$(submit dave -w cpu1)")" cpu1
  run ! submit root
}

@test "an exempt partition or reservation is left alone, unless the job could run outside it" {
  policy 'exempt: {partitions: [debug], reservations: [class]}'
  reservectl reserve vision cpu1
  same "$(ran_on "$(submit dave -p debug -w cpu1)")" cpu1
  run ! submit dave -p debug,main -w cpu1
  scontrol create reservation Reservation=class Users=dave Nodes=cpu1 StartTime=now Duration=5 Flags=OVERLAP,IGNORE_JOBS
  same "$(ran_on "$(submit dave --reservation class)")" cpu1
  eventually scontrol delete Reservation=class
}

@test "audit logs what it would do, and changes nothing" {
  gate_may_speak=yes
  policy 'mode: audit' 'default_policy: deny'
  reservectl reserve vision gpu1
  same "$(reach alice)" "$all_nodes"
  same "$(reach dave)" "$all_nodes"
  has "$(<"$controller_log")" 'audit: would keep a job of alice to gpu1'
  has "$(<"$controller_log")" 'audit: would reject a job of dave'
  eventually grep 'audit: would refuse job .* of dave: ' "$gate_log"
  same "$(node_field gpu1 AvailableFeatures)" rack-1,unreserved
}

@test "the plugin exports Slurm's seven symbols and two for the PrEp plugin, and does not link libslurm" {
  plugin=$RESERVE_SANDBOX/lib/job_submit_reserve.so
  same "$(nm -D --defined-only "$plugin" | awk '{print $3}' | LC_ALL=C sort | xargs)" \
    'fini init job_modify job_submit plugin_name plugin_type plugin_version reserve_check_start reserve_note_end'
  never_prints libslurm readelf -d "$plugin"
}
