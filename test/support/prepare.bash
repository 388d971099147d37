# shellcheck shell=bash
# Gets a Debian machine ready to build the project and run throwaway clusters.
#
# Compilers and libraries are installed with apt. Slurm, munge and MariaDB are not: installing
# them would add users and services, or upgrade a Slurm that the machine already has. They are
# unpacked into a folder, which test/support/sandbox lays over /usr.

source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build_dir=${RESERVE_BUILD_DIR:-$source_dir/build}

build_packages=(g++ cmake ninja-build libsqlite3-dev libyaml-cpp-dev libfmt-dev libcli11-dev
  nlohmann-json3-dev libmicrohttpd-dev libcurl4-openssl-dev libmunge-dev scdoc iproute2 procps util-linux mount)
slurm_packages=(slurmctld slurmd slurm-client slurm-wlm-basic-plugins libslurm-dev munge)
# shellcheck disable=SC2034 # for those who source this file
test_packages=(catch2 librapidcheck-dev bats jq sqlite3 binutils strace python3 bsdutils tzdata curl)
# shellcheck disable=SC2034
accounting_packages=(slurmdbd slurm-wlm-mysql-plugin mariadb-server)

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

update_package_lists() {
  [[ -z ${package_lists_updated:-} ]] || return 0
  command -v apt-get >/dev/null || {
    echo "This needs Debian 12 or 13. To build elsewhere, see docs/install.md." >&2
    return 1
  }
  # One broken third-party source should not stop us; a missing package is reported later.
  quietly as_root apt-get update || true
  package_lists_updated=yes
}

install_packages() {
  local package missing=()
  for package; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  update_package_lists
  quietly as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

# The given packages, their own parts, and whatever else they need that the machine lacks.
packages_to_unpack() {
  apt-get install --simulate --no-install-recommends -o Dir::State::status=/dev/null "$@" |
    awk '$1 == "Inst" && $2 ~ /slurm|munge|mariadb/ {print $2}'
  apt-get install --simulate --no-install-recommends "$@" | awk '$1 == "Inst" {print $2}'
}

unpack_packages() {
  local root=$build_dir/packages package program
  [[ $(printf '%s\n' "$@" | grep -cvxFf "$root/unpacked" 2>/dev/null) != 0 ]] || return 0
  echo "Unpacking $* (nothing is installed)"
  update_package_lists
  mkdir -p "$root"/{debs,usr/{bin,sbin,lib}}
  ln -sfn -t "$root" usr/bin usr/sbin usr/lib
  packages_to_unpack "$@" | sort -u | (cd "$root/debs" && quietly xargs apt-get download)
  for package in "$root"/debs/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
  done
  rm -r "$root/debs"
  # What update-alternatives would have done.
  for program in "$root"/usr/*bin/*-wlm; do
    [[ ! -e $program ]] || ln -sf "${program##*/}" "${program%-wlm}"
  done
  printf '%s\n' "$@" >>"$root/unpacked"
}

# slurmdbd dies with "allowed number of columns (=0)" on the libmariadb of Debian 13 and later, so
# it gets Debian 12's, in a folder that only start_accounting looks in.
unpack_older_libmariadb() {
  local folder=$build_dir/packages/usr/lib/libmariadb-for-slurmdbd lists=$build_dir/bookworm
  [[ ! -e $folder ]] && ! grep -q '^VERSION_CODENAME=bookworm' /etc/os-release || return 0
  local options=(-o Dir::Etc::SourceList="$lists/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$lists/lists" -o Dir::Cache="$lists" -o APT::Sandbox::User="$(id -un)")
  mkdir -p "$lists/lists/partial"
  echo "deb [signed-by=$(compgen -G '/usr/share/keyrings/debian-archive-keyring.*' | tail -n 1)] $(debian_mirror) bookworm main" \
    >"$lists/sources.list"
  quietly apt-get "${options[@]}" update
  (cd "$lists" && quietly apt-get "${options[@]}" download libmariadb3/bookworm)
  dpkg-deb -x "$lists"/libmariadb3_*.deb "$lists/files"
  install -D -t "$folder" "$lists"/files/usr/lib/*/libmariadb.so.3
  rm -r "$lists"
}

debian_mirror() {
  update_package_lists
  # shellcheck disable=SC2016 # apt's own placeholder
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

# As a number, such as 2205.
unpacked_slurm_release() {
  local number
  number=$(grep -oP 'define SLURM_VERSION_NUMBER\s+\K\w+' "$build_dir/packages/usr/include/slurm/slurm_version.h")
  printf '%d%02d\n' $((number >> 16)) $((number >> 8 & 255))
}

# configure FOLDER [CMAKE_OPTION...]: a build against the unpacked Slurm, for the sandbox's /usr.
configure() {
  local folder=$1 launcher options
  shift
  read -ra options <<<"${RESERVE_CMAKE_OPTIONS:-}"
  launcher=$(command -v ccache || true)
  quietly cmake -S "$source_dir" -B "$folder" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER="$launcher" \
    -DCMAKE_BUILD_TYPE=Sandbox -DCMAKE_CXX_FLAGS_SANDBOX="-O1 -g1" -DCMAKE_UNITY_BUILD_BATCH_SIZE=32 \
    -DSLURM_PREFIX="$build_dir/packages/usr" -DCMAKE_INSTALL_PREFIX=/usr \
    -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=OFF \
    -DRESERVE_PLUGIN_DIR="/usr/lib/$(g++ -print-multiarch)/slurm-wlm" "${options[@]}" "$@"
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
    build_and_stage -DBUILD_TESTING=OFF -DCMAKE_UNITY_BUILD=ON "$@"
  fi
}

# prepare_machine [PACKAGE...]: Slurm, what the build needs, and any further packages.
prepare_machine() {
  install_packages "${build_packages[@]}" "$@"
  unpack_packages "${slurm_packages[@]}"
}
