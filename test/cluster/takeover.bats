#!/usr/bin/env bats
# A backup slurmctld that shares the database.
# bats file_tags=both_modes, default_timings, slow, any_release:reservation

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

# Both controllers listen on one port, so each binds only its own address.
setup_file() {
  configure_cluster
  ip address add 192.0.2.2/32 dev lo
  printf '%s\n' '192.0.2.1 first' '192.0.2.2 second' >>/etc/hosts
  sed -i '/^SlurmctldHost=/d' "$slurm_conf"
  add_to_slurm_conf SlurmctldHost=first SlurmctldHost=second SlurmctldTimeout=4 \
    CommunicationParameters=NoCtldInAddrAny MessageTimeout=2
  hostname first
  start_reserving_cluster
  sed "s|^SlurmctldPidFile=.*|SlurmctldPidFile=$lab/state/backup.pid|" "$slurm_conf" >/etc/slurm/backup.conf
  detached unshare --uts sh -c 'hostname second; exec slurmctld -f /etc/slurm/backup.conf'
  eventually sh -c 'scontrol ping | grep -q "second is UP"'
}
teardown() { finish_test; }

@test "the backup keeps to the reservations, and takes new ones" {
  reservectl reserve vision gpu4
  start_watcher
  queued=$(submit alice -H)
  scontrol takeover || true # it may answer only after our short MessageTimeout
  eventually nodes_are_idle "$all_nodes"
  has "$(scontrol ping)" 'first is DOWN'
  eventually prints rack-2,team-vision node_field gpu4 AvailableFeatures
  same "$(ran_on "$(submit alice)")" gpu4
  reservectl reserve vision gpu2
  reservectl release vision gpu4
  scontrol release "$queued"
  same "$(ran_on "$queued")" gpu2
}
