# shellcheck shell=bash
# A real Slurm cluster inside test/support/sandbox.
#
#   Nodes  cpu[1-2]; gpu[1-2] with four h100 each; gpu[3-4] with four a100 each (stand-ins)
#          Each has 8 CPUs and 8,000 MB. Slurm counts memory, and by default a job takes 250 MB a CPU.
#   Users  alice and bob in vision, carol in speech, dave in guests, erin in vision and speech
#
# Call configure_cluster, change the files in /etc/slurm as needed, then call start_cluster.

[[ -n ${RESERVE_SANDBOX:-} ]] || {
  echo "This changes /etc/slurm, so it runs only inside test/support/sandbox." >&2
  exit 1
}

# shellcheck source=assertions.bash
source "${BASH_SOURCE[0]%/*}/assertions.bash"

file_lock=${BASH_SOURCE[0]%/*}/file-lock
lab=/run/lab
slurm_conf=/etc/slurm/slurm.conf
controller_log=$lab/state/slurmctld.log
database=/var/lib/reservectl/reserve.db

# as USER COMMAND...
as() {
  local user=$1
  shift
  setpriv --reuid "$user" --regid "$(id -g "$user")" --init-groups \
    env -C "$lab/home" HOME="$lab/home" USER="$user" LOGNAME="$user" "$@"
}

# The Slurm release as a number, such as 2205.
slurm_release() {
  sinfo --version | sed -E 's/.* ([0-9]+)\.([0-9]+).*/\1\2/'
}

# plugin_file NAME: where Slurm loads it from.
plugin_file() { echo "$(scontrol show config | awk '$1 == "PluginDir" {print $3}')/$1"; }

# add_to_slurm_conf LINE...: a line replaces an earlier one with its key, nodes and partitions aside.
add_to_slurm_conf() {
  local line
  for line; do
    [[ $line =~ ^(NodeName|NodeSet|PartitionName|SlurmctldHost)= ]] ||
      sed -i "/^${line%%=*}=/d" "$slurm_conf"
    echo "$line" >>"$slurm_conf"
  done
}

# node_line PORT NAME SETTING...: each slurmd listens on its own port of this machine.
node_line() {
  echo "NodeName=$2 NodeAddr=127.0.0.1 NodeHostname=$2 Port=$1 ${*:3}"
}

configure_cluster() {
  mkdir -p "$lab"/{state,spool,dev} /run/munge
  chown slurm "$lab/state"
  local gpu
  for gpu in 0 1 2 3; do mknod -m 666 "$lab/dev/nvidia$gpu" c 195 "$gpu"; done
  cat >"$slurm_conf" <<CONF
ClusterName=lab
SlurmctldHost=lab(127.0.0.1)
SlurmUser=slurm
StateSaveLocation=$lab/state
SlurmctldPidFile=$lab/state/slurmctld.pid
SlurmctldLogFile=$controller_log
SlurmdSpoolDir=$lab/spool/%n
SlurmdPidFile=$lab/slurmd-%n.pid
SlurmdLogFile=$lab/slurmd-%n.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=250
GresTypes=gpu
ReturnToService=2
MaxJobCount=200000
MessageTimeout=$((5 * slowness))
AuthInfo=cred_expire=$((5 * slowness))
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1,ignore_prefer_validation
NodeName=DEFAULT CPUs=8 RealMemory=8000
$(node_line 17001 cpu1 Feature=rack-0)
$(node_line 17002 cpu2 Feature=rack-0)
$(node_line 17003 gpu1 Feature=rack-1 Gres=gpu:h100:4)
$(node_line 17004 gpu2 Feature=rack-1 Gres=gpu:h100:4)
$(node_line 17005 gpu3 Feature=rack-2 Gres=gpu:a100:4)
$(node_line 17006 gpu4 Feature=rack-2 Gres=gpu:a100:4)
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
  cat >/etc/slurm/gres.conf <<CONF
NodeName=gpu[1-2] Name=gpu Type=h100 File=$lab/dev/nvidia[0-3]
NodeName=gpu[3-4] Name=gpu Type=a100 File=$lab/dev/nvidia[0-3]
CONF
  # Under cgroup v2 slurmd would want systemd. Older releases must load a plugin, and v1's is idle unless used.
  echo "CgroupPlugin=$( (($(slurm_release) < 2405)) && echo cgroup/v1 || echo disabled)" >/etc/slurm/cgroup.conf
  [[ ${RESERVE_TIMINGS:-} != default ]] || use_default_timings
}

# As on a real site: backfill runs every 30 seconds, and the main scheduler when something happens.
use_default_timings() { sed -i /^SchedulerParameters=/d "$slurm_conf"; }

configure_accounting() {
  add_to_slurm_conf AccountingStorageType=accounting_storage/slurmdbd \
    AccountingStorageHost=localhost AccountingStorageEnforce=associations,qos \
    AccountingStorageTRES=gres/gpu
  install -m 600 -o slurm /dev/stdin /etc/slurm/slurmdbd.conf <<CONF
DbdHost=localhost
SlurmUser=slurm
StorageType=accounting_storage/mysql
StorageUser=slurm
LogFile=$lab/state/slurmdbd.log
PidFile=$lab/state/slurmdbd.pid
CONF
}

# detached COMMAND...: a daemon must not hold on to the test runner's pipes.
detached() {
  (
    for descriptor in {3..9}; do eval "exec $descriptor>&-"; done
    cd / && setsid "$@" </dev/null >>"$lab/daemons.log" 2>&1
  )
}

start_accounting() {
  # slurmdbd ends at the first conflict under snapshot isolation, which newer MariaDB has by default.
  local options=(--no-defaults --user=root --datadir="$lab/mariadb" --tmpdir="$lab/home"
    --innodb-log-file-size=8M --innodb-buffer-pool-size=64M --loose-innodb-snapshot-isolation=OFF)
  mkdir -p /run/mysqld
  # Each distribution's client looks for the socket somewhere else.
  export MYSQL_UNIX_PORT=/run/mysqld/mysqld.sock
  detached mariadb-install-db "${options[@]}" --skip-test-db
  detached --fork mariadbd "${options[@]}" --bind-address=127.0.0.1 --socket="$MYSQL_UNIX_PORT"
  eventually mariadb -e 'create user if not exists slurm@localhost; grant all on *.* to slurm@localhost'
  detached env LD_LIBRARY_PATH=/usr/lib/libmariadb-for-slurmdbd slurmdbd
  eventually sacctmgr -i add cluster lab
  {
    sacctmgr -i add account vision,speech,guests
    sacctmgr -i add user alice,bob,erin account=vision
    sacctmgr -i add user carol,erin account=speech
    sacctmgr -i add user dave account=guests
  } >/dev/null
}

# start_on_node NODE DAEMON...: the tests with cgroups replace this.
start_on_node() { detached "${@:2}"; }

start_node() {
  mkdir -p "$lab/spool/$1"
  start_on_node "$1" slurmd -N "$1"
}

start_controller() {
  detached slurmctld -i
  eventually scontrol show partition
}

process_is_gone() { ! kill -0 "$1"; }

stop_controller() {
  local pid
  pid=$(<"$lab/state/slurmctld.pid")
  kill "$pid"
  # With prologs running, 22.05 now and then hangs in slurmscriptd_fini, its state saved.
  patience=20 eventually process_is_gone "$pid" || kill -KILL "$pid"
  eventually process_is_gone "$pid"
}

restart_controller() {
  stop_controller
  start_controller
}

# sinfo has other words for an idle node that is reserved or planned for a job.
nodes_are_idle() { [[ $(sinfo -h -N -n "$1" -o %t | sed -E 's/^(resv|plnd)$/idle/' | sort -u) == idle ]]; }

# Unless Slurm was configured with --enable-multiple-slurmd, a step on two nodes needs two munged: one
# takes the second node's check of the credential for a replay. --benchmark turns that check off.
start_munged() {
  local options=(--force)
  [[ -e $lab/munge.key ]] || head -c 128 /dev/urandom | install -m 400 /dev/stdin "$lab/munge.key"
  [[ -z ${RESERVE_OWN_SLURM:-} || -n ${munged_refuses_replays:-} ]] || options+=(--benchmark)
  detached munged "${options[@]}" --key-file="$lab/munge.key" --log-file="$lab/munged.log" \
    --seed-file="$lab/munge.seed"
}

# Without slurmdbd, the main scheduler of these releases takes every account for invalid, and only
# backfill starts a batch job. Most tests do without slurmdbd to save time, so they get that patched.
needs_slurmdbd() { [[ $(slurm_release) =~ 2311|2405 ]]; }

accept_any_account() {
  cc -shared -fPIC -o /usr/lib/any_account.so "${BASH_SOURCE[0]%/*}/any_account.c"
  echo /usr/lib/any_account.so >/etc/ld.so.preload
}

start_cluster() {
  local node nodes
  start_munged
  if [[ -e /etc/slurm/slurmdbd.conf ]]; then
    start_accounting
  elif needs_slurmdbd; then
    accept_any_account
  fi
  start_controller
  nodes=$(sed -n 's/^NodeName=\([^ ]*\) NodeAddr=127.*/\1/p' "$slurm_conf")
  for node in $nodes; do start_node "$node"; done
  eventually nodes_are_idle "${nodes//$'\n'/,}"
}

# policy LINE...: writes reserve.yaml.
policy() {
  printf '%s\n' "steering: ${RESERVE_STEERING:-node_list}" "$@" >/etc/slurm/reserve.yaml.new
  mv /etc/slurm/reserve.yaml{.new,}
}

# What an administrator does once: creates the database, and adds the lines that setup prints.
configure_reservectl() {
  local lines
  mapfile -t lines < <(reservectl setup | grep -v '^#')
  add_to_slurm_conf "${lines[@]}"
}

watcher_runs() { "$file_lock" --held "$database-watch"; }

# start_watcher [WRAPPER...]
# shellcheck disable=SC2120
start_watcher() {
  # shellcheck disable=SC2016 # for the inner shell
  detached --fork bash -c 'echo $$ >"$0/watcher.pid"; exec "$@" >>"$0/watcher.log" 2>&1' "$lab" \
    setpriv --reuid slurm --regid slurm --init-groups "$@" reservectl sync --watch
  eventually test -e "$database-watch"
  eventually watcher_runs
}

stop_watcher() {
  [[ -e $lab/watcher.pid ]] || return 0
  local pid
  pid=$(<"$lab/watcher.pid")
  rm "$lab/watcher.pid"
  kill "$pid"
  eventually process_is_gone "$pid"
}
