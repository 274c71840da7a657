#!/usr/bin/env bash
# Tries rdmawatch in a minimal Debian root under build/roots/, where nothing on this machine can help it along.
# Usage, as root: scripts/test-fresh-root.sh MODE
#   deb FILE [SUITE] Debian 12, or that suite: the package alone serves the demo, and only a purge deletes its config and state
#   container FILE   Debian 12: Buildah makes the image of that .deb, with a minimal root as its base, and runs the demo
#   clone            Debian 12: the README's two commands work in a clone of HEAD, for a user with sudo
#   debian13         Debian 13: HEAD builds and passes its unit tests
# The last two keep their root, with its packages and its build. Delete it to start afresh.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

ROOTS=$BUILD/roots

# make_root SUITE: unpacks $root unless it is there. It appears only once it is complete.
make_root() {
  local archive=$ROOTS/$1.tar
  [[ ! -d $root ]] || return 0
  if [[ ! -f $archive ]]; then
    mmdebstrap --quiet --variant=minbase --format=tar "$1" "$archive.partial" "$DEBIAN_MIRROR"
    mv "$archive.partial" "$archive"
  fi
  rm -rf "$root.partial"
  mkdir "$root.partial"
  tar -xf "$archive" -C "$root.partial" --exclude='./dev/*'
  printf '127.0.0.1 localhost %s\n' "$(hostname)" >"$root.partial/etc/hosts"
  # No package may start its service from in here.
  printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$root.partial/usr/sbin/policy-rc.d"
  mv "$root.partial" "$root"
}

# inside USER FUNCTION: runs a function of this file in $root. Its mounts and processes end with it.
inside() {
  # Not chroot: that forbids the user namespaces which some tests need.
  # shellcheck disable=SC2016
  local enter='
    mount --bind "$0" "$0" && cd "$0"
    mount -t proc proc proc && mount --rbind /sys sys && mount --rbind /dev dev
    pivot_root . mnt && umount -l /mnt
    exec "$@"'
  cp -L /etc/resolv.conf "$root/etc/resolv.conf"
  unshare --mount --pid --fork --kill-child sh -ec "$enter" "$root" \
    setpriv --reuid="$1" --regid="$1" --init-groups --reset-env \
    env CMAKE_BUILD_PARALLEL_LEVEL="${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    bash -euo pipefail -c "$(declare -f apt_install serves_demo "$2"); cd; $2" </dev/null
}

# serves_demo COMMAND...: the command must come to listen, raise the demo's alert, and end cleanly on SIGTERM.
serves_demo() {
  local log port="" metrics
  log=$(mktemp)
  "$@" > >(tee "$log") 2>&1 &
  local daemon=$!
  until [[ $port ]]; do
    sleep 1
    kill -0 "$daemon"
    port=$(sed -n 's/.*listening on 127\.0\.0\.1:\([0-9]*\).*/\1/p' "$log")
  done
  # The root has no curl, and must not get one.
  exec 3<>"/dev/tcp/127.0.0.1/$port"
  printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3
  metrics=$(timeout 30 cat <&3)
  grep '^rdmawatch_alert{.*RdmaSymbolErrors' <<<"$metrics"
  kill "$daemon"
  wait "$daemon"
}

apt_install() {
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" >/dev/null
}

install_deb() { apt_install /tmp/packages/*.deb; }

run_deb() { serves_demo rdmawatch serve --demo --listen 127.0.0.1:0; }

purge_deb() {
  local path paths=(/etc/rdmawatch /var/lib/rdmawatch /etc/systemd/system/multi-user.target.wants/rdmawatch.service)
  mkdir -p /var/lib/rdmawatch
  dpkg --remove rdmawatch >/dev/null
  ls -d "${paths[@]}" >/dev/null
  dpkg --purge rdmawatch >/dev/null
  for path in "${paths[@]}"; do
    [[ ! -e $path && ! -L $path ]] || { echo "the purge left $path" && return 1; }
  done
}

run_container() {
  apt_install buildah
  export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs
  buildah from --name base scratch
  buildah add --quiet base /tmp/base.tar /
  buildah commit --quiet base base
  buildah build --quiet --pull-never --build-arg BASE=base -f /tmp/Containerfile -t rdmawatch /tmp/packages
  buildah from --pull-never --name demo rdmawatch
  buildah run demo bash -euo pipefail -c "$(declare -f serves_demo)
    ((EUID != 0))
    serves_demo rdmawatch serve --demo --listen 127.0.0.1:0"
}

add_user() {
  command -v sudo >/dev/null || apt_install git sudo
  id user &>/dev/null || useradd --create-home --user-group user
  echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user
}

update_clone() {
  [[ -d rdmawatch ]] || git -c advice.detachedHead=false clone --quiet /tmp/head.bundle rdmawatch
  cd rdmawatch
  git fetch --quiet /tmp/head.bundle HEAD
  git switch --quiet --detach FETCH_HEAD
  git log -1 --format='at %h: %s'
}

run_script() { serves_demo rdmawatch/scripts/run.sh; }

test_script() {
  rdmawatch/scripts/test.sh | tee test.log
  # Debian has no Helm, and the captures are not in the repository. Any other skip is a gap in the set-up.
  ! grep '^SKIPPED' test.log | grep -viE 'kubernetes|captures|second user'
}

unit_tests() {
  # shellcheck disable=SC2016
  bash -euo pipefail -c 'source rdmawatch/scripts/setup.sh
    install_packages "${BUILD_PACKAGES[@]}" "${UNIT_TEST_PACKAGES[@]}"
    configure "$BUILD" -DRDMAWATCH_TESTS=ON
    compile "$BUILD"
    ctest --test-dir "$BUILD" --output-on-failure --no-tests=error'
}

root_with_package() {
  [[ -f $1 ]] || die "no such file: $1"
  rm -rf "$root"
  make_root "${2:-bookworm}"
  install -D -m 644 "$1" "$root/tmp/packages/$(basename "$1")"
}

clone_into() {
  make_root "$1"
  inside root add_user
  git -C "$ROOT" bundle create --quiet "$root/tmp/head.bundle" HEAD
  inside user update_clone
}

main() {
  [[ ${1-}:$# =~ ^(deb:[23]|container:2|(clone|debian13):1)$ ]] ||
    die "usage: scripts/test-fresh-root.sh deb FILE [SUITE] | container FILE | clone | debian13"
  ((EUID == 0)) || die "making and entering a root needs root"
  install_packages mmdebstrap git
  mkdir -p "$ROOTS"
  root=$ROOTS/$1
  case $1 in
    deb)
      stage "root" root_with_package "${@:2}"
      stage "install" inside root install_deb
      stage "serve --demo" inside root run_deb
      stage "remove and purge" inside root purge_deb
      ;;
    container)
      stage "root" root_with_package "$2"
      cp "$ROOT/packaging/Containerfile" "$root/tmp"
      cp "$ROOTS/bookworm.tar" "$root/tmp/base.tar"
      stage "image" inside root run_container
      ;;
    clone)
      stage "root" clone_into bookworm
      stage "scripts/run.sh" inside user run_script
      stage "scripts/test.sh" inside user test_script
      ;;
    debian13)
      stage "root" clone_into trixie
      stage "build and unit tests" inside user unit_tests
      ;;
  esac
  say "$1 passed in $SECONDS s"
}

main "$@"
