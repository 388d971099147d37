#!/usr/bin/env bats
# Weights and features, on five CPU nodes and a GPU node that Slurm would fill first.
# bats file_tags=slow

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  sed -i '/^NodeName=[cg]pu/d' "$slurm_conf"
  add_to_slurm_conf "$(node_line 17010 accel-1-0 Gres=gpu:h100:4 Feature=ib,hot)"
  for node in 0 1 2 3 4; do
    add_to_slurm_conf "$(node_line 1700$node compute-0-$node CPUs=$((node == 3 ? 24 : 8)) Weight=5)"
  done
  add_to_slurm_conf 'NodeName=spare[1-3] NodeAddr=192.0.2.[11-13] Port=[17021-17023] State=DOWN Reason="on order"'
  echo "NodeName=accel-1-0 Name=gpu Type=h100 File=$lab/dev/nvidia[0-3]" >/etc/slurm/gres.conf
  start_reserving_cluster
}
setup() {
  clean_slate
  reservectl weight 'accel-1-0,compute-0-[0-4]' --clear
}
teardown() { finish_test; }

# fill_order COUNT USER [OPTION...]: where whole-node jobs land, one after another.
fill_order() {
  for _ in $(seq "$1"); do
    ran_on "$(occupy "$2" --exclusive "${@:3}")"
  done | xargs
  cancel_all_jobs
}

@test "jobs fill the nodes by weight, before and after a restart" {
  weights=(20487899 20487898 20487896 20487900 20503897)
  same "$(fill_order 1 alice -x accel-1-0)" compute-0-0
  for node in 0 1 2 3 4; do run -0 reservectl weight compute-0-$node "${weights[node]}"; done
  has "$output" 'compute-0-4: Slurm had weight 5, and now has 20503897'
  expected='compute-0-2 compute-0-1 compute-0-0 compute-0-3 compute-0-4'
  same "$(fill_order 5 alice -x accel-1-0)" "$expected"
  same "$(reservectl nodes 'compute-0-[0-4]' --sort weight -nP | cut -d'|' -f1 | xargs)" "$expected"

  restart_controller
  same "$(node_field compute-0-2 Weight)" 5
  finds drift
  start_watcher
  eventually prints 20503897 node_field compute-0-4 Weight
  eventually nodes_are_idle 'compute-0-[0-4]'
  same "$(fill_order 5 alice -x accel-1-0)" "$expected"
}

@test "cpu_first fills CPU nodes and then spills, and a GPU job starts at once" {
  same "$(fill_order 1 dave)" accel-1-0
  policy 'weights: cpu_first'
  reservectl sync
  [[ $(fill_order 6 dave) =~ ^(compute-0-[0124]\ ){4}compute-0-3\ accel-1-0$ ]]
  reservectl reserve vision accel-1-0,compute-0-4
  occupy alice --exclusive
  same "$(ran_on "$(submit bob --gres=gpu:1)")" accel-1-0
}

@test "a weight set by hand wins, and --clear returns to the automatic or slurm.conf one" {
  weight() { reservectl nodes compute-0-1 --json | jq -r '.nodes[] | "\(.weight) \(.weight_source)"'; }
  policy 'weights: cpu_first'
  reservectl weight compute-0-1 4294967280
  same "$(weight)" '4294967280 manual'
  reservectl weight compute-0-1 --clear
  same "$(weight)" '100 automatic'
  policy
  reservectl sync
  same "$(weight)" '5 slurm.conf'
}

@test "automatic features come and go, and the site's own and active ones are kept" {
  scontrol update NodeName=accel-1-0 ActiveFeatures=ib,unreserved
  policy 'auto_features: true' "rack_pattern: '^[a-z]+-([0-9]+)-'"
  reservectl reserve vision accel-1-0
  same "$(node_field compute-0-3 AvailableFeatures)" rack-0,24CPUs,unreserved
  same "$(node_field accel-1-0 AvailableFeatures)" ib,hot,rack-1,8CPUs,h100,team-vision
  same "$(node_field accel-1-0 ActiveFeatures)" ib,rack-1,8CPUs,h100,team-vision
  same "$(ran_on "$(submit dave -C 24CPUs)")" compute-0-3
  policy
  reservectl sync
  same "$(node_field accel-1-0 AvailableFeatures)" ib,hot,team-vision
  run -2 reservectl feature remove accel-1-0 ib
  run -2 reservectl feature add accel-1-0 team-speech
}

@test "a feature returns after a reconfigure, and the job that Slurm held for it runs" {
  reservectl feature add compute-0-4 fast
  blocker=$(occupy dave -C fast --exclusive)
  job=$(submit alice -C fast)
  scontrol reconfigure
  eventually prints BadConstraints job_field "$job" Reason
  scancel "$blocker"
  start_watcher
  same "$(ran_on "$job")" compute-0-4
  reservectl feature remove compute-0-4 fast
  same "$(node_field compute-0-4 AvailableFeatures)" unreserved
}

@test "updates are grouped by host list, and a sync with nothing to do sends none" {
  reservectl weight 'compute-0-[0-4]' 7
  has "$(<"$controller_log")" 'nodes compute-0-[0-4] weight set to: 7'
  before=$(wc -l <"$controller_log")
  same "$(reservectl sync)" 'Slurm is in step. Nothing to do.'
  lacks "$(tail -n +$((before + 1)) "$controller_log")" update_node
}

@test "slurmctld starts from the exported NodeName lines, with nothing left to sync" {
  policy 'auto_features: true'
  reservectl weight compute-0-2,spare2 77
  reservectl reserve vision compute-0-1
  reservectl export --format slurm.conf >/etc/slurm/nodes.conf
  sed -i '/^NodeName=/d; s|^PartitionName=main|Include /etc/slurm/nodes.conf\n&|' "$slurm_conf"
  restart_controller
  same "$(node_field compute-0-2 Weight) $(node_field compute-0-1 AvailableFeatures)" '77 8CPUs,team-vision'
  has "$(scontrol show node spare2)" 'NodeAddr=192.0.2.12 NodeHostName=spare2 Port=17022'
  same "$(reservectl sync)" 'Slurm is in step. Nothing to do.'
  same "$(ran_on "$(submit alice)")" compute-0-1
}
