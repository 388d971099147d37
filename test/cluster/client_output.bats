#!/usr/bin/env bats
# Programs read what Slurm's clients print. So for a job that will run as asked, that is what stock
# Slurm prints, and `why` says the rest.
# bats file_tags=both_modes

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

# shown USER COMMAND...: the command, then all that it prints and its exit code, less ids, nodes and times.
# Whether salloc hears of its own job's end before it exits is a race in Slurm.
shown() {
  {
    echo "\$ $*"
    as "$1" timeout 60 "${@:2}" 2>&1 || echo "exit $?"
  } | sed -E '/has been revoked/d; s/([Jj]ob |allocation |JobId=)[0-9]+/\1N/; s/ to start at .*//; s/Nodes \S+ are ready/Nodes N are ready/'
}

batch() { shown "$1" sbatch -o /dev/null "${@:3}" -J "$2" --wrap true; }
named() { squeue -h -n "$1" -o %i; }

transcript() {
  for client in srun salloc; do
    shown alice "$client" true
    eventually prints "" squeue -h
  done
  shown alice sbatch --test-only --wrap true
  batch alice ending --begin now+600
  batch alice array -a 1-2 -H
  batch alice parts -H : -N1
  batch alice behind_class -N2
  batch alice no_licence -N2 -L nosuch
  batch alice too_wide -H -N3
  batch alice in_exam --reservation exam
  batch carol coming -N2 --begin now+600
  if steers_by reservation; then batch dave held_nodes -N2 --gres=gpu:a100:1 --begin now+600; fi
  shown alice scontrol update JobId="$(named ending)" ExcNodeList=cpu1
  if (($(slurm_release) >= 2302)); then
    echo '@yearly true' >"$lab/home/table"
    shown alice scrontab table
    shown alice scrontab -r
  fi
}

setup_file() {
  configure_cluster
  add_to_slurm_conf ScronParameters=enable
  start_cluster
  scontrol create reservation Reservation=class Users=erin Nodes=gpu2 StartTime=now Duration=60 Flags=OVERLAP
  scontrol create reservation Reservation=exam Users=alice Nodes=cpu2 StartTime=now+3days Duration=60
  transcript >"$lab/stock"
  scancel --partition main
  eventually prints "" squeue -h

  policy
  configure_reservectl
  restart_controller
  eventually nodes_are_idle "$all_nodes"
  reservectl reserve vision 'gpu[1-2]' --time 2:00:00
  reservectl reserve speech gpu3
  reservectl reserve speech gpu4 --start now+1hour
  transcript >"$lab/ours"
}
teardown() { finish_test; }

@test "sbatch, srun, salloc, scontrol and scrontab print what they do without us" {
  has "$(<"$lab/stock")" 'Submitted batch job N'
  has "$(<"$lab/stock")" 'Invalid license'
  diff "$lab/stock" "$lab/ours"
}

@test "why says what sbatch does not" {
  says() { has "$(reservectl why "$(named "$1")")" "$2"; }
  says ending 'The nodes of vision end at'
  says ending 'If it has not started by then, it may use only the unreserved nodes.'
  eventually says behind_class "gpu2 is in Slurm's reservation class until"
  says too_wide 'It cannot run on those: it needs 3 nodes'
  says in_exam "It cannot run in Slurm's reservation exam"
  says coming 'It waits until speech gets gpu4 at'
  if steers_by reservation; then says held_nodes 'it needs 2 nodes, and gpu3 is reserved for speech'; fi
}
