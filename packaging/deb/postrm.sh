#!/bin/sh
set -e
if [ "$1" = remove ] && [ -z "${DPKG_ROOT-}" ] && [ -d /run/systemd/system ]; then
  systemctl --system daemon-reload || true
fi

if [ "$1" = purge ]; then
  link=${DPKG_ROOT-}/etc/udev/rules.d/90-rdmawatch-umad.rules
  case $(readlink "$link") in /usr/share/rdmawatch/*) rm "$link" ;; esac
  units="@UNITS@"
  for unit in $units; do
    deb-systemd-helper purge "$unit" >/dev/null || true
    # A dynamic user's state is under private/, with a link to it.
    rm -rf "${DPKG_ROOT-}/var/lib/${unit%.service}" "${DPKG_ROOT-}/var/lib/private/${unit%.service}"
    # deb-systemd-helper does not know of a unit that the admin enabled.
    rm -f "${DPKG_ROOT-}"/etc/systemd/system/*.wants/"$unit"
  done
fi
