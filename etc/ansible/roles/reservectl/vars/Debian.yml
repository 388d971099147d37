---
# Slurm's headers are left out: installing their package could upgrade Slurm.
reservectl_system:
  compiler: g++
  compiler_packages: [g++]
  packages: [make, cmake, binutils, scdoc, libsqlite3-dev, libcctz-dev, libyaml-cpp-dev, libfmt-dev, libcli11-dev,
             nlohmann-json3-dev, libmicrohttpd-dev, libcurl4-openssl-dev, libmunge-dev]
