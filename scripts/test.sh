#!/usr/bin/env bash
# Installs the build and test tools, builds everything and runs every test; or with --quick, the unit tests and
# those below.
# Usage: [RDMAWATCH_WERROR=ON] scripts/test.sh [--quick] [options of pytest]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$ROOT"

# Each starts no VM, waits for little, and covers a different part of the program.
QUICK_TESTS=(
  tests/system/test_{api,bad_input,baseline,commands,compat,config,demo,hardware_health,hotplug,layouts}.py
  tests/system/test_{metrics,past,released_formats,roce_commands,signals,store,top,vendors}.py
  tests/fabric/test_{addressing_checks,link_checks,manager_checks,routing_checks,serve}.py
)
# The tests mostly wait, so they run in more processes than two cores would suggest.
PARALLEL=(--numprocesses 3 --dist loadgroup)

stage "packages" install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
stage "lab" scripts/fetch-lab.sh
stage "configure" configure "$BUILD" -DRDMAWATCH_TESTS=ON ${RDMAWATCH_WERROR:+"-DRDMAWATCH_WERROR=$RDMAWATCH_WERROR"}
stage "build" compile "$BUILD"
suite "unit tests" ctest --test-dir "$BUILD" --parallel "$(nproc)" --output-on-failure --no-tests=error
if [[ ${1:-} == --quick ]]; then
  suite "quick system and fabric tests" "$PYTHON" -m pytest "${PARALLEL[@]}" "${QUICK_TESTS[@]}" "${@:2}"
elif (($#)); then
  suite "chosen tests" "$PYTHON" -m pytest "$@"
else
  suite "VM, system and fabric tests" "$PYTHON" -m pytest "${PARALLEL[@]}"
fi
die_if_a_suite_failed
