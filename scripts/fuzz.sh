#!/usr/bin/env bash
# Runs the named fuzz targets, or all, for SECONDS each, two at a time. Corpora and findings stay in build/fuzz.
# Usage: scripts/fuzz.sh SECONDS [TARGET...], after scripts/sanitize.sh has built them.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

[[ ${1:-} =~ ^[1-9][0-9]*$ ]] || die "usage: fuzz.sh SECONDS [TARGET...]"
export FUZZER=$BUILD/asan/fuzz FUZZ_SECONDS=$1
[[ -x $FUZZER ]] || die "run scripts/sanitize.sh first"
shift
targets=("$@")
(($#)) || mapfile -t targets < <("$FUZZER")
((${#targets[@]})) || die "$FUZZER names no target"

fuzz_one() {
  mkdir -p "$1"
  if RDMAWATCH_FUZZ_TARGET=$1 "$FUZZER" -seed=1 -max_len=8192 -len_control=0 -timeout=30 \
    -max_total_time="$FUZZ_SECONDS" -artifact_prefix="$1-" "$1" >"$1.log" 2>&1; then
    echo "$1: $(tail -n 1 "$1.log")"
  else
    tail -n 60 "$1.log"
    echo "$1: FAILED; the input is in $PWD"
    return 1
  fi
}
export -f fuzz_one

mkdir -p "$BUILD/fuzz"
cd "$BUILD/fuzz"
# shellcheck disable=SC2016  # The inner shell expands it.
printf '%s\n' "${targets[@]}" | xargs -P "${FUZZ_JOBS:-2}" -n 1 bash -c 'fuzz_one "$1"' bash
