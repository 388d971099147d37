# shellcheck shell=bash
# shellcheck disable=SC2034 # for test/run toolchains

# choose_set NAME: sets cmake, munge and from_conda to conda-forge's packages, and from_debian to those
# that conda-forge has no build of, or no old one. docs/building.md compares them with the distributions' own.
choose_set() {
  local cctz=(libcctz2/bullseye libcctz-dev/bullseye)
  cmake=cmake=3.20.2 munge=munge=0.5.13
  from_debian=(libmicrohttpd12/bullseye libmicrohttpd-dev/bullseye libcli11-dev/bookworm "${cctz[@]}")
  case $1 in
    oldest)
      from_conda=(gxx_linux-64=11.1 sysroot_linux-64=2.34 sqlite=3.34.0 fmt=8.1.1 yaml-cpp=0.6.3
        nlohmann_json=3.10.2 libcurl=7.76.1 catch2=2)
      ;;
    el8)
      from_conda=(gxx_linux-64=14 sysroot_linux-64=2.28 sqlite=3.26.0 fmt=6.2.1 yaml-cpp=0.6.2
        nlohmann_json=3.6.1 libcurl=7.61.1 catch2=2)
      ;;
    newest)
      cmake=cmake munge=munge
      from_conda=(gxx_linux-64 sysroot_linux-64=2.34 libsqlite 'fmt>=12.2' yaml-cpp nlohmann_json cli11
        libmicrohttpd libcurl catch2)
      from_debian=("${cctz[@]}")
      ;;
    *) return 1 ;;
  esac
}
