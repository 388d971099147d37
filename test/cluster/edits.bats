#!/usr/bin/env bats
# No scontrol update gets a job out, and harmless ones keep working.
# bats file_tags=both_modes, default_timings

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  add_to_slurm_conf 'PartitionName=debug Nodes=ALL' 'PartitionName=locked Nodes=ALL ReqResv=YES'
  start_reserving_cluster
}
setup() {
  clean_slate 'exempt: {partitions: [debug], reservations: [class]}'
  reservectl reserve vision 'gpu[3-4]'
}
teardown() { finish_test; }

@test "a user can change her own excluded nodes, and nothing more" {
  job=$(submit alice -H -N1-6 -x gpu3)
  as alice scontrol update JobId="$job" ExcNodeList=
  as alice scontrol update JobId="$job" ExcNodeList=gpu4
  reservectl reserve vision gpu2
  scontrol release "$job"
  same "$(ran_on "$job")" 'gpu[2-3]'
}

@test "no edit gets an outsider onto the team's nodes, whether it succeeds or half fails" {
  jobs=() released=()
  while read -ra edit; do
    jobs+=("$(submit dave -H -N1-6)")
    as dave scontrol update JobId="${jobs[-1]}" "${edit[@]}" || true
  done <<'EDITS'
ExcNodeList=
ExcNodeList=,,
ExcNodeList=nosuch
ExcNodeList=rack-0{1}
ExcNodeList=reservectl-steer-again
ExcNodeList= ReqNodeList=nosuch
ReqNodeList=gpu3
ExcNodeList= ReqNodeList=gpu3
Account=vision
QOS=normal
Partition=debug,main
Partition=nosuch ExcNodeList=
Partition=debug ExcNodeList= MinMemoryNode=99999999
Reservation=class ExcNodeList=
Reservation=reserve-vision
Reservation=
EDITS
  for job in "${jobs[@]}"; do
    [[ $(job_field "$job" Partition) != debug ]] || continue # an exempt job now
    scontrol release "$job"
    released+=("$job")
  done
  for job in "${released[@]}"; do
    if [[ $(job_field "$job" ReqNodes) == gpu3 ]]; then
      eventually waits "$job"
    else
      nodes=$(ran_on "$job")
      lacks "$(scontrol show hostnames "$nodes" | tr 4 3)" gpu3
    fi
  done
}

@test "a queued job cannot be made to require a forbidden node" {
  job=$(submit alice -H)
  run ! as alice scontrol update JobId="$job" ReqNodeList=cpu1
  as alice scontrol update JobId="$job" ReqNodeList=gpu4
  same "$(job_field "$job" ReqNodes)" gpu4
}

@test "only one of the site's reservations gets a job into a partition that requires one" {
  run ! submit alice -p locked
  run ! submit alice -p locked --reservation reservectl-vision
  job=$(submit alice -H)
  run ! as alice scontrol update JobId="$job" Partition=locked
  run ! as alice scontrol update JobId="$job" Partition=locked Reservation=reservectl_all
  scontrol create reservation Reservation=key Users=alice Nodes=gpu4 StartTime=now+1hour Duration=5 Flags=OVERLAP
  as alice scontrol update JobId="$job" Partition=locked Reservation=key
  run ! as alice scontrol update JobId="$job" Reservation=
  reservectl sync
  same "$(job_field "$job" Reservation)" key
  scancel "$job"
  eventually scontrol delete Reservation=key
}

@test "a job that leaves an exempt partition is confined" {
  job=$(submit alice -H -p debug)
  as alice scontrol update JobId="$job" Partition=main
  scontrol release "$job"
  same "$(ran_on "$job")" gpu3
}

@test "each task of an array keeps its own list through an update of the whole array" {
  array=$(as alice sbatch --parsable -H -a 1-3 -p debug -o "$lab/home/task.%a" --wrap 'printenv SLURMD_NODENAME')
  as alice scontrol update JobId="${array}_1" ExcNodeList=gpu3
  as alice scontrol update JobId="${array}_2" ExcNodeList=gpu4
  as alice scontrol update JobId="$array" Partition=main
  as alice scontrol update JobId="${array}_3" ExcNodeList=
  scontrol release "$array"
  eventually prints "" squeue -h
  same "$(cat "$lab"/home/task.{1,2,3} | xargs)" 'gpu4 gpu3 gpu3'
}

@test "harmless edits work, on a running job too, even one on a node that its team has lost" {
  queued=$(submit alice -H -t 30)
  running=$(occupy alice -t 30 -N2)
  reservectl reserve speech gpu3 --from vision
  for job in "$queued" "$running"; do
    as alice scontrol update JobId="$job" TimeLimit=20 JobName=renamed Comment=note
    same "$(job_field "$job" Name) $(job_field "$job" TimeLimit)" 'renamed 20:00'
  done
  as alice scontrol update JobId="$running" NodeList=gpu3
  same "$(job_field "$running" NodeList)" gpu3
}
