# A template: build.sh fills it in, and lays out the files beforehand.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
# Every rpm can read this, whatever the default of the one that builds.
%global _binary_payload w6.gzdio
# The libraries that a portable package carries are neither offered to other packages nor asked of them.
%global __provides_exclude_from ^/usr/lib/rdmawatch/
%{?carried:%global __requires_exclude ^(%{carried})}

Name: rdmawatch
Version: @VERSION@
Release: @RELEASE@%{?dist}
Summary: @SUMMARY@
License: MIT%{?carried: AND Apache-2.0 AND BSD-3-Clause AND BSL-1.0 AND blessing AND LGPL-2.1-or-later AND GPL-3.0-only WITH GCC-exception-3.1}
Packager: @MAINTAINER@

%description
@DESCRIPTION@

%install
cp -a %{tree}/. %{buildroot}

%post
if [ -d /run/systemd/system ]; then systemd-sysusers rdmawatch.conf || :; systemctl daemon-reload || :; fi

%triggerpostun -- rdmawatch < 0.2.0
@KEEP_UMAD_RULE@
keep_umad_rule
apply_udev_rules

%preun
if [ "$1" -eq 0 ] && [ -d /run/systemd/system ]; then systemctl disable --now @UNITS@ || :; fi

%postun
link=/etc/udev/rules.d/90-rdmawatch-umad.rules
if [ "$1" -eq 0 ]; then case $(readlink "$link") in /usr/share/rdmawatch/*) rm "$link" ;; esac; fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  if [ "$1" -ge 1 ]; then systemctl try-restart @UNITS@ || :; fi
fi

%files -f %{tree}.files
%dir /etc/rdmawatch
%config(noreplace) /etc/rdmawatch/rdmawatch.yaml
