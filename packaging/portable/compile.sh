#!/usr/bin/env bash
# Compiles the portable program into build/portable/ARCH/tree/, beside the libraries that it carries and their licences.
# Usage: packaging/portable/compile.sh x86_64|aarch64 [CMAKE_OPTION...]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../../scripts/setup.sh"
umask 022

declare -A PLATFORMS=([x86_64]=linux-64 [aarch64]=linux-aarch64)
[[ ${PLATFORMS[${1:-none}]-} ]] || die "usage: packaging/portable/compile.sh x86_64|aarch64 [CMAKE_OPTION...]"
ARCH=$1
HERE=$ROOT/packaging/portable PINNED=$BUILD/portable/pinned
LIBRARIES=$PINNED/$ARCH TOOLS=$PINNED/compiler-$ARCH/bin/$ARCH-conda-linux-gnu
OBJECTS=$BUILD/portable/$ARCH/objects TREE=$BUILD/portable/$ARCH/tree

# fetch PLACE [OPTION...]: what pins.txt lists for that place, unless it is there already.
fetch() {
  local folder=$PINNED/$1 pins
  mapfile -t pins < <(awk -v place="$1" '$1 == place { print $2 }' "$HERE/pins.txt")
  [[ ! -f $folder/pins || $(<"$folder/pins") != "${pins[*]}" ]] || return 0
  say "fetching ${pins[*]}"
  # The objects go too: a package's files keep their old dates, so the build would not see the change.
  rm -rf "$folder" "$OBJECTS"
  conda_create "$folder" "${@:2}" "${pins[@]}"
  echo "${pins[*]}" >"$folder/pins"
}

# stand_in LIBRARY VERSIONS: an empty library with only those symbols of the real one that have one of these versions.
# The program is linked against it, so a call that an old system lacks fails here and not on a node.
stand_in() {
  local soname=${1##*/} symbols version
  local name=${soname%%.*}
  local stem=$LIBRARIES/lib/$name
  [[ ! -e $stem.so || $0 -nt $stem.so ]] || return 0
  symbols=$(nm --dynamic --defined-only "$1" | awk '$2 == "T" { print $3 }')
  : >"$stem.c"
  for version in "${@:2}"; do
    sed -n "s/\(.*\)@@$version\$/void \1(void) {}/p" <<<"$symbols" >>"$stem.c"
    echo "$version { $(sed -n "s/@@$version\$/;/p" <<<"$symbols") };"
  done >"$stem.map"
  "$TOOLS-gcc" -shared -nostdlib -fPIC "-Wl,-soname,$soname,--version-script,$stem.map" -o "$stem.so" "$stem.c"
  printf 'Name: %s\nDescription: stand-in\nVersion: 0\nCflags: -I%s\nLibs: -L%s -l%s\n' \
    "$name" "$PINNED/rdma-core/include" "$LIBRARIES/lib" "${name#lib}" >"$LIBRARIES/lib/pkgconfig/$name.pc"
}

# carry FILE: copies the pinned libraries that it needs, and those that they need.
carry() {
  local soname
  for soname in $(readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
    [[ $soname != libz.so.1 && -e $LIBRARIES/lib/$soname && ! -e $TREE/lib/rdmawatch/$soname ]] || continue
    "$TOOLS-strip" --strip-unneeded --remove-section=.comment -o "$TREE/lib/rdmawatch/$soname" "$LIBRARIES/lib/$soname"
    chmod 644 "$TREE/lib/rdmawatch/$soname"
    carry "$LIBRARIES/lib/$soname"
  done
}

command -v micromamba >/dev/null ||
  die "portable packages need micromamba on the PATH, to fetch their compiler and libraries from conda-forge." \
    "Install it, or run packaging/build.sh --system-libraries for packages that run only on this distribution."
install_packages cmake ninja-build ccache pkg-config binutils python3 libmnl-dev

fetch "compiler-$ARCH"
fetch headers --no-deps --platform linux-64
fetch rdma-core --no-deps --platform linux-64
# OpenSSL loads a config and modules from under its prefix, so on a node that must be a folder that only root can write.
fetch "$ARCH" --no-deps --platform "${PLATFORMS[$ARCH]}" --relocate-prefix /etc/rdmawatch
sed -i "s|/etc/rdmawatch|$LIBRARIES|" "$LIBRARIES"/lib/pkgconfig/*.pc
# The compiler's own settings would make every program look for libraries in the compiler's folder.
rm -f "$PINNED/compiler-$ARCH"/lib/gcc/*/*/{conda.,}specs

# rdma-core 22 and libmnl 1.0.4, as RHEL 8.0 has them. conda-forge has no libmnl.
stand_in "$PINNED/rdma-core/lib/libibverbs.so.1" IBVERBS_1.0 IBVERBS_1.1
stand_in "$PINNED/rdma-core/lib/librdmacm.so.1" RDMACM_1.0
stand_in "$PINNED/rdma-core/lib/libibumad.so.3" IBUMAD_1.0
stand_in "$(pkg-config --variable=libdir libmnl)/libmnl.so.0" LIBMNL_1.{0,1,2}
cp -Rp "$(pkg-config --variable=includedir libmnl)/libmnl" "$PINNED/rdma-core/include"

configure "$OBJECTS" -DCMAKE_TOOLCHAIN_FILE="$HERE/toolchain.cmake" -DARCH="$ARCH" -DPINNED="$PINNED" \
  -DRDMAWATCH_TESTS=OFF --no-warn-unused-cli "${@:2}"
compile "$OBJECTS"

rm -rf "$TREE"
mkdir -p "$TREE/bin" "$TREE/lib/rdmawatch"
"$TOOLS-strip" --remove-section=.comment -o "$TREE/bin/rdmawatch" "$OBJECTS/rdmawatch"
carry "$TREE/bin/rdmawatch"
"$PYTHON" "$HERE/components.py" "$PINNED" "$ARCH" "$TREE"
