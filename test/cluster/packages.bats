#!/usr/bin/env bats
# What apt, dnf and rpm do with our packages. These are built by the real recipes, but from empty
# files, and empty packages stand in for Slurm's. The package databases are the sandbox's own, and
# start empty. Each test goes on from where the last one ended.
# bats file_tags=slow, any_release, needs:package_tools
# shellcheck disable=SC2030,SC2031 # output comes from run

source "$BATS_TEST_DIRNAME/helpers.bash"

work=$lab/packages
tree=$work/source
refuse_removal=$BATS_TEST_DIRNAME/../../etc/packaging/refuse-removal
old=22.05.8 patched=22.05.9 next=23.02.1
version=$(grep -oP '^project\(reservectl VERSION \K[0-9.]+' "$BATS_TEST_DIRNAME/../../CMakeLists.txt")
export DEBIAN_FRONTEND=noninteractive

# A source tree whose build installs an empty file for each that the real one does.
make_source_tree() {
  local root=$BATS_TEST_DIRNAME/../.. file
  mkdir -p "$tree"/{etc,docs,libreserve,plugins,tools}
  cp -r "$root/etc/packaging" "$tree/etc"
  touch "$tree"/{CHANGELOG.md,COPYING,README.md,empty}
  {
    echo 'cmake_minimum_required(VERSION 3.20)'
    echo "project(reservectl VERSION $version LANGUAGES NONE)"
    echo 'set(RESERVE_ZSH_DIR share/zsh/site-functions CACHE STRING "")'
    # shellcheck disable=SC2016 # CMake's variables
    (cd "$RESERVE_SANDBOX/stage" && find . -type f | sed -E 's|^\./usr/||
      s|.*/(.*_reserve\.so)$|${RESERVE_PLUGIN_DIR}/\1|; s|.*/(.*\.service)$|${RESERVE_SYSTEMD_DIR}/\1|
      s|.*/_reservectl$|${RESERVE_ZSH_DIR}/_reservectl|; s|^share/doc/reservectl/.*|share/doc/reservectl/manual|') |
      sort -u | while read -r file; do
      echo "install(FILES README.md DESTINATION ${file%/*} RENAME ${file##*/})"
    done
  } >"$tree/CMakeLists.txt"
}

setup_file() {
  local folder
  mkdir -p "$work"/{apt,dnf}
  make_source_tree
  for folder in /var/lib/{dpkg,apt} /var/{cache,log,tmp} /etc/apt; do mount -t tmpfs -o mode=755 tmpfs "$folder"; done
  mkdir -p /var/lib/dpkg/{info,updates} /var/lib/apt/lists /var/log/apt /etc/apt/{apt.conf,preferences}.d
  touch /var/lib/dpkg/status
  echo "deb [trusted=yes] file:$work/apt ./" >/etc/apt/sources.list
}

setup() { rm -rf /etc/slurm/* /run/slurm; }

name_our_plugins() {
  printf '%s\n' JobSubmitPlugins=reserve PrepPlugins=script,reserve >"$slurm_conf"
  echo 'required spank_reserve.so' >/etc/slurm/plugstack.conf
}

pretend_both_services_run() {
  mkdir -p /run/systemd/system
  rm -f /usr/bin/systemctl /usr/sbin/policy-rc.d "$work/systemctl.log"
  printf '#!/bin/sh\necho "$*" >>%s\n' "$work/systemctl.log" | install /dev/stdin /usr/bin/systemctl
}

restarted_in_order() {
  rm -r /run/systemd/system
  same "$(grep -E '(start|stop) ' "$work/systemctl.log" | xargs)" \
    'stop reserve-web.service restart reservectl-sync.service start reserve-web.service'
}

# empty_deb NAME VERSION [DEPENDS]
empty_deb() {
  mkdir -p "$work/empty/DEBIAN"
  printf '%s\n' "Package: $1" "Version: $2" 'Architecture: all' 'Maintainer: none' 'Description: none' \
    ${3:+"Depends: $3"} >"$work/empty/DEBIAN/control"
  dpkg-deb --build "$work/empty" "$work/apt" >/dev/null
}

index_debs() {
  (cd "$work/apt" && dpkg-scanpackages --multiversion . >Packages 2>/dev/null)
  apt-get update -qq
}

# offer_slurm_debs RELEASE: tied together as Debian's are.
offer_slurm_debs() {
  empty_deb slurm-wlm-basic-plugins "$1-1"
  empty_deb slurmctld "$1-1" "slurm-wlm-basic-plugins (= $1-1)"
  empty_deb slurmd "$1-1" "slurm-wlm-basic-plugins (= $1-1)"
  index_debs
}

# offer_our_debs RELEASE
offer_our_debs() {
  empty_deb libslurm-dev "$1-1"
  dpkg -i "$work/apt/libslurm-dev_$1-1_all.deb"
  # The machine's own packages are not in this database, so the build's needs cannot be checked.
  mkdir -p "$work/config/dpkg"
  echo no-check-builddeps >"$work/config/dpkg/buildpackage.conf"
  XDG_CONFIG_HOME=$work/config env -C "$work/apt" "$tree/etc/packaging/build-debs"
  index_debs
}

installed_debs() {
  dpkg-query -W -f '${db:Status-Status} ${Package}\n' 'reservectl*' | awk '$1 == "installed" {print $2}' | xargs
}

deb_release() { dpkg-query -W -f '${source:Upstream-Version}' "$1"; }

@test "apt keeps Slurm back on a controller until our packages are rebuilt, and removes none" {
  empty_deb libcurl4 1
  empty_deb tzdata 1
  offer_slurm_debs $old
  offer_our_debs $old
  apt-get install -y slurmd reservectl-controller reservectl-node
  name_our_plugins
  offer_slurm_debs $patched
  apt-get dist-upgrade -y
  run ! apt-get install -y slurmctld
  prints $old deb_release slurmctld
  prints 'reservectl reservectl-controller reservectl-node reservectl-prep' installed_debs

  offer_our_debs $patched
  pretend_both_services_run
  apt-get dist-upgrade -y
  restarted_in_order
  prints $patched deb_release slurmctld
  has "$(dpkg-query -W reservectl-controller)" "$version+slurm$patched"
}

@test "neither apt nor dpkg removes a plugin that Slurm is told to load" {
  name_our_plugins
  apt-mark auto 'reservectl*'
  apt-get autoremove --purge -y
  run ! apt-get remove -y reservectl
  run ! apt-get purge -y --allow-remove-essential 'reservectl*'
  has "$output" 'cannot be removed, because Slurm needs it'
  for part in controller node prep; do
    run ! dpkg --force-remove-protected --force-depends --purge "reservectl-$part"
    has "$output" "reservectl-$part cannot be removed"
  done
  prints 'reservectl reservectl-controller reservectl-node reservectl-prep' installed_debs
}

@test "on a node, apt upgrades Slurm under our plugins: the gate's to any release, SPANK's within a series" {
  apt-get purge -y --allow-remove-essential reservectl{,-controller} slurmctld
  apt-get install -y --allow-downgrades {slurmd,slurm-wlm-basic-plugins}=$old-1 reservectl-{prep,node}="$version+slurm$old"
  rm "$work"/apt/reservectl*$patched*
  index_debs
  name_our_plugins
  apt-get dist-upgrade -y
  prints $patched deb_release slurmd

  offer_slurm_debs $next
  apt-get dist-upgrade -y
  prints $patched deb_release slurmd
  prints 'reservectl-node reservectl-prep' installed_debs
  rm /etc/slurm/plugstack.conf
  apt-get purge -y --allow-remove-essential reservectl-node
  apt-get dist-upgrade -y
  prints $next deb_release slurmd
  prints reservectl-prep installed_debs
}

# empty_rpm NAME VERSION [SPEC_LINE...]
empty_rpm() {
  printf '%s\n' "Name: $1" "Version: $2" 'Release: 1' 'Summary: none' 'License: none' 'BuildArch: noarch' \
    "${@:3}" %description %files >"$work/empty.spec"
  rpmbuild --quiet -bb --define "_topdir $work/rpmbuild" --define "_rpmdir $work/dnf" "$work/empty.spec"
}

offer_slurm_rpms() {
  empty_rpm slurm "$1"
  empty_rpm slurm-slurmctld "$1" "Requires: slurm = $1"
  createrepo_c --quiet "$work/dnf"
}

dnf() {
  command dnf -y --releasever 9 --nogpgcheck --refresh --setopt reposdir= --repofrompath "own,$work/dnf" "$@"
}

installed_rpms() { rpm -qa --qf '%{NAME}\n' 'reservectl*' | LC_ALL=C sort | xargs; }

@test "neither dnf nor rpm removes a plugin that Slurm is told to load, even to upgrade Slurm" {
  export HOME=$work # where Debian's rpm keeps its database
  rm -f /usr/include/slurm/slurm_version.h
  mkdir -p /usr/include/slurm
  echo '#define SLURM_VERSION_NUMBER 0x160508' >/usr/include/slurm/slurm_version.h
  env -C "$work/dnf" "$tree/etc/packaging/build-rpms" --quiet --nodeps --define 'debug_package %{nil}'
  empty_rpm system 9 'Provides: /bin/sh coreutils grep sed libcurl tzdata'
  offer_slurm_rpms $old
  dnf install reservectl-controller reservectl-node
  pretend_both_services_run
  dnf reinstall reservectl-controller
  restarted_in_order
  name_our_plugins
  offer_slurm_rpms $patched
  run ! dnf install --allowerasing slurm-slurmctld-$patched
  has "$output" protected
  run ! dnf remove reservectl-prep
  run ! rpm -e reservectl{,-controller,-node,-prep}
  has "$output" 'cannot be removed, because Slurm needs it'
  prints 'reservectl reservectl-controller reservectl-node reservectl-prep' installed_rpms

  # What is left is a compute node.
  RESERVE_FORCE_REMOVAL=1 rpm -e reservectl{,-controller} slurm-slurmctld
  dnf upgrade
  prints $patched rpm -q --qf '%{VERSION}' slurm
  rm /etc/slurm/*
  dnf remove --setopt=protected_packages= 'reservectl*'
  prints "" installed_rpms
}

# is_needed PART SLURM_CONF_LINE...
is_needed() {
  printf '%s\n' ClusterName=lab "${@:2}" >"$slurm_conf"
  run -1 "$refuse_removal" "$1"
  has "$output" "reservectl-$1 cannot be removed"
}

@test "a plugin is found however the configuration names it, and nothing else is taken for it" {
  is_needed controller 'jobsubmitplugins = "lua,job_submit/reserve" # ours'
  is_needed controller "JobSubmitPlugins=lua,\\" reserve
  is_needed controller PrologSlurmctld=/usr/sbin/reserve-gate
  printf '#!/bin/sh\nexec reserve-gate\n' >"$work/prolog"
  is_needed controller "PrologSlurmctld=$work/prolog"
  printf 'PrepPlugins=reserve,script' >/etc/slurm/lab.inc
  is_needed prep 'Include %c.inc'
  has "$output" '/etc/slurm/lab.inc: PrepPlugins=reserve,script'
  mkdir "$work/spank.d"
  echo 'include spank.d/*.conf' >"$work/spank.conf"
  echo 'required /usr/lib64/slurm/spank_reserve.so mode=warn' >"$work/spank.d/gpu.conf"
  is_needed node "PlugStackConfig=$work/spank.conf"

  mkdir -p /run/slurm/conf
  mv /etc/slurm/lab.inc /run/slurm/conf/slurm.conf
  is_needed prep
  mv /run/slurm/conf/slurm.conf "$work/other.conf"
  echo "SLURMD_OPTIONS=\"-f $work/other.conf\"" >/etc/default/slurmd
  is_needed prep
  rm /etc/default/slurmd

  printf '%s\n' '#JobSubmitPlugins=reserve' 'JobSubmitPlugins=preserve,reserved' 'PrepPlugins=script # ,reserve' \
    'Include slurm.conf' >"$slurm_conf"
  echo '# required spank_reserve.so' >/etc/slurm/plugstack.conf
  for part in controller prep node; do "$refuse_removal" $part; done
}
