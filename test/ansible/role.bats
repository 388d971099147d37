#!/usr/bin/env bats
# The life of a cluster under the role. Each test goes on from where the last one ended.
# shellcheck disable=SC2016,SC2154 # commands for another machine's shell; variables of the helpers

bats_require_minimum_version 1.5.0
source "$BATS_TEST_DIRNAME/../support/assertions.bash"
source "$BATS_TEST_DIRNAME/machines.bash"

ansible_dir=$BATS_TEST_DIRNAME/../../etc/ansible
patience=180
quickly='-DCMAKE_CXX_COMPILER_LAUNCHER=ccache, -DCMAKE_CXX_FLAGS_RELEASE=-O0'
export ANSIBLE_PIPELINING=true ANSIBLE_HOST_KEY_CHECKING=false ANSIBLE_DISPLAY_SKIPPED_HOSTS=false
export ANSIBLE_SSH_CONTROL_PATH_DIR=$top/ansible-ssh

setup_file() {
  start_machines
  mkdir -p "$top/inventory/group_vars/all"
  printf '%s\n' '[slurm_controllers]' 'ctl[1:2]' '[slurm_compute]' 'node[1:2]' '[slurm_login]' login >"$top/inventory/hosts"
  set_variable ansible_user admin
  set_variable reservectl_cache "$top/cache"
  set_variable reservectl_source /root/earlier.tar
  set_variable reservectl_slurm_prefix "${RESERVE_OLD_SLURM:-/usr}"
  set_variable reservectl_policy '{database: /shared/reservectl/reserve.db, server: "http://ctl1:8642"}'
  set_variable reservectl_web true
  set_variable reservectl_web_options '[--munge, --listen, "0.0.0.0:8642"]'
  set_variable reservectl_web_read_token only-for-reading-0123
  set_variable reservectl_build_jobs 6
  set_variable reservectl_cmake_options "[$quickly]"
}
setup() { [[ ! -e $top/broken ]] || same 'an earlier test failed' 'a cluster to go on with'; }
teardown() {
  [[ -z ${BATS_TEST_COMPLETED:-} && ! -e $top/broken ]] || return 0
  touch "$top/broken"
  tail -n 40 "$top/play.log" || true
  on ctl1 journalctl -n 30 -u slurmctld -u "'reserve*'"
}

set_variable() { echo "$1: $2" >"$top/inventory/group_vars/all/$1.yml"; }

play() { ansible-playbook -i "$top/inventory" "$ansible_dir/site.yml" "$@" &>"$top/play.log" </dev/null; }
said() { grep -qF -- "$1" "$top/play.log" || same 'not in the output' "$1"; }
changed_hosts() { sed -n '/^PLAY RECAP/,$p' "$top/play.log" | awk '/changed=[1-9]/ {print $1}' | xargs; }

main_pid() { on "$1" systemctl show --value -p MainPID "$2"; }
slurms_pids() { main_pid ctl1 slurmctld && main_pid ctl2 slurmctld && main_pid node1 slurmd && main_pid node2 slurmd; }
our_pids() { main_pid ctl1 reservectl-sync && main_pid ctl1 reserve-web && main_pid ctl2 reservectl-sync; }

# Every file that the machines have changed, but for logs, state and the like, and every daemon.
everything() {
  find "$top"/*.changes/{etc,usr,opt,var/{cache,backups,lib/dpkg,lib/apt}} "$top/cache" \
    ${RESERVE_OLD_SLURM:+/srv/slurm} -printf '%p %i %m %u %T@\n' 2>/dev/null | sort | sha256sum
  slurms_pids
  our_pids
}

# changes_nothing [OPTION...]: whatever Ansible says.
changes_nothing() {
  local before
  before=$(everything)
  play "$@"
  same "$(everything)" "$before"
}

is_settled() {
  changes_nothing "$@"
  prints "" changed_hosts
}

# lands USER NODE: a job from the login node that would take both nodes if it could.
lands() { prints "$2" on login "cd /tmp; runuser -u $1 -- timeout 60 srun -Q -N1-2 printenv SLURM_JOB_NODELIST | sort -u"; }

is_healthy() {
  eventually nodes_are_idle
  lands alice node2
  eventually nodes_are_idle
  lands dave node1
  eventually on ctl1 reservectl check
  has "$(on login runuser -u alice -- reservectl list)" only-the-server-knows
}

metrics_status() { on ctl1 "curl -so /dev/null -w '%{http_code}' -H 'Authorization: Bearer $1' localhost:8642/metrics"; }

@test "ansible-lint and yamllint pass" {
  cp -r "$ansible_dir" "$BATS_TEST_TMPDIR" # ansible-lint writes where it runs
  cd "$BATS_TEST_TMPDIR/ansible"
  yamllint --strict .
  ansible-lint --offline --strict site.yml roles/reservectl
}

@test "--check on a new cluster foresees a change on every host, and makes none" {
  changes_nothing --check --diff
  prints 'ctl1 ctl2 login node1 node2' changed_hosts
}

@test "headers of another Slurm release stop the build" {
  header=${RESERVE_OLD_SLURM:-/usr}/include/slurm/slurm_version.h
  on ctl1 "sed -i.right -E 's/(define SLURM_VERSION_NUMBER).*/\1 0x150808/' $header"
  run ! play
  on ctl1 mv "$header.right" "$header"
  said 'slurm_version.h is not that of Slurm'
  prints "" find "$top"/*.changes -name '*_reserve.so'
}

@test "while a node lacks the plugin, slurm.conf and slurmctld are left alone even if the role may touch them" {
  before=$(slurms_pids)
  play --limit '!node2' -e reservectl_edit_slurm_conf=true -e reservectl_restart_slurmctld=true
  said 'Do not name reserve in slurm.conf yet'
  said '"node2"'
  never_prints reserve cat "$top"/{ctl1,ctl2,node1,node2,login}/etc/slurm/slurm.conf
  prints "$before" slurms_pids
}

@test "by default it only prints the lines for slurm.conf; only one host has got a compiler" {
  before=$(slurms_pids)
  play
  said 'SchedulerParameters=bf_continue,ignore_prefer_validation,batch_sched_delay=1'
  [[ -n $RESERVE_OLD_SLURM ]] || has "$(changed_hosts)" node2 # a shared prefix gave it the plugin already
  never_prints reserve cat "$top/ctl1/etc/slurm/slurm.conf"
  prints "$before" slurms_pids
  prints "$top/ctl1/usr/bin/g++" compgen -G "$top/*[^s]/usr/bin/g++"
}

@test "when asked, it edits slurm.conf and restarts slurmctld; a reserved job lands" {
  play -e reservectl_edit_slurm_conf=true -e reservectl_restart_slurmctld=true
  for machine in "${machines[@]}"; do cmp "$top"/{ctl1,"$machine"}/etc/slurm/slurm.conf; done
  prints 1 grep -c SchedulerParameters "$top/ctl1/etc/slurm/slurm.conf"
  on_each 'node1 node2' systemctl restart slurmd
  on ctl1 reservectl reserve vision node2 --reason only-the-server-knows
  is_healthy
  prints 200 metrics_status only-for-reading-0123
  prints 200 metrics_status "$(on ctl1 cat /etc/slurm/reserve-web.token)"
}

@test "the second run changes nothing, and nor would --check" {
  is_settled -e reservectl_edit_slurm_conf=true -e reservectl_restart_slurmctld=true
  is_settled --check
}

@test "a broken policy, or one that loses the database, never replaces the live one" {
  before=$(everything)
  run ! play -e '{"reservectl_policy": {"database": "/shared/reservectl/reserve.db", "default_polcy": "deny"}}'
  said 'did you mean default_policy'
  run ! play -e '{"reservectl_policy": {"database": "/shared/elsewhere/reserve.db"}}'
  said 'there is no /shared/elsewhere/reserve.db'
  same "$(everything)" "$before"
}

@test "a new token restarts reserve-web alone, and is not shown" {
  before=$(slurms_pids && main_pid ctl1 reservectl-sync)
  set_variable reservectl_web_read_token another-for-reading-0123
  play --limit slurm_controllers --diff -v
  never_prints another-for-reading cat "$top/play.log"
  prints 401 metrics_status only-for-reading-0123
  prints 200 metrics_status another-for-reading-0123
  same "$(slurms_pids && main_pid ctl1 reservectl-sync)" "$before"
}

@test "an upgrade takes a backup, and disturbs nothing that runs" {
  earlier=$(on ctl1 reservectl --version)
  set_variable reservectl_source /root/present.tar
  # The two releases may have the same plugin, which would need no restart.
  set_variable reservectl_cmake_options "[$quickly, '-DCMAKE_MODULE_LINKER_FLAGS=-Wl,--build-id=md5']"
  changes_nothing --check
  said 'ctl1 would make'
  on login 'cd /tmp; runuser -u alice -- sbatch --hold -o /tmp/queued --wrap hostname'
  before=$(slurms_pids && our_pids)
  play
  said 'slurmctld still runs the earlier plugin'
  same "$(slurms_pids && our_pids)" "$before"
  [[ $(on login reservectl --version) != "$earlier" ]]
  on ctl1 'reservectl restore /var/backups/reservectl/reserve-*.db --dry-run'
  lands alice node2
}

@test "a later run that may restart finishes the upgrade; the queued job lands" {
  play -e reservectl_restart_slurmctld=true
  for machine in ctl1 ctl2; do
    for unit in slurmctld reservectl-sync reserve-web; do
      never_prints reserve on "$machine" "awk '/deleted/' /proc/$(main_pid "$machine" "$unit")/maps"
    done
  done
  on ctl1 'scontrol release $(squeue -ho %i)'
  eventually prints node2 on node2 cat /tmp/queued
  is_healthy
  is_settled -e reservectl_restart_slurmctld=true
}

# upgrade_slurm 'MACHINE...': on the disk only. The tree's policy-rc.d keeps packages from restarting anything.
upgrade_slurm() {
  if [[ -n $RESERVE_NEW_SLURM ]]; then
    use_prefix "$1" "$RESERVE_NEW_SLURM"
    mkdir -p "$top/inventory/host_vars"
    for machine in $1; do echo "reservectl_slurm_prefix: $RESERVE_NEW_SLURM" >"$top/inventory/host_vars/$machine.yml"; done
  else
    # Debian 12's systemd cannot read how the new package makes its user, who is there already.
    on_each "$1" 'mkdir -p /etc/sysusers.d; touch /etc/sysusers.d/slurm-wlm-basic-plugins.conf'
    on_each "$1" 'echo "deb [trusted=yes] file:/srv/apt/trixie ./" >>/etc/apt/sources.list
      { apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        $(dpkg-query -Wf "\${db:Status-Abbrev} \${Package}\n" slurmctld slurmd slurm-client libslurm-dev 2>/dev/null |
          sed -n "s/^ii //p"); } </dev/null 2>&1 | tail'
    on_each "$1" 'systemctl daemon-reload; systemctl restart ssh' # which was upgraded along with it
  fi
}

@test "a new Slurm on the controllers gets new plugins there, and nodes keep theirs until their turn" {
  old_release=$(on node1 sinfo -V)
  upgrade_slurm 'ctl1 ctl2 login'
  [[ $(on ctl1 sinfo -V) != "$old_release" ]]
  before=$(slurms_pids)
  play
  prints 'ctl1 ctl2 login' changed_hosts
  prints "$before" slurms_pids
  on node1 systemctl restart slurmd
  eventually on node1 'ss -Hltn | grep :6818'
}

@test "with the nodes upgraded too, all starts, and a reserved job lands" {
  upgrade_slurm 'node1 node2'
  play --limit slurm_compute
  write_cgroup_conf
  if [[ -z $RESERVE_NEW_SLURM ]]; then
    # Slurm 24.11 cannot read the state of 22.05, which is four releases back.
    on_each 'ctl1 ctl2' systemctl stop slurmctld
    rm -r "$top"/shared/state/*
    on_each 'ctl1 ctl2' systemctl start slurmctld
  fi
  play -e reservectl_restart_slurmctld=true
  on_each 'node1 node2' systemctl restart slurmd
  is_healthy
  is_settled -e reservectl_restart_slurmctld=true
  echo "# Slurm is now $(on ctl1 sinfo -V)" >&3
}
