#!/usr/bin/env bash
# Lints and type-checks dashboards/src and the pages' script, and generates dashboards/json.
# With --check it changes nothing, and fails if dashboards/json is out of date.
# Usage: scripts/dashboards.sh [--check]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

[[ $* == "" || $* == --check ]] || die "usage: scripts/dashboards.sh [--check]"
# A Node.js from elsewhere brings its own npm, and conflicts with Debian's.
{ command -v node && command -v npm; } >/dev/null || install_packages nodejs npm

# Working on a copy keeps node_modules out of the source tree.
sources=$ROOT/dashboards work=$BUILD/dashboards
mkdir -p "$work"
cd "$work"
rm -rf src js json
cp -R "$sources"/{src,.npmrc,package.json,package-lock.json,tsconfig.json} .

! grep -q '"resolved"' package-lock.json || die "dashboards/package-lock.json names a registry"
wanted=$(cat package.json package-lock.json | sha256sum)
if [[ ! -f node_modules/.installed || $(<node_modules/.installed) != "$wanted" ]]; then
  npm ci --include=dev --no-audit --no-fund >&2
  echo "$wanted" >node_modules/.installed
fi

lint=(check --write)
[[ $* != --check ]] || lint=(ci)
(cd "$sources" && "$work/node_modules/.bin/biome" "${lint[@]}" --error-on-warnings --colors=off src >&2)
node_modules/.bin/tsc --strict >&2
# The same tools check the script of the daemons' pages.
pages=$ROOT/src/outputs/pages
cp "$sources/biome.json" .
cp "$pages/page.js" src/
node_modules/.bin/biome "${lint[@]}" --error-on-warnings --colors=off src/page.js >&2
cmp -s src/page.js "$pages/page.js" || cp src/page.js "$pages/"
node_modules/.bin/tsc --strict --allowJs --checkJs --noEmit --skipLibCheck --target es2022 --lib es2022,dom,dom.iterable --types node src/page.js >&2
mkdir json
node js/generate.js json

if [[ $* == --check ]]; then
  diff -ru "$sources/json" json >&2 || die "dashboards/json is out of date; run scripts/dashboards.sh"
else
  rm -rf "$sources/json"
  cp -R json "$sources/json"
fi
