#!/usr/bin/env bash
# Installs what the build needs, builds rdmawatch and starts it on loopback as the calling user.
# Usage: scripts/run.sh [options of `rdmawatch serve`]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

arguments=("$@")

given() {
  local argument option
  for argument in "${arguments[@]}"; do
    for option in "$@"; do
      [[ ${argument%%=*} != "$option" ]] || return 0
    done
  done
  return 1
}

install_packages "${BUILD_PACKAGES[@]}"
configure "$BUILD"
compile "$BUILD" rdmawatch

given --listen || arguments+=(--listen 127.0.0.1:19879)
if ! given --sysfs-root --demo --replay && ! compgen -G '/sys/class/infiniband/*' >/dev/null; then
  say "this machine has no RDMA device, so adding --demo: all that follows is simulated"
  arguments+=(--demo)
fi
exec "$BUILD/rdmawatch" serve "${arguments[@]}"
