#!/usr/bin/env bash
# Runs the formatter check and the linters on the named files, or on all of them.
# Usage: scripts/lint.sh [FILE...]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

files=()
for file in "$@"; do
  [[ -f $file ]] || die "no such file: $file"
  files+=("$(realpath --relative-to="$ROOT" "$file")")
done
cd "$ROOT"
(($#)) || mapfile -t files < <(find . \( -name build -o -name .git \) -prune -o -type f -printf '%P\n' | sort)

failed=()

# check TITLE PATTERN COMMAND...: runs the command on the matching files. One failure hides no other.
check() {
  local title=$1 pattern=$2 matching started=$SECONDS
  shift 2
  mapfile -t matching < <(printf '%s\n' "${files[@]}" | grep -E "$pattern")
  ((${#matching[@]})) || return 0
  echo "== $title" >&2
  "$@" "${matching[@]}" || failed+=("$title")
  echo "== $title: ${#matching[@]} files in $((SECONDS - started)) s" >&2
}

tidy() {
  configure "$BUILD/tidy" -DCMAKE_CXX_COMPILER=clang++-19 -DRDMAWATCH_TESTS=ON -DRDMAWATCH_FUZZ=ON || return
  # A file is checked in the batch that it is compiled in, if it has one.
  local file batches
  mapfile -t batches < <(grep -oP '"file": "\K[^"]*/Unity/[^"]*' "$BUILD/tidy/compile_commands.json")
  for file in "$@"; do grep -lF "\"$ROOT/$file\"" "${batches[@]}" || echo "$file"; done | sort -u |
    xargs -d '\n' -n 1 -P 2 clang-tidy-19 -p "$BUILD/tidy" --config-file=.clang-tidy --quiet 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d'
}

# They are generated together, so the file names are not passed on.
dashboards() { scripts/dashboards.sh --check; }

install_packages "${BUILD_PACKAGES[@]}" "${UNIT_TEST_PACKAGES[@]}" "${LINT_PACKAGES[@]}"
check clang-format '\.[ch]pp$' clang-format-19 --dry-run -Werror
check shellcheck '\.sh$|^\.ci/run$' shellcheck --external-sources
check flake8 '\.py$' "$PYTHON" -m flake8
check mypy '^(scripts|bench|packaging)/.*\.py$' env MYPYPATH=tests "$PYTHON" -m mypy --strict --follow-imports=silent
check dashboards '^dashboards/|\.js$|^scripts/dashboards\.sh$' dashboards
check clang-tidy '^(src|bench|tests/unit|tests/fuzz|tests/ports)/.*\.cpp$' tidy
((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
