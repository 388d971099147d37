# shellcheck shell=bash
# What the cluster tests share. Each .bats file gets a sandbox and a cluster of its own.

bats_require_minimum_version 1.5.0
# shellcheck source=../support/cluster.bash
source "$BATS_TEST_DIRNAME/../support/cluster.bash"

# same ACTUAL EXPECTED
same() {
  [[ $1 == "$2" ]] || {
    printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
    return 1
  }
}

# has TEXT PART
has() {
  [[ $1 == *"$2"* ]] || {
    printf 'expected to find: %s\n              in: %s\n' "$2" "$1" >&2
    return 1
  }
}

# lacks TEXT PART
lacks() {
  [[ $1 != *"$2"* ]] || {
    printf 'did not expect: %s\n            in: %s\n' "$2" "$1" >&2
    return 1
  }
}

# output_of COMMAND...: fails if it does, or any part of a pipe in it.
output_of() (
  set -o pipefail +T # see untraced
  "$@" || {
    echo "exit $? from: $*" >&2
    exit 1
  }
)

# prints EXPECTED COMMAND...: a command that fails prints nothing too, so it has to succeed.
prints() {
  local printed
  printed=$(output_of "${@:2}") && same "$printed" "$1"
}

# never_prints PART COMMAND...
never_prints() {
  local printed
  printed=$(output_of "${@:2}") && lacks "$printed" "$1"
}

# job_field JOB FIELD: one of squeue's --Format fields, a line for each record.
job_field() { squeue -h -t all -j "$1" -O "$2:5000" | sed 's/ *$//'; }

job_is() { prints "$2" job_field "$1" State; }

cancel_all_jobs() {
  squeue -h -o %F | sort -u | xargs -r scancel
  eventually prints "" squeue -h
}

# Bats shows this only for a test that failed.
show_cluster() {
  [[ -z ${BATS_TEST_COMPLETED:-} ]] || return 0
  sinfo -N || true
  squeue -S -i -o '%i %u %a %T %r %N %v %x' | head -n 30 || true
  tail -n 30 "$controller_log" "$lab/daemons.log"
}
