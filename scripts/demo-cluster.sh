#!/usr/bin/env bash
# Starts a small simulated cluster on loopback, as the calling user, and plays an incident. See docs/demo.md.
# Usage: [RDMAWATCH_BINARY=PATH] scripts/demo-cluster.sh [--speed N]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

[[ $* =~ ^(--speed[\ =](1|3|5|15))?$ ]] || die "usage: scripts/demo-cluster.sh [--speed 1|3|5|15]; see docs/demo.md"

say "this needs a build, and Debian's Prometheus, Alertmanager, OpenSM and ibsim, which it unpacks under build/lab"
install_packages python3-pytest python3-yaml iproute2 libibmad5 libopensm9 libosmcomp5 libosmvendor5 libwrap0
"$ROOT/scripts/fetch-lab.sh" --demo
if [[ ! ${RDMAWATCH_BINARY:-} || ! -e $BUILD/libreal_ports.so ]]; then
  install_packages "${BUILD_PACKAGES[@]}" "${UNIT_TEST_PACKAGES[@]}"
  configure "$BUILD" -DRDMAWATCH_TESTS=ON
  # It gives the simulated cables their serials and bit errors.
  compile "$BUILD" real_ports
  [[ ${RDMAWATCH_BINARY:-} ]] || compile "$BUILD" rdmawatch
fi
exec "$PYTHON" -B "$ROOT/scripts/demo_cluster.py" "$@"
