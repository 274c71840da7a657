# shellcheck shell=sh
# Version 0.1.0 had the udev rule for umad active on every node. It stays so only where the fabric service is in use.
keep_umad_rule() {
  rule=90-rdmawatch-umad.rules
  link=${DPKG_ROOT-}/etc/udev/rules.d/$rule
  in_use=false
  for wanted in "${DPKG_ROOT-}"/etc/systemd/system/*/rdmawatch-fabric.service; do
    if [ -L "$wanted" ]; then in_use=true; fi
  done
  if [ -z "${DPKG_ROOT-}" ] && systemctl --quiet is-active rdmawatch-fabric.service 2>/dev/null; then in_use=true; fi
  # A file of that name is the site's own version of the rule, or masks it.
  if $in_use && [ ! -e "$link" ] && [ ! -L "$link" ]; then
    mkdir -p "$(dirname "$link")"
    ln -s "/usr/share/rdmawatch/udev/$rule" "$link"
  fi
}

# Elsewhere this lets the site's own rules have the devices again.
apply_udev_rules() {
  if [ -z "${DPKG_ROOT-}" ] && [ -S /run/udev/control ]; then
    udevadm control --reload || :
    udevadm trigger --subsystem-match=infiniband_mad || :
  fi
}
