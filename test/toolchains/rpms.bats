#!/usr/bin/env bats
# The RPMs on Debian. Empty packages stand in for Slurm's and EL's, and a script for systemctl.
# Each test goes on from where the last one ended.

# shellcheck source=../cluster/helpers.bash
source "$BATS_TEST_DIRNAME/../cluster/helpers.bash"

packaging=$BATS_TEST_DIRNAME/../../etc/packaging
work=$lab/rpms
release=$(slurmd -V | cut -d ' ' -f 2)

rpm() { command rpm --dbpath "$work/database" "$@"; }

# build_rpms FOLDER OPTION...: with EL9's compiler, library folder and hardening, but unoptimised.
build_rpms() {
  mkdir -p "$1"
  CXX=g++-11 LDFLAGS=-Wl,-z,relro,-z,now CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=/tmp \
    env -C "$1" "$packaging/build-rpms" --nodeps --define '_libdir /usr/lib64' \
    --define 'optflags -O0 -Werror -D_GLIBCXX_ASSERTIONS -fstack-protector-strong' "${@:2}"
}

# stand_in NAME VERSION PROVIDES...: prints the path of an empty package.
stand_in() {
  {
    printf '%s\n' "Name: $1" "Version: $2" "Release: 1.el9" "Summary: none" "License: none" "BuildArch: noarch"
    printf 'Provides: %s\n' "stand-in-$1" "${@:3}"
    printf '%s\n' %description %files
  } >"$work/stand-in.spec"
  rpmbuild --quiet -bb --define "_topdir $work/stand-ins" "$work/stand-in.spec" >&2
  echo "$work/stand-ins/RPMS/noarch/$1-$2-1.el9.noarch.rpm"
}

# slurm_stand_ins VERSION: installs them, in place of any others.
slurm_stand_ins() {
  rpm -U --oldpackage "$(stand_in slurm "$1" "$(rpm -qpR "$work"/usual/*.rpm | grep -m 1 ^libslurm)")" \
    "$(stand_in slurm-slurmctld "$1")"
}

setup_file() {
  local libraries
  build_rpms "$work/usual"
  mapfile -t libraries < <(rpm -qpR "$work"/usual/*.rpm | grep -E '\.so|^rtld' | grep -v ^libslurm | sort -u)
  rpm -i "$(stand_in system 9 /bin/sh coreutils grep sed libcurl tzdata "${libraries[@]}")"
  mkdir -p /run/systemd/system
  rm -f /usr/bin/systemctl
  install /dev/stdin /usr/bin/systemctl <<SCRIPT
#!/bin/sh
[ "\$2" != is-active ] || exec test -e "$work/services-run"
echo "\$*" >>"$work/systemctl.log"
SCRIPT
}

setup() { : >"$work/systemctl.log"; }

systemctl_calls() { LC_ALL=C sort -u "$work/systemctl.log" | paste -s -d ,; }

# build_requires EL_RELEASE
build_requires() { rpmspec -q --buildrequires --define "rhel $1" "$packaging/reservectl.spec"; }

@test "EL8 builds with gcc-toolset, and EL9 and EL10 with their own compiler" {
  has "$(build_requires 8)" gcc-toolset-14-gcc-c++
  never_prints "gcc-c++ >=" build_requires 8
  has "$(rpmspec -P --define 'rhel 8' "$packaging/reservectl.spec")" ". /opt/rh/gcc-toolset-14/enable"
  for el in 9 10; do
    has "$(build_requires $el)" "gcc-c++ >= 11"
    never_prints gcc-toolset build_requires $el
  done
}

@test "there are five packages, with Slurm's release in theirs" {
  same "$(rpm -qp --qf '%{NAME} %{RELEASE}\n' "$work"/usual/*.rpm | LC_ALL=C sort)" \
    "$(printf "reservectl%s 1.slurm$release\n" '' -controller -node -prep -web)"
}

@test "the package for every compute node needs no library but libc" {
  same "$(rpm -qpR "$work"/usual/reservectl-prep-*.rpm | grep -oP '^lib[^.]+' | sort -u)" libc
}

@test "with another micro release of Slurm, only the plugins for nodes can be installed" {
  slurm_stand_ins "${release%.*}.99"
  run ! rpm -i --test "$work"/usual/*.rpm
  has "$output" "slurm-slurmctld = $release is needed by reservectl-controller"
  rpm -i --test "$work"/usual/reservectl-{node,prep}-*.rpm
  slurm_stand_ins 99.05.0
  run ! rpm -i --test "$work"/usual/reservectl-node-*.rpm
  has "$output" "slurm < ${release%.*}.999 is needed"
}

@test "installing enables and starts nothing" {
  slurm_stand_ins "$release"
  rpm -i "$work"/usual/*.rpm
  prints daemon-reload systemctl_calls
  has "$(</usr/lib/systemd/system/reservectl-sync.service)" "ExecStart=/usr/bin/reservectl sync"
}

@test "the installed plugins steer a job on a real cluster" {
  configure_cluster
  add_to_slurm_conf "PluginDir=$(echo /usr/lib/*/slurm-wlm):/usr/lib64/slurm"
  echo "required spank_reserve.so" >/etc/slurm/plugstack.conf
  configure_reservectl
  start_cluster
  reservectl reserve vision gpu4
  run -0 as alice srun --quiet --gpu-report printenv SLURMD_NODENAME
  has "$output" "node=gpu4 "
  same "${lines[-1]}" gpu4
}

@test "an upgrade restarts the services that run" {
  touch "$work/services-run"
  rpm --reinstall "$work"/usual/*.rpm
  prints "daemon-reload,restart reservectl-sync.service,start reserve-web.service,stop reserve-web.service" systemctl_calls
}

@test "removal stops the services, and keeps the database" {
  RESERVE_FORCE_REMOVAL=1 rpm -e reservectl{,-controller,-node,-prep,-web}
  prints "daemon-reload,disable --now reserve-web.service,disable --now reservectl-sync.service" systemctl_calls
  ls "$database"
  prints "" find /usr/{bin,sbin,lib64} -name '*reserve*'
}

@test "for a Slurm under a prefix, the plugins go there and no Slurm package is required" {
  local prefix=/usr/local/slurm
  mkdir -p $prefix/{include,lib/slurm}
  cp -r /usr/include/slurm $prefix/include
  cp -P /usr/lib/*/libslurm.so* $prefix/lib
  build_rpms "$work/prefix" --define "slurm_prefix $prefix"
  rpm -e slurm slurm-slurmctld
  rpm -i "$work"/prefix/*.rpm
  ls $prefix/lib/slurm/{job_submit,prep,spank}_reserve.so
  has "$(ldd /usr/bin/reservectl)" "=> $prefix/lib/libslurm.so"
}
