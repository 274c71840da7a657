#!/usr/bin/env bash
# What a release must pass beyond .ci/run: the portable packages on old and new systems and on aarch64, the upgrade
# from 0.1.0, and newer monitoring servers. It needs Debian 12 on x86-64, micromamba, and the project's history.
# Usage, as root: scripts/test-release.sh [systems] [aarch64] [vm] [speed]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$ROOT"

FIRST_RELEASE=9b54120
WORK=$BUILD/release PORTABLE=$BUILD/portable/x86_64/tree/bin/rdmawatch
export CI=true RDMAWATCH_PACKAGES=$WORK/packages

# unpack_root NAME SUITE ARCHITECTURE [PACKAGE...]: only what the packages ask of a system, and any others named.
unpack_root() {
  local root=$WORK/$1 folder IFS=,
  [[ ! -d $root ]] || return 0
  rm -rf "$root.partial"
  mmdebstrap --quiet --variant=extract --architectures="$3" \
    --include="libc6,libgcc-s1,zlib1g,libmnl0,libibverbs1,librdmacm1,libibumad3,${*:4}" "$2" "$root.partial" "$DEBIAN_MIRROR"
  for folder in lib lib64; do [[ -e $root.partial/$folder ]] || ln -s "usr/$folder" "$root.partial/$folder"; done
  mv "$root.partial" "$root"
}

# Debian 11's libraries, but the compiler's own glibc 2.28 and rdma-core 28.
unpack_oldest_root() {
  local root=$WORK/glibc-2.28 pinned=$BUILD/portable/pinned
  rm -rf "$root"
  mkdir -p "$root/lib64"
  cp -L "$pinned"/compiler-x86_64/x86_64-conda-linux-gnu/sysroot/lib64/{ld-linux-x86-64,lib{c,dl,m,pthread,rt}}.so.? \
    "$pinned"/rdma-core/lib/lib{ibverbs,ibumad,rdmacm}.so.? "$root/lib64"
  find "$WORK/debian-11" -regex '.*/lib\(gcc_s\|z\|mnl\|nl-3\|nl-route-3\)\.so\.[0-9]+' -exec cp -L -t "$root/lib64" {} +
}

package_first_release() {
  local source=$WORK/first-release
  [[ ! -d $source/build/packages ]] || return 0
  mkdir -p "$source"
  git archive "$FIRST_RELEASE" | tar -x -C "$source"
  "$source/packaging/build.sh" deb rpm
}

prepare() {
  install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" mmdebstrap qemu-user-static git
  scripts/fetch-lab.sh --release
  configure "$BUILD"
  compile "$BUILD" rdmawatch
  rm -rf "$RDMAWATCH_PACKAGES"
  packaging/build.sh --output "$RDMAWATCH_PACKAGES"
  package_first_release
  unpack_root debian-11 bullseye amd64
  unpack_root debian-13 trixie amd64
  unpack_root debian-11-arm64 bullseye arm64
  unpack_root debian-12-arm64 bookworm arm64 "${UNIT_TEST_PACKAGES[@]}"
  unpack_oldest_root
}

systems() {
  suite "packages, old and new systems, monitoring servers" "$PYTHON" -m pytest tests/release
  local name
  for name in bullseye trixie; do
    suite "the .deb on $name" scripts/test-fresh-root.sh deb "$RDMAWATCH_PACKAGES"/*_amd64.deb "$name"
  done
  suite "the container" scripts/test-fresh-root.sh container "$RDMAWATCH_PACKAGES"/*_amd64.deb
  suite "the fabric and TLS" env RDMAWATCH_BINARY="$PORTABLE" "$PYTHON" -m pytest tests/fabric tests/system/test_tls.py
}

aarch64() {
  # Debian 11 has no RapidCheck.
  local root=$WORK/debian-12-arm64 portable=$BUILD/portable/aarch64
  stage "the aarch64 unit tests' build" packaging/portable/compile.sh aarch64 -DRDMAWATCH_TESTS=ON \
    -DCatch2_DIR="$root/usr/lib/cmake/Catch2" -DRAPIDCHECK="$root/usr/lib/aarch64-linux-gnu/librapidcheck.a" \
    -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64-static;-L;$root;-E;LD_LIBRARY_PATH=$portable/tree/lib/rdmawatch"
  suite "the unit tests on aarch64" ctest --test-dir "$portable/objects" --parallel "$(nproc)" --output-on-failure \
    --no-tests=error
}

vm() {
  suite "the VM suite" env RDMAWATCH_BINARY="$PORTABLE" \
    RDMAWATCH_OLD_DEB="$(echo "$WORK"/first-release/build/packages/*.deb)" \
    "$PYTHON" -m pytest --numprocesses 2 --dist loadgroup tests/vm
}

speed() { suite "speed and memory" env RDMAWATCH_BINARY="$PORTABLE" "$PYTHON" bench/builds.py "$BUILD/rdmawatch"; }

parts=("$@")
(($#)) || parts=(systems aarch64 vm speed)
[[ " ${parts[*]}" =~ ^( (systems|aarch64|vm|speed))+$ ]] || die "usage: test-release.sh [systems] [aarch64] [vm] [speed]"
((EUID == 0)) || die "making and entering a root needs root"
stage "packages and roots" prepare
for part in "${parts[@]}"; do "$part"; done
die_if_a_suite_failed
say "passed in $SECONDS s"
