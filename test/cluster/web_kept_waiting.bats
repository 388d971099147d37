#!/usr/bin/env bats
# A site that has not added the scheduler setting that setup prints.
# bats file_tags=needs:web_clients

source "$BATS_TEST_DIRNAME/web_helpers.bash"
source "$BATS_TEST_DIRNAME/starts_helpers.bash"

teardown() { finish_web_test; }

@test "its jobs are left alone, their wait shows everywhere, and the setting ends it" {
  configure_cluster
  policy
  configure_reservectl
  add_to_slurm_conf "SchedulerParameters=ignore_prefer_validation,$no_full_pass"
  start_cluster
  reservectl reserve vision gpu1
  reservectl reserve speech gpu2
  reservectl team set vision --overflow yes
  start_watcher
  start_web
  block_the_queue
  job=$(submit alice)
  cause="Slurm's scheduler does not get past job 2, which waits for other nodes, and SchedulerParameters lacks batch_sched_delay=1"

  eventually prints 1 metric 'team_jobs_kept_waiting{team="vision"}'
  prints 0 metric 'team_jobs_kept_waiting{team="speech"}'
  eventually prints "team_kept_waiting|vision|gpu1" sqlite3 -readonly "$database" "select kind, team, nodes from events where kind != 'started'"
  has "$(<"$lab/watcher.log")" "job $job waits although there seems to be room on vision's gpu1: $cause"
  has "$(reservectl why "$job" --json)" "$cause"
  has "$(as alice reservectl why "$job" --json)" "$cause"
  has "$(finds scheduler)" 'SchedulerParameters lacks batch_sched_delay=1'
  never_prints 'nice changed' cat "$controller_log"
  job_is "$job" PENDING

  configure_reservectl
  scontrol reconfigure
  same "$(ran_on "$job")" gpu1
  finds_no scheduler
  eventually prints 0 metric jobs_kept_waiting
}
