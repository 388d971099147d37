#!/usr/bin/env bats
# report, on a cluster with no slurmdbd.

# shellcheck source=reservation_helpers.bash
source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  start_reserving_cluster
}
setup() { clean_slate "mode: enforce"; }
teardown() { finish_test; }

# seconds TEAM UNIT SHARE: from a report of all time, in GPU-seconds or node-seconds.
seconds() {
  reservectl report --team "$1" --json | jq "[.usage[].$2_hours.$3] | add * 3600 | round"
}

reaches() { (($(seconds "${@:2}") >= $1)); }

between() { (($2 <= $1 && $1 <= $3)) || same "$1" "between $2 and $3"; }

has_passed() { ((EPOCHSECONDS > $1)); }

job_time() { SLURM_TIME_FORMAT=%s job_field "$1" "$2"; }

busy_gpus_in_sample() {
  sqlite3 -readonly -cmd '.timeout 5000' "$database" \
    "SELECT CAST(sum(gpus_team + gpus_others) AS INTEGER) FROM sample_usage WHERE borrower = ''"
}

@test "the sums match the jobs' lengths, and add up to what was held" {
  guest=$(occupy dave -w gpu1 --gres=gpu:1)
  scontrol update NodeName=gpu2 State=DRAIN Reason=test
  start_watcher
  reservectl reserve vision 'gpu[1-2]'
  eventually prints 1 busy_gpus_in_sample
  own=$(occupy alice -w gpu1 --gres=gpu:2)
  eventually prints 3 busy_gpus_in_sample
  seen=$EPOCHSECONDS
  eventually has_passed $((seen + 8))
  scancel "$own" "$guest"
  eventually prints 0 busy_gpus_in_sample
  gone=$EPOCHSECONDS
  reservectl release vision --all
  scontrol update NodeName=gpu2 State=RESUME

  # However slow the machine, the watcher saw each change between the event and our seeing that.
  start=$(job_time "$own" StartTime) end=$(job_time "$own" EndTime)
  read -r from until < <(reservectl history --team vision --json | jq -r '[.history[].time | fromdate] | @tsv')
  reservectl report
  echo "the job ran for $((end - start)) s on 2 GPUs: $(seconds vision gpu used_by_team) GPU-seconds"
  between "$(seconds vision gpu used_by_team)" $((2 * (end - seen - 1))) $((2 * (gone - start)))
  between "$(seconds vision node used_by_team)" $((end - seen - 1)) $((gone - start))
  between "$(seconds vision gpu used_by_others)" $((end - seen - 1)) $((gone - from))
  between "$(seconds vision gpu down)" $((4 * (gone - seen - 1))) $((4 * (until - from)))
  same "$(seconds vision gpu held)" $((8 * (until - from)))
  same "$(seconds vision node held)" $((2 * (until - from)))
  between "$(seconds vision gpu unobserved)" 0 $((8 * (seen - from)))
}

@test "time without a watcher is unobserved, never idle" {
  reservectl reserve speech gpu3
  eventually reaches 8 speech gpu unobserved
  same "$(seconds speech gpu idle)" 0
  has "$(reservectl report)" 'Time is observed while reservectl sync --watch runs.'

  start_watcher
  eventually reaches 1 speech gpu idle
  stop_watcher
  idle=$(seconds speech gpu idle) unobserved=$(seconds speech gpu unobserved)
  eventually reaches $((unobserved + 8)) speech gpu unobserved
  reservectl sync
  same "$(seconds speech gpu idle)" "$idle"
}

@test "what a stalled watcher misses is never counted as used" {
  reservectl team set audio --users carol
  reservectl reserve audio gpu2
  start_watcher
  job=$(occupy carol --gres=gpu:4)
  eventually reaches 1 audio gpu used_by_team
  kill -STOP "$(<"$lab/watcher.pid")"
  stalled=$EPOCHSECONDS
  scancel "$job"
  eventually has_passed $((stalled + 12))
  meanwhile=$(seconds audio gpu used_by_team)
  kill -CONT "$(<"$lab/watcher.pid")"
  eventually prints 0 busy_gpus_in_sample
  between "$(seconds audio gpu used_by_team)" "$meanwhile" $((4 * (stalled - $(job_time "$job" StartTime))))
}

@test "single syncs take samples too, but call no node idle that ran a job in between" {
  reservectl reserve guests cpu1
  eventually reaches 2 guests node held
  reservectl sync
  idle=$(seconds guests node idle)
  ((idle > 0))
  as dave srun sleep 2
  eventually prints "" squeue -h
  reservectl sync
  same "$(seconds guests node idle)" "$idle"
  reaches 2 guests node unobserved
}

@test "a report comes as a table and as CSV, and needs no slurmctld" {
  reservectl team set both --users bob
  reservectl reserve both cpu2,gpu4
  eventually reaches 1 both node held
  stop_controller
  table=$(reservectl report --team both -nP)
  csv=$(reservectl report --team both --csv --start now-2days --by week)
  start_controller
  same "$(cut -d'|' -f1-3 <<<"$table" | xargs)" 'both||node-hours both|a100|gpu-hours both|a100|node-hours'
  same "$(cut -d, -f1,2 <<<"$csv" | xargs)" 'team,gpu_type both, both,a100'
  run -2 reservectl report --start tomorrow
}
