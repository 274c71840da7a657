# A template: build.sh fills it in, and lays out the files beforehand.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none

Name: rdmawatch
Version: @VERSION@
Release: @RELEASE@%{?dist}
Summary: @SUMMARY@
License: MIT
Packager: @MAINTAINER@

%description
@DESCRIPTION@

%install
cp -a %{tree}/. %{buildroot}

%post
if [ -d /run/systemd/system ]; then systemd-sysusers rdmawatch.conf || :; systemctl daemon-reload || :; fi

%preun
if [ "$1" -eq 0 ] && [ -d /run/systemd/system ]; then systemctl disable --now @UNITS@ || :; fi

%postun
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  if [ "$1" -ge 1 ]; then systemctl try-restart @UNITS@ || :; fi
fi

%files -f %{tree}.files
%dir /etc/rdmawatch
%config(noreplace) /etc/rdmawatch/rdmawatch.yaml
/usr/share/rdmawatch
%doc /usr/share/doc/rdmawatch
