# git archive --prefix=reservectl-0.1.0/ -o ~/rpmbuild/SOURCES/reservectl-0.1.0.tar.gz HEAD
# rpmbuild -bb etc/packaging/reservectl.spec
%{!?slurm_release: %global slurm_release %(rpm -q --qf '%%{VERSION}' slurm-devel)}
%global slurm_series %(echo %{slurm_release} | cut -d. -f1,2)
%{!?_unitdir: %global _unitdir /usr/lib/systemd/system}

Name:           reservectl
Version:        0.1.0
Release:        1%{?dist}
Summary:        Give teams their own Slurm nodes
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz
BuildRequires:  gcc-c++ >= 12, libstdc++-static, cmake >= 3.20, make, scdoc, slurm-devel
BuildRequires:  sqlite-devel, yaml-cpp-devel, fmt-devel, cli11-devel, json-devel, libmicrohttpd-devel
BuildRequires:  libcurl-devel, munge-devel
Requires:       libcurl

%description
Once a team holds nodes, its jobs run only there and nobody else's do, while users run sbatch
unchanged. This package has the command for administrators and users, and the manual.

%package controller
Summary:        The job_submit plugin, gate and sync service of reservectl
Requires:       %{name} = %{version}-%{release}
Requires:       %{name}-prep = %{version}-%{release}
Requires:       slurm-slurmctld = %{slurm_release}

%description controller
Tied to one Slurm release, as slurmctld will not start with any other's plugin.

%package prep
Summary:        The PrEp plugin of reservectl
Requires:       slurm = %{slurm_release}

%description prep
Lets slurmctld check each starting job. Every compute node needs it too, as slurmd will not start
without a plugin that slurm.conf lists, or with one that was built for another Slurm release.

%package node
Summary:        The SPANK plugin of reservectl
Requires:       slurm >= %{slurm_series}, slurm < %{slurm_series}.999

%description node
For compute and login nodes: checks that each task uses only the GPUs that it was given.

%package web
Summary:        The Nodes page of reservectl
Requires:       %{name}-controller = %{version}-%{release}

%description web
The Nodes page, its API and Prometheus metrics.

%prep
%setup -q

%build
%{?set_build_flags}
cmake -S . -B build -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_SBINDIR=%{_sbindir} \
  -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=OFF -DRESERVE_PLUGIN_DIR=%{_libdir}/slurm \
  -DRESERVE_SYSTEMD_DIR=%{_unitdir} %{?cmake_options}
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build

%files
%license COPYING
%{_bindir}/reservectl
%{_datadir}/bash-completion/completions/reservectl
%{_datadir}/zsh/site-functions/_reservectl
%doc %{_datadir}/doc/reservectl
%{_mandir}/man1/reservectl.1*
%{_mandir}/man5/reserve.yaml.5*

%files controller
%{_libdir}/slurm/job_submit_reserve.so
%{_sbindir}/reserve-gate
%{_unitdir}/reservectl-sync.service
%{_mandir}/man8/job_submit_reserve.8*
%{_mandir}/man8/reserve-gate.8*

%files prep
%{_libdir}/slurm/prep_reserve.so
%{_mandir}/man8/prep_reserve.8*

%files node
%{_libdir}/slurm/spank_reserve.so
%{_mandir}/man8/spank_reserve.8*

%files web
%{_sbindir}/reserve-web
%{_unitdir}/reserve-web.service
%{_mandir}/man8/reserve-web.8*
