# shellcheck shell=bash
# 10,000 nodes in 250 racks, half of them held by 50 teams. slurmctld is real; all but two of the nodes
# have no slurmd, and stay in the state unknown. Source test/support/cluster.bash first.
# shellcheck disable=SC2154 # slurm_conf comes from there

manifest() {
  local team
  printf 'version: 1\nteams:\n'
  for team in {1..50}; do echo "  - {name: team$team, users: [alice]}"; done
  echo reservations:
  for team in {1..50}; do
    echo "  - {team: team$team, nodes: 'n[$((team * 100 - 99))-$((team * 100))]'}"
  done
}

# After configure_cluster.
start_large_site() {
  local rack first last
  sed -i '/^NodeName=gpu/d' "$slurm_conf"
  rm /etc/slurm/gres.conf
  for rack in {1..250}; do
    first=$((rack * 40 - 39)) last=$((rack < 250 ? rack * 40 : 9998))
    echo "NodeName=n[$first-$last] Port=[$((20000 + first))-$((20000 + last))] NodeAddr=127.0.0.1" \
      "NodeHostname=lab Feature=rack-$rack Gres=gpu:h100:8"
  done >>"$slurm_conf"
  add_to_slurm_conf SlurmdTimeout=0 MessageTimeout=60
  configure_reservectl
  start_cluster
  reservectl apply -f <(manifest) >/dev/null
}
