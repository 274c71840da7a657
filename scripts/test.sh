#!/usr/bin/env bash
# Installs the build and test tools, builds everything and runs every test.
# Usage: [RDMAWATCH_WERROR=ON] scripts/test.sh [options of pytest]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$ROOT"

stage "packages" install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
stage "lab" scripts/fetch-lab.sh
stage "configure" configure "$BUILD" -DRDMAWATCH_TESTS=ON ${RDMAWATCH_WERROR:+"-DRDMAWATCH_WERROR=$RDMAWATCH_WERROR"}
stage "build" compile "$BUILD"
stage "unit tests" ctest --test-dir "$BUILD" --output-on-failure --no-tests=error
if (($#)); then
  stage "chosen tests" "$PYTHON" -m pytest "$@"
  exit
fi
# These mostly wait, so they run in more processes than two cores would suggest.
stage "system and VM tests" "$PYTHON" -m pytest --numprocesses 3 --dist loadgroup tests/vm tests/system
# Alone, since more of them failed by chance when they shared the cores with the VMs.
stage "fabric tests" "$PYTHON" -m pytest tests/fabric
