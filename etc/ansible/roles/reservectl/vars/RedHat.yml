---
# Some of these are in CRB and EPEL. Slurm's headers are left out: installing their package could
# upgrade Slurm.
reservectl_needs_toolset: "{{ ansible_facts.distribution_major_version | int < 9 }}"
reservectl_system:
  compiler: "{{ '/opt/rh/gcc-toolset-14/root/usr/bin/g++' if reservectl_needs_toolset else 'g++' }}"
  compiler_packages: ["{{ 'gcc-toolset-14-gcc-c++' if reservectl_needs_toolset else 'gcc-c++' }}"]
  packages: [make, cmake, binutils, scdoc, libstdc++-static, sqlite-devel, cctz-devel, yaml-cpp-devel, fmt-devel,
             cli11-devel, json-devel, libmicrohttpd-devel, libcurl-devel, munge-devel]
