# shellcheck shell=bash
# For the tests of where jobs run.

# shellcheck source=helpers.bash
source "${BASH_SOURCE[0]%/*}/helpers.bash"

gate_log=$database-gate.log
export all_nodes='cpu[1-2],gpu[1-4]'

steers_by() { [[ ${RESERVE_STEERING:-node_list} == "$1" ]]; }

start_reserving_cluster() {
  [[ -e /etc/slurm/reserve.yaml ]] || policy
  configure_reservectl
  start_cluster
  reservectl sync
}

# submit USER [OPTION...]: prints the id of a job that notes where it runs, and ends.
submit() {
  as "$1" sbatch --parsable -o /dev/null "${@:2}" <<SCRIPT
#!/bin/sh
echo "\$SLURM_JOB_NODELIST" >>"$lab/home/ran.\$SLURM_JOB_ID"
${then_run:-}
SCRIPT
}

# occupy USER [OPTION...]: the same, for a job that stays; returns once it runs.
occupy() {
  local job
  job=$(then_run='exec sleep 600' submit "$@")
  eventually test -s "$lab/home/ran.$job"
  echo "$job"
}

# ran_on JOB: waits for its script to start. A line for each time that it did.
ran_on() {
  eventually test -s "$lab/home/ran.$1"
  cat "$lab/home/ran.$1"
}

# reach USER [OPTION...]: every node that Slurm gives a job that takes as many as it can get.
reach() {
  eventually prints "" squeue -h -t completing
  as "$1" timeout 30 srun -Q -N1-6 "${@:2}" printenv SLURM_JOB_NODELIST | sort -u
}

# A job that Slurm has looked at and left in the queue.
waits() { [[ $(job_field "$1" State) == PENDING && $(job_field "$1" Reason) != None ]]; }

# Whatever confines a queued job: its excluded nodes and its Slurm reservation.
steering_of() {
  scontrol show job "$1" | sed -nE 's/.*\b(ExcNodeList|Reservation)=([^ (]+).*/\2/p' | xargs
}

# differs TEXT COMMAND...: for use with eventually.
differs() {
  local printed
  printed=$(output_of "${@:2}") && [[ $printed != "$1" ]]
}

# finds TOPIC: whether check reports such a problem.
finds() { reservectl check -nP | grep "^problem|$1|"; }

# finds_no TOPIC: whether check runs to its end, and reports no such problem.
finds_no() {
  local found code=0
  found=$(reservectl check -nP) || code=$?
  [[ $code == [06] ]] || same "exit $code" 'exit 0 or 6' || return
  lacks "$found" "problem|$1|"
}

# reserve_without_sync TEAM HOSTLIST: as if reservectl had died right after its commit.
reserve_without_sync() {
  printf 'mode: audit\n' >"$lab/audit.yaml"
  RESERVE_CONF=$lab/audit.yaml reservectl reserve "$@"
}

# id_of TEAM: that of its first reservation.
id_of() { reservectl list "$1" --json | jq '.reservations[0].id'; }

new_events() { reservectl events -nP 2>/dev/null | tail -n +$((${old_events:-0} + 1)); }

# has_event KIND TEAM NODES: since clean_slate.
has_event() { new_events | grep -F "|$1|$2|$3|"; }

node_field() { scontrol show node "$1" | grep -oP "\\b$2=\\K\\S+"; }

database_format() { sqlite3 -readonly -cmd '.timeout 5000' "$database" 'pragma user_version'; }

refusals() { grep -c ' refused job ' "$gate_log" 2>/dev/null || true; }

# Back to a cluster with no jobs, reservations or teams.
clean_slate() {
  local team
  stop_watcher
  cancel_all_jobs
  policy "$@"
  for team in $(reservectl team list -nP | cut -d'|' -f1); do
    reservectl release "$team" --all
    reservectl team remove "$team"
  done >/dev/null
  rm -f "$gate_log"
  old_events=$(reservectl events -n 2>/dev/null | wc -l)
}

# The gate would hide a fault of the plugin or of sync, so it has to stay silent unless a test says.
finish_test() {
  show_cluster
  [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 20 "$gate_log" "$lab/watcher.log" || true
  [[ -n ${gate_may_speak:-} || ! -e $gate_log ]] || prints "" cat "$gate_log"
}
