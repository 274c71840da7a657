#!/bin/sh
# Copies rdmawatch, its libraries and their loader into FOLDER, with a monitor for node-problem-detector that runs them.
# The detector then needs no library of its own or of the host.
set -eu

usage() {
  echo "Usage: $0 [--binary FILE] [--seen-at PATH] FOLDER"
  echo "  --binary FILE   the rdmawatch to copy (default: the one installed with this script)"
  echo "  --seen-at PATH  where the detector finds FOLDER (default: the same path)"
}

die() {
  printf 'bundle.sh: %s\n' "$*" >&2
  exit 1
}

here=$(dirname "$(readlink -f "$0")")
binary=$here/../../../bin/rdmawatch
seen_at=
while [ $# -gt 1 ]; do
  case $1 in
    --binary) binary=$2 ;;
    --seen-at) seen_at=$2 ;;
    *) break ;;
  esac
  shift 2
done
case $#:${1-} in
  1:-h | 1:--help) usage && exit 0 ;;
  1:[!-]*) ;;
  *) usage >&2 && exit 2 ;;
esac

case $1 in
  /*) folder=$1 ;;
  *) folder=$PWD/$1 ;;
esac
seen_at=${seen_at:-$folder}
# Each of these means something to the loader, to JSON or to sed.
case $seen_at in
  [!/]* | *[\"\\\$:\;\&\|[:cntrl:]]*) die "the detector's path must be absolute, and without \" \\ \$ : ; & or |: $seen_at" ;;
esac
if [ ! -f "$binary" ] || [ ! -x "$binary" ]; then die "$binary is not a program; name rdmawatch with --binary"; fi
# Through a link, ldd would look for private libraries beside the link.
binary=$(readlink -f "$binary")

needs=$(LC_ALL=C LD_PRELOAD='' ldd "$binary") || die "ldd cannot list the libraries of $binary"
missing=$(printf '%s\n' "$needs" | sed -n 's/^[[:space:]]*\(.*\) => not found$/\1/p' | tr '\n' ' ')
[ -z "$missing" ] || die "$binary lacks libraries: $missing"

umask 022
# The portable binary looks for its libraries in this place first, so it finds no others.
libraries=lib/rdmawatch
mkdir -p "$folder/bin" "$folder/$libraries"

# By renaming, since a check may be running the old file.
put() {
  cp -L "$1" "$2.new"
  chmod 755 "$2.new"
  mv -f "$2.new" "$2"
}

loader=
while read -r line; do
  line=${line% (0x*}
  name=${line%% => *}
  name=${name##*/}
  file=${line#* => }
  # The kernel's vDSO has no file.
  case $file in */*) ;; *) continue ;; esac
  case $name in ld-linux*.so* | ld64.so*) loader=$name ;; esac
  put "$file" "$folder/$libraries/$name"
done <<END
$needs
END
[ -n "$loader" ] || die "ldd names no loader of glibc for $binary"
put "$binary" "$folder/bin/rdmawatch"

version=$("$folder/$libraries/$loader" --library-path "$folder/$libraries" "$folder/bin/rdmawatch" --version) ||
  die "the copy in $folder does not run; is that mounted noexec?"

sed -e "s|\"path\": \"[^\"]*\"|\"path\": \"$seen_at/$libraries/$loader\"|" \
  -e "s|\"args\": \[|&\"--library-path\", \"$seen_at/$libraries\", \"$seen_at/bin/rdmawatch\", |" \
  "$here/rdmawatch.json" >"$folder/rdmawatch.json.new"
mv -f "$folder/rdmawatch.json.new" "$folder/rdmawatch.json"
echo "$version is bundled; start the detector with --config.custom-plugin-monitor=$seen_at/rdmawatch.json"
