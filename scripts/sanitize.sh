#!/usr/bin/env bash
# Runs the unit tests and a short fuzzing under AddressSanitizer and UBSan; or with `thread`, the tests in which
# threads meet under ThreadSanitizer, after scripts/test.sh has set up their lab.
# Usage: scripts/sanitize.sh [thread]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$ROOT"

install_packages "${BUILD_PACKAGES[@]}" "${UNIT_TEST_PACKAGES[@]}" clang-19 libclang-rt-19-dev
options=(-DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=Debug ${RDMAWATCH_WERROR:+"-DRDMAWATCH_WERROR=$RDMAWATCH_WERROR"})
export UBSAN_OPTIONS=print_stacktrace=1

if [[ ${1:-} == thread ]]; then
  configure "$BUILD/tsan" "${options[@]}" -DRDMAWATCH_TESTS=ON -DRDMAWATCH_SANITIZE=thread
  compile "$BUILD/tsan"
  export TSAN_OPTIONS="halt_on_error=1 report_thread_leaks=0 suppressions=$ROOT/tests/tsan-suppressions.txt"
  ctest --test-dir "$BUILD/tsan" --output-on-failure --no-tests=error --tests-regex '^service$'
  # A daemon that ends at a race fails its test.
  RDMAWATCH_BINARY=$BUILD/tsan/rdmawatch "$PYTHON" -m pytest \
    tests/system/test_{hung_reads,hotplug,signals,store,baseline,past,tls,top,replay,check}.py \
    tests/fabric/test_serve{,_alerts}.py
  exit
fi
(($# == 0)) || die "usage: sanitize.sh [thread]"

configure "$BUILD/asan" "${options[@]}" -DRDMAWATCH_TESTS=ON -DRDMAWATCH_FUZZ=ON -DRDMAWATCH_SANITIZE=address,undefined
compile "$BUILD/asan" unit_tests
compile "$BUILD/asan" fuzz
# These three would take ten minutes here, mostly in code that the scenarios run as well.
ctest --test-dir "$BUILD/asan" --parallel "$(nproc)" --output-on-failure --no-tests=error --exclude-regex '^(golden|parity|machines)$'
scripts/fuzz.sh 3
