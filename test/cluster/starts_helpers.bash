# shellcheck shell=bash
# For the tests of when jobs start.

# shellcheck source=reservation_helpers.bash
source "${BASH_SOURCE[0]%/*}/reservation_helpers.bash"

# For SchedulerParameters. By default the main scheduler looks at the whole queue once a minute.
# shellcheck disable=SC2034 # for those who source this file
no_full_pass=sched_interval=3600

# Fills speech's gpu2, and queues more jobs for it than either of Slurm's schedulers looks at. With
# no_full_pass, Slurm then starts nobody else's job by itself, so no test has to measure time.
block_the_queue() {
  occupy carol -c 8 -w gpu2 -t 60 >"$lab/blocker"
  as carol bash -c 'for _ in {1..600}; do sbatch -Q -o /dev/null -t 4 -c 8 -w gpu2 --wrap true; done'
}

cancel_jobs_of() {
  local users
  users=$(IFS=, && echo "$*")
  squeue -h -u "$users" -o %F | sort -u | xargs -r scancel
  eventually prints "" squeue -h -u "$users"
}

# Before 24.11 slurmctld asks slurmdbd for the new jobs' indexes every five seconds, and updates none of
# those jobs until it has the answer. If it is restarted meanwhile, it never does.
wait_for_index() {
  (($(slurm_release) < 2411)) || return 0
  eventually differs "" sacct -nXj "$1"
  scontrol update JobId="$1" Comment=indexed
}

# Just after one such request, so that the next has the jobs that are submitted now, and hangs.
hang_slurmdbd() {
  wait_for_index "$(submit dave --hold)"
  kill -STOP "$(<"$lab/state/slurmdbd.pid")"
}

wake_slurmdbd() { kill -CONT "$(<"$lab/state/slurmdbd.pid")"; }

boosted_jobs() { squeue -h -o '%i %y' | awk '$2 < 0'; }

# started_in_order JOB...: going by the moments at which slurmctld gave them nodes. 26.05 does not log
# a start by backfill, so there it is the end of the prolog.
started_in_order() {
  local jobs
  jobs=$(IFS='|' && echo "$*")
  same "$(grep -oP "(Allocate|Started|Configuration for) JobId=\\K($jobs)\\b" "$controller_log" |
    awk '!seen[$0]++' | xargs)" "$*"
}
