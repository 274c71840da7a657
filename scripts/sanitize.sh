#!/usr/bin/env bash
# Builds the unit tests with AddressSanitizer and UBSan in build/asan, and runs them.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${BUILD_PACKAGES[@]}" catch2
configure "$BUILD/asan" -DCMAKE_BUILD_TYPE=Debug -DRDMAWATCH_TESTS=ON -DRDMAWATCH_SANITIZE=address,undefined \
  ${RDMAWATCH_WERROR:+"-DRDMAWATCH_WERROR=$RDMAWATCH_WERROR"}
compile "$BUILD/asan" unit_tests
UBSAN_OPTIONS=print_stacktrace=1 ctest --test-dir "$BUILD/asan" --output-on-failure --no-tests=error
