#!/bin/sh
set -e
case $1 in configure | abort-upgrade | abort-deconfigure | abort-remove) ;; *) exit 0 ;; esac

@KEEP_UMAD_RULE@

if [ "$1" = configure ] && dpkg --compare-versions "${2-}" lt-nl 0.2.0; then
  keep_umad_rule
  apply_udev_rules
fi

# Only the node's own service is enabled, and it stays off once the admin has disabled it.
if deb-systemd-helper --quiet was-enabled rdmawatch.service; then
  deb-systemd-helper enable rdmawatch.service >/dev/null || true
else
  deb-systemd-helper update-state rdmawatch.service >/dev/null || true
fi

if [ -z "${DPKG_ROOT-}" ] && [ -d /run/systemd/system ]; then
  systemd-sysusers rdmawatch.conf || true
  systemctl --system daemon-reload || true
  # This passes over a unit that is neither enabled nor running.
  deb-systemd-invoke restart @UNITS@ >/dev/null || true
fi
