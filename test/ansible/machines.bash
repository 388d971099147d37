# shellcheck shell=bash
# Five containers with systemd and sshd on a private network, and a Slurm cluster on them that knows
# nothing of reservectl yet. Each has this Debian tree as its image, and keeps its changes in memory.
# shellcheck disable=SC2016 # many commands are for another machine's shell

machines=(ctl1 ctl2 node1 node2 login)
top=/run/machines

# on MACHINE SHELL_COMMAND...: as root.
on() { ssh "$1" sudo bash -o pipefail <<<"PATH=/opt/slurm/bin:\$PATH; ${*:2}"; }

# on_each 'MACHINE...' SHELL_COMMAND...: on all at once.
on_each() {
  local machine pid pids=()
  for machine in $1; do on "$machine" "${@:2}" & pids+=($!); done
  for pid in "${pids[@]}"; do wait "$pid" || return; done
}

prepare_image() {
  local number
  mount -t tmpfs -o mode=755 tmpfs /run
  mount -t cgroup2 cgroup2 /sys/fs/cgroup # with the cgroup that test/run ansible made as its root
  mkdir -p "$top/shared/state" /root/.ssh /var/cache/ccache
  chown slurm "$top/shared/state"
  [[ -e /root/.ssh/id_ed25519 ]] || ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519
  printf '%s\n' 'User admin' 'StrictHostKeyChecking no' 'UserKnownHostsFile /dev/null' 'LogLevel ERROR' \
    'ControlMaster auto' 'ControlPersist 1h' "ControlPath $top/ssh-%h" >/root/.ssh/config
  id admin || useradd -m admin
  id alice || useradd -m -g "$(groupadd vision && echo vision)" alice
  id dave || useradd -m dave
  install -D -o admin /root/.ssh/id_ed25519.pub /home/admin/.ssh/authorized_keys
  echo 'admin ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin
  echo '127.0.0.1 localhost' >/etc/hosts
  for number in "${!machines[@]}"; do echo "192.0.2.1$number ${machines[number]}"; done >>/etc/hosts
  ip link set lo up
  ip link add switch up type bridge
  ip address add 192.0.2.1/24 dev switch
}

plug_in() {
  ip netns add "$1"
  ip link add "$1" up master switch type veth peer eth0 netns "$1"
  ip -n "$1" address add "$(getent hosts "$1" | cut -d' ' -f1)/24" dev eth0
  ip -n "$1" link set eth0 up
  ip -n "$1" link set lo up
}

boot() {
  local root=$top/$1 prefix options=()
  mkdir "$root"{,.changes,.work}
  mount -t overlay -o "lowerdir=/,upperdir=$root.changes,workdir=$root.work" overlay "$root"
  echo "$1" >"$root/etc/hostname"
  echo 'deb [trusted=yes] file:/srv/apt/bookworm ./' >"$root/etc/apt/sources.list"
  rm -f "$root"/etc/systemd/system/{timers.target.wants/*,multi-user.target.wants/slurm*}
  [[ $1 != ctl* ]] || options=(--bind "$top/shared:/shared" --bind /var/cache/ccache:/root/.cache/ccache)
  # As if from a file server: only the controllers may write to a prefix.
  for prefix in $RESERVE_OLD_SLURM $RESERVE_NEW_SLURM; do
    if [[ $1 == ctl* ]]; then options+=(--bind); else options+=(--bind-ro); fi
    options+=("/srv/slurm$prefix:$prefix")
  done
  plug_in "$1"
  mkdir "/sys/fs/cgroup/$1"
  (
    echo "$BASHPID" >"/sys/fs/cgroup/$1/cgroup.procs"
    for descriptor in {3..9}; do eval "exec $descriptor>&-"; done
    setsid --fork systemd-nspawn --register=no --keep-unit --boot --directory "$root" --machine "$1" \
      --network-namespace-path "/run/netns/$1" --resolv-conf=off --link-journal=no "${options[@]}" \
      </dev/null &>"$top/$1.log"
  )
}

write_slurm_conf() {
  local machine
  for machine in "${machines[@]}"; do
    cat >"$top/$machine/etc/slurm/slurm.conf" <<CONF
ClusterName=lab
SlurmctldHost=ctl1
SlurmctldHost=ctl2
SlurmUser=slurm
StateSaveLocation=/shared/state
SlurmctldPidFile=/tmp/slurmctld.pid
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
ReturnToService=2
SchedulerParameters=bf_continue # the site's own
NodeName=node[1-2] CPUs=2
PartitionName=main Nodes=ALL Default=YES
CONF
  done
}

# A container has no cgroup controllers, and before 24.05 Slurm cannot be told to do without.
write_cgroup_conf() {
  on_each "${machines[*]}" 'sinfo -V | grep -q " 2[23]\." && plugin=cgroup/v1 || plugin=disabled
    echo CgroupPlugin=$plugin >/etc/slurm/cgroup.conf'
}

# use_prefix 'MACHINE...' PREFIX: for the next start of Slurm's daemons, and for its commands.
use_prefix() {
  local built_for
  built_for=$(grep -ahoP '/[\w/.-]+(?=/slurm\.conf\b)' "/srv/slurm$2"/lib*/libslurm.so | grep -v ^/run/ | sed -n 1p)
  on_each "$1" "ln -sfn $2 /opt/slurm
    [[ -e $built_for ]] || { mkdir -p ${built_for%/*}; ln -s /etc/slurm $built_for; }
    for daemon in slurmctld slurmd; do
      printf '%s\n' [Service] \"ExecStart=$2/sbin/\$daemon -D\" Environment=SLURM_CONF=/etc/slurm/slurm.conf \
        >/etc/systemd/system/\$daemon.service
    done
    echo User=slurm >>/etc/systemd/system/slurmctld.service
    systemctl daemon-reload"
}

nodes_are_idle() { prints idle on ctl1 sinfo -ho %t; }

start_machines() {
  local machine
  prepare_image
  for machine in "${machines[@]}"; do boot "$machine"; done
  for machine in "${machines[@]}"; do eventually on "$machine" systemctl is-active munge; done
  if [[ -n $RESERVE_OLD_SLURM ]]; then
    on_each "${machines[*]}" "dpkg --remove \$(dpkg-query -Wf '\${Package}\n' | grep slurm) >/dev/null
      mkdir -p /var/lib/slurm; rm -f /etc/systemd/system/slurm*"
    use_prefix "${machines[*]}" "$RESERVE_OLD_SLURM"
  else
    on_each 'node1 node2' dpkg --remove slurmctld libslurm-dev
    on login dpkg --remove slurmctld slurmd libslurm-dev
    on_each 'ctl1 ctl2' dpkg --remove slurmd
  fi
  write_slurm_conf
  write_cgroup_conf
  on_each 'ctl1 ctl2' systemctl start slurmctld
  on_each 'node1 node2' systemctl start slurmd
  eventually nodes_are_idle
}
