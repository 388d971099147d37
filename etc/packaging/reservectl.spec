# For EL8, EL9 and EL10 with EPEL. etc/packaging/build-rpms builds it, and docs/building.md has the
# macros that you can define: slurm_prefix, gcc_toolset and cmake_options.

%if 0%{?rhel} == 8
%{!?gcc_toolset: %global gcc_toolset 14}
%endif
%{!?_unitdir: %global _unitdir /usr/lib/systemd/system}

%if %{defined slurm_prefix}
# A Slurm that rpm knows nothing about: we cannot require it, and must record where its library is.
%global slurm_root %{slurm_prefix}
%global plugin_dir %(ls -d %{slurm_prefix}/lib64/slurm 2>/dev/null || echo %{slurm_prefix}/lib/slurm)
%global slurm_options -DSLURM_PREFIX=%{slurm_prefix}
%global __requires_exclude ^libslurm
%global __brp_check_rpaths %{nil}
%else
%global slurm_root /usr
%global plugin_dir %{_libdir}/slurm
%global slurm_options -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=OFF
%endif

# The release that the plugins are compiled for. It is 0.00.0 until the headers are installed.
%global slurm_number %(grep -hs 'define SLURM_VERSION_NUMBER' %{slurm_root}/include/slurm/slurm_version.h | grep -o '0x[0-9a-fA-F]*' || echo 0)
%global slurm_series %(printf %%d.%%02d $((%{slurm_number} >> 16)) $((%{slurm_number} >> 8 & 255)))
%global slurm_release %{slurm_series}.%(echo $((%{slurm_number} & 255)))

# Slurm loads the plugins by path; they are no libraries for others.
%global __provides_exclude _reserve[.]so
# No test runs on a build with link-time optimisation.
%global _lto_cflags %{nil}

# Installing enables and starts nothing, whatever systemd's presets say.
%define before_removal() \
if [ $1 -eq 0 ] && [ -d /run/systemd/system ]; then \
  systemctl disable --now %1 || : \
fi \
%{nil}
# Fails, and so keeps the package, while Slurm needs that part.
%define refuse_removal() \
[ $1 -ne 0 ] || %{_libexecdir}/%{name}-%1/refuse-removal %1 %{?slurm_prefix:%{slurm_prefix}/etc/slurm.conf} || exit 1 \
%{nil}
%define after_removal \
if [ $1 -eq 0 ] && [ -d /run/systemd/system ]; then \
  systemctl daemon-reload || : \
fi \
%{nil}

Name:           reservectl
Version:        0.3.0
# Slurm's release is in ours, so that dnf takes a rebuild for an upgrade.
Release:        1.slurm%{slurm_release}%{?dist}
Summary:        Give teams their own Slurm nodes
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz
%if %{defined gcc_toolset}
BuildRequires:  gcc-toolset-%{gcc_toolset}-gcc-c++, gcc-toolset-%{gcc_toolset}-annobin-plugin-gcc
%else
BuildRequires:  gcc-c++ >= 11, libstdc++-static
%endif
BuildRequires:  cmake >= 3.20, make, scdoc
BuildRequires:  sqlite-devel, cctz-devel, yaml-cpp-devel, fmt-devel, cli11-devel, json-devel, libmicrohttpd-devel
BuildRequires:  libcurl-devel, munge-devel
%if %{undefined slurm_prefix}
# SchedMD's packages and EPEL's have the same names.
BuildRequires:  slurm-devel >= 22.05
%endif
# Loaded when first used, so rpm does not see it.
Requires:       libcurl
Requires:       tzdata

%description
Once a team holds nodes, its jobs run only there and nobody else's do, while
users run sbatch unchanged. This package has the command for administrators and
users, and the manual.

%package controller
Summary:        The job_submit plugin, gate and sync service of reservectl
Requires:       %{name} = %{version}-%{release}
Requires:       %{name}-prep = %{version}-%{release}
%if %{undefined slurm_prefix}
Requires:       slurm-slurmctld = %{slurm_release}
%endif
Requires(preun): coreutils, grep, sed

%description controller
Tied to one Slurm release, as slurmctld will not start with any other's plugin.

%package prep
Summary:        The PrEp plugin of reservectl
%if %{undefined slurm_prefix}
Requires:       slurm
%endif
Requires(preun): coreutils, grep, sed

%description prep
Lets slurmctld check each starting job. Every compute node needs it too, as
slurmd will not start without a plugin that slurm.conf lists. It loads under any
Slurm release.

%package node
Summary:        The SPANK plugin of reservectl
%if %{undefined slurm_prefix}
Requires:       slurm >= %{slurm_series}, slurm < %{slurm_series}.999
%endif
Requires(preun): coreutils, grep, sed

%description node
For compute and login nodes: checks that each task uses only the GPUs that it
was given.

%package web
Summary:        The server of reservectl
Requires:       %{name}-controller = %{version}-%{release}

%description web
Serves the command to users and team leads, the Nodes page, its API and
Prometheus metrics.

%prep
%setup -q

%build
%if %{defined gcc_toolset}
. /opt/rh/gcc-toolset-%{gcc_toolset}/enable
%endif
%set_build_flags
cmake -S . -B build -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF \
  -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_SBINDIR=%{_sbindir} \
  -DRESERVE_PLUGIN_DIR=%{plugin_dir} -DRESERVE_SYSTEMD_DIR=%{_unitdir} \
  %{slurm_options} %{?cmake_options}
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build
mkdir -p %{buildroot}%{_sysconfdir}/dnf/protected.d
install -D -t %{buildroot}%{_libexecdir}/%{name}-controller etc/packaging/restart-services
for part in controller prep node; do
  install -D -t %{buildroot}%{_libexecdir}/%{name}-$part etc/packaging/refuse-removal
  # Or dnf --allowerasing would make way for an upgrade of Slurm by removing the plugin.
  echo %{name}-$part >%{buildroot}%{_sysconfdir}/dnf/protected.d/%{name}-$part.conf
done

# rpm goes on with the other packages after one has refused, and the controller's needs this one.
%preun
if [ -e %{_libexecdir}/%{name}-controller/refuse-removal ]; then
%refuse_removal controller
fi

# Not in %%post, which runs before the server's new files are in place.
%posttrans controller
%{_libexecdir}/%{name}-controller/restart-services

%preun controller
%refuse_removal controller
%before_removal reservectl-sync.service

%postun controller
%after_removal

%preun prep
%refuse_removal prep

%preun node
%refuse_removal node

%post web
[ ! -d /run/systemd/system ] || systemctl daemon-reload || :

%preun web
%before_removal reserve-web.service

%postun web
%after_removal

%files
%license COPYING
%{_bindir}/reservectl
%{_datadir}/bash-completion
%{_datadir}/zsh
%doc %{_datadir}/doc/reservectl
%{_mandir}/man1/reservectl.1*
%{_mandir}/man5/reserve.yaml.5*

%files controller
%{plugin_dir}/job_submit_reserve.so
%{_libexecdir}/%{name}-controller
%{_sysconfdir}/dnf/protected.d/%{name}-controller.conf
%{_sbindir}/reserve-gate
%{_unitdir}/reservectl-sync.service
%{_mandir}/man8/job_submit_reserve.8*
%{_mandir}/man8/reserve-gate.8*

%files prep
%license COPYING
%{plugin_dir}/prep_reserve.so
%{_libexecdir}/%{name}-prep
%{_sysconfdir}/dnf/protected.d/%{name}-prep.conf
%{_mandir}/man8/prep_reserve.8*

%files node
%license COPYING
%{plugin_dir}/spank_reserve.so
%{_libexecdir}/%{name}-node
%{_sysconfdir}/dnf/protected.d/%{name}-node.conf
%{_mandir}/man8/spank_reserve.8*

%files web
%{_sbindir}/reserve-web
%{_unitdir}/reserve-web.service
%{_mandir}/man8/reserve-web.8*
