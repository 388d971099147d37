#!/usr/bin/env bats
# Nothing that happens to our files stops slurmctld, or lets a job out.
# bats file_tags=both_modes, default_timings, any_release:reservation

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  # Its own small disk, so that a test can fill it.
  mkdir -p "${database%/*}"
  mount -t tmpfs -o size=2m,mode=750 tmpfs "${database%/*}"
  start_reserving_cluster
  reservectl reserve vision gpu4
  reservectl backup "$lab/good.db"
}
setup() {
  gate_may_speak=yes
  cancel_all_jobs
  policy
  reservectl restore "$lab/good.db"
  rm -f "$database".old-*
  same "$(reach alice)" gpu4
  log_start=$(wc -l <"$controller_log")
}
teardown() { finish_test; }

our_errors() { tail -n +$((log_start + 1)) "$controller_log" | grep 'error: reserve:' || true; }

last_good_rules_hold() {
  for _ in {1..20}; do as alice sbatch --test-only --wrap true; done
  same "$(reach alice)" gpu4
  has "$(our_errors)" 'the last good rules stay in force'
  (($(our_errors | wc -l) <= 2))
}

@test "a writer that holds the lock delays no submit" {
  # With a rollback journal, as on NFS. Under WAL no reader waits for a writer anyway.
  install -m 640 -o slurm "$lab/good.db" "$database.new"
  rm "$database"-{wal,shm}
  mv "$database.new" "$database"
  unlocked=$(submit alice -H)
  coproc writer { exec sqlite3 "$database" 3>&-; }
  echo "begin exclusive; delete from reservations; select 'locked';" >&"${writer[1]}"
  read -r -u "${writer[0]}"
  run ! sqlite3 "$database" 'select * from teams'
  has "$output" 'database is locked'
  # sbatch gives up after MessageTimeout, long before a reader that waited would.
  job=$(submit alice -H)
  prints "$(steering_of "$unlocked")" steering_of "$job"
  differs "" steering_of "$job"
  has "$(our_errors)" 'database is locked; the last good rules stay in force'
  pid=${writer_PID:?} # bash unsets it when the writer ends
  echo .quit >&"${writer[1]}"
  wait "$pid"
}

@test "restore does not take a locked database for a broken one" {
  install -m 640 -o slurm "$lab/good.db" "$database.new"
  rm "$database"-{wal,shm}
  mv "$database.new" "$database"
  inode=$(stat -c %i "$database")
  run sqlite3 "$database" 'begin exclusive' ".shell reservectl restore $lab/good.db"
  has "$output" 'database is locked'
  has "$output" 'Nothing changed'
  prints "$inode" stat -c %i "$database"
}

@test "a corrupt database leaves the last good rules in force" {
  head -c 65536 /dev/urandom >"$database"
  last_good_rules_hold
  run -1 reservectl reserve speech gpu1
  finds database
}

@test "a database cut to nothing, side files and all, does too" {
  truncate -s 0 "$database" "$database-shm" "$database-wal"
  last_good_rules_hold
}

@test "a deleted database does too" {
  rm "$database"*
  last_good_rules_hold
  run -1 reservectl reserve speech gpu1
  has "$output" 'reservectl setup'
}

@test "a newer release's database is refused untouched" {
  sqlite3 "$database" 'pragma user_version = 99; pragma wal_checkpoint(truncate)'
  before=$(cksum <"$database")
  last_good_rules_hold
  run -1 reservectl reserve speech gpu1
  has "$output" 'newer than this release'
  run -1 reservectl restore "$lab/good.db"
  run -1 reservectl setup
  same "$(cksum <"$database")" "$before"
  rm "$database"*
}

@test "a replaced database is followed" {
  cp "$lab/good.db" "$database.new"
  sqlite3 "$database.new" "update reservations set nodes = 'gpu2'"
  chown slurm "$database.new"
  mv "$database.new" "$database"
  steers_by node_list || reservectl sync
  same "$(reach alice)" gpu2
}

@test "a database that SlurmUser cannot use is found by check, and repaired by setup" {
  chown root "$database"
  chmod 600 "$database"
  last_good_rules_hold
  finds database
  run -4 as slurm reservectl reserve speech gpu1
  touch "$database-audit.log"
  chown root "$database"-*
  reservectl setup
  finds_no database
  prints "" find "$database"-* ! -user slurm
}

@test "an unwritable database is still followed, and a write to it fails whole" {
  chmod a-w "$database"
  same "$(reach alice)" gpu4
  run ! as slurm reservectl reserve vision gpu1
  has "$output" 'Nothing changed'
  finds database
  reservectl setup
  same "$(reservectl list -nP | cut -d'|' -f2)" gpu4
}

@test "on a full disk a write fails whole, and check says why" {
  run ! dd if=/dev/zero of="${database%/*}/filler" bs=1k
  run -1 reservectl reserve vision gpu1
  has "$output" 'Nothing changed'
  same "$(reach alice)" gpu4
  has "$(finds disk)" "the disk of ${database%/*} is full"
  rm "${database%/*}/filler"
  finds_no disk
  same "$(reservectl list -nP | cut -d'|' -f2)" gpu4
}

@test "a broken policy file leaves the last good one in force" {
  policy 'default_policy: deny'
  run ! submit dave
  policy 'default_policy: shared' 'mode: [oops'
  last_good_rules_hold
  run ! submit dave
  finds policy
}

@test "slurmctld starts with nothing to read, and then on_error decides" {
  head -c 65536 /dev/urandom >"$database"
  rm "$database-fallback"
  restart_controller
  submit dave -H
  policy 'default_policy: deny'
  run ! submit alice -H
  has "$output" 'cannot be read just now'
  submit root -H
  policy 'default_policy: deny' 'on_error: allow'
  submit dave -H
  eventually nodes_are_idle "$all_nodes"
}

@test "a write killed at any point is all or nothing, and sync finishes it" {
  job=$(submit alice -H -N1-6)
  seen=
  for call in pwrite64 fsync fdatasync connect; do
    for ((number = 1; ; number += 1 + number / 3)); do
      reservectl release vision 'gpu[1-3]'
      strace -qq -o /dev/null -e "inject=$call:signal=KILL:when=$number" \
        reservectl reserve vision 'gpu[1-3]' && break
      held=$(reservectl team list -nP | cut -d'|' -f2)
      [[ $held == gpu4 || $held == 'gpu[1-4]' ]]
      seen+=" $held"
      reservectl sync
      same "$(sinfo -h -o '%N %f' | grep -c team-vision)" "$([[ $held == gpu4 ]] && echo 1 || echo 2)"
    done
  done >/dev/null
  has "$seen" gpu4
  has "$seen" 'gpu[1-4]'
  same "$(sqlite3 "$database" 'pragma integrity_check')" ok
  scontrol release "$job"
  same "$(ran_on "$job")" 'gpu[1-4]'
}

@test "backup and restore while jobs arrive from several users at once" {
  submitters=()
  for user in alice bob erin; do
    (for _ in {1..15}; do submit "$user" -H; done >>"$BATS_TEST_TMPDIR/jobs") 3>&- &
    submitters+=($!)
  done
  for _ in 1 2 3; do
    reservectl backup "$lab/during.db"
    reservectl reserve vision cpu1
    reservectl restore "$lab/during.db"
  done
  for submitter in "${submitters[@]}"; do wait "$submitter"; done
  same "$(wc -l <"$BATS_TEST_TMPDIR/jobs")" 45
  # A job that comes while its team's reservation is being resized gets a list too. That may outlast the write.
  [[ ${RESERVE_STEERING:-} != reservation ]] || reservectl sync
  same "$(reservectl sync)" 'Slurm is in step. Nothing to do.'
  job=$(tail -n 1 "$BATS_TEST_TMPDIR/jobs")
  scontrol release "$job"
  same "$(ran_on "$job")" gpu4
}
