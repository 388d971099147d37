# shellcheck shell=bash
# A login node: network and mount namespaces of its own, with its own munged and /etc/slurm, and
# no way to the database.
# shellcheck disable=SC2154 # lab comes from cluster.bash

# shellcheck source=web_helpers.bash
source "${BASH_SOURCE[0]%/*}/web_helpers.bash"

controller_address=198.51.100.1
web=http://$controller_address:8642
login_etc=$lab/login-etc

# Before start_reserving_cluster, so that Slurm's daemons listen where the login node can reach them.
configure_login_node() {
  # shellcheck disable=SC2016 # for the inner shell
  detached --fork unshare --net --mount bash -c 'echo $$ >"$0/login.pid"; exec sleep infinity' "$lab"
  eventually test -s "$lab/login.pid"
  ip link add controller type veth peer name login netns "$(<"$lab/login.pid")"
  ip address add "$controller_address/24" dev controller
  ip link set controller up
  on_login ip address add 198.51.100.2/24 dev login
  on_login ip link set login up
  on_login ip link set lo up
  sed -i "s/^SlurmctldHost=.*/SlurmctldHost=lab($controller_address)/" "$slurm_conf"
}

start_login_node() {
  cp -r /etc/slurm "$login_etc"
  on_login mount --bind "$login_etc" /etc/slurm
  on_login mount -t tmpfs -o mode=755 tmpfs /run/munge
  on_login mount -t tmpfs -o mode=755 tmpfs "${database%/*}"
  detached nsenter -t "$(<"$lab/login.pid")" --net --mount --root --wd munged --force --key-file="$lab/munge.key" \
    --log-file="$lab/login-munged.log" --seed-file="$lab/login-munge.seed"
  eventually on_login sinfo
}

# With --root, since the tests may be running in a chroot.
on_login() { nsenter -t "$(<"$lab/login.pid")" --net --mount --root --wd "$@"; }

# login USER COMMAND...
login() {
  on_login setpriv --reuid "$1" --regid "$(id -g "$1")" --init-groups env -C "$lab/home" "${@:2}"
}

# serve [POLICY_LINE...]: a clean slate, with the server set on both machines and running.
serve() {
  clean_slate "server: $web" "$@"
  cp /etc/slurm/reserve.yaml "$login_etc"
  start_server
}

# start_server [OPTION...]: with no token.
start_server() { start_web_with --munge --listen "${web#http://}" "$@"; }

# How many questions slurmctld has had since sdiag -r, those of sdiag and of the nodes aside.
questions_to_slurmctld() {
  sdiag | awk '$1 ~ /^REQUEST_.*_INFO/ && $1 != "REQUEST_STATS_INFO" {
    match($0, /count:[0-9]+/); sum += substr($0, RSTART + 6, RLENGTH - 6) } END {print sum + 0}'
}
