# shellcheck shell=bash
# Gets a machine ready to build the project and run throwaway clusters. They have the distribution's
# Slurm, or the one that is installed under the prefix RESERVE_SLURM.

source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
own_slurm=${RESERVE_SLURM:+$(realpath -m "$RESERVE_SLURM")}
build_dir=${RESERVE_BUILD_DIR:-$source_dir/build${own_slurm:+/prefix${own_slurm//\//-}}}
slurm_prefix=${own_slurm:-$build_dir/packages/usr}

# shellcheck source=packages.bash
source "$source_dir/test/support/packages.bash"
# shellcheck source=own_slurm.bash
source "$source_dir/test/support/own_slurm.bash"

build_packages=(g++ cmake ninja-build libsqlite3-dev libcctz-dev libyaml-cpp-dev libfmt-dev libcli11-dev
  nlohmann-json3-dev libmicrohttpd-dev libcurl4-openssl-dev libmunge-dev scdoc iproute2 procps util-linux mount python3)
slurm_packages=(slurmctld slurmd slurm-client slurm-wlm-basic-plugins libslurm-dev munge)
# shellcheck disable=SC2034 # for those who source this file
test_packages=(catch2 librapidcheck-dev bats jq sqlite3 binutils strace bsdutils tzdata curl)

fail() {
  echo "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    printf '%s\nFailed: %s\n' "$output" "$*" >&2
    return 1
  }
}

# As a number, such as 2205.
slurm_release_under_test() {
  local number
  number=$(grep -oP 'define SLURM_VERSION_NUMBER\s+\K\w+' "$slurm_prefix/include/slurm/slurm_version.h")
  printf '%d%02d\n' $((number >> 16)) $((number >> 8 & 255))
}

# slurm_plugin FILE: its path in the Slurm under test, or nothing.
slurm_plugin() {
  local path
  for path in "$slurm_prefix"/{lib*/slurm,lib/*/slurm*}/"$1"; do
    [[ ! -e $path ]] || { echo "$path" && return; }
  done
}

# As the sandbox sees it.
plugin_folder() {
  local path
  path=$(slurm_plugin auth_munge.so)
  dirname "${own_slurm:-/usr}${path#"$slurm_prefix"}"
}

# configure FOLDER [CMAKE_OPTION...]: a build against the Slurm under test, for the sandbox's /usr.
configure() {
  local folder=$1 launcher options
  shift
  read -ra options <<<"${RESERVE_CMAKE_OPTIONS:-}"
  launcher=$(command -v ccache || true)
  quietly cmake -S "$source_dir" -B "$folder" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER="$launcher" \
    -DCMAKE_BUILD_TYPE=Sandbox -DCMAKE_CXX_FLAGS_SANDBOX="-O1 -g1" \
    -DSLURM_PREFIX="$slurm_prefix" -DSLURM_CONF_DIR=/etc/slurm -DSLURM_BIN_DIR=/usr/bin -DCMAKE_INSTALL_PREFIX=/usr \
    -DCMAKE_INSTALL_RPATH_USE_LINK_PATH="${own_slurm:+ON}" -DRESERVE_PLUGIN_DIR="$(plugin_folder)" "${options[@]}" "$@"
}

# build_and_stage [CMAKE_OPTION...]: builds, and installs where the sandbox will look.
build_and_stage() {
  configure "$build_dir" "$@"
  echo "Building"
  quietly cmake --build "$build_dir" --parallel "$(nproc)" -- -k 0
  quietly env DESTDIR="$build_dir/stage" cmake --install "$build_dir"
}

# build_for_use [CMAKE_OPTION...]: for the demo and the like. Leaves the tests out, unless this build
# has them already.
build_for_use() {
  if [[ -e $build_dir/CMakeCache.txt ]]; then
    build_and_stage "$@"
  else
    build_and_stage -DBUILD_TESTING=OFF "$@"
  fi
}

# prepare_machine [PACKAGE...]: Slurm, what the build needs, and any further packages.
prepare_machine() {
  if [[ -n $own_slurm ]]; then check_own_slurm; else require_apt; fi
  install_packages "${build_packages[@]}" "$@"
  rm -f "$build_dir/own-slurm"
  if [[ -n $own_slurm ]]; then
    prepare_own_slurm
  else
    unpack_packages "${slurm_packages[@]}"
    (($(slurm_release_under_test) >= 2205)) ||
      fail "This distribution's Slurm is older than 22.05. Name a newer one with --slurm PREFIX."
  fi
}

prepare_accounting() {
  if [[ -z $own_slurm ]]; then
    unpack_packages slurmdbd slurm-wlm-mysql-plugin mariadb-server
  elif [[ -e $own_slurm/sbin/slurmdbd && -n $(slurm_plugin accounting_storage_mysql.so) ]]; then
    unpack_packages mariadb-server
  else
    fail "The Slurm in $own_slurm has no slurmdbd with accounting_storage_mysql.so, which the tests need."
  fi
  unpack_older_libmariadb
}
