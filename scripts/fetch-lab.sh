#!/usr/bin/env bash
# Unpacks the services and kernels that the tests use under build/lab/, keeping what is already there.
# They are never installed: that would start daemons on this machine or change its boot loader.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

LAB=$BUILD/lab
mkdir -p "$LAB"
work=$(mktemp -d "$LAB/partial.XXXXXX")
trap 'rm -rf "$work"' EXIT

# download PACKAGE: a metapackage for a kernel stands for the image that it currently names.
download() {
  local package=$1
  if [[ $package == linux-image-* ]]; then
    package=$(LC_ALL=C apt-cache depends "$package" | awk '$1 == "Depends:" && $2 ~ /^linux-image-/ { print $2 }')
  fi
  [[ -n $package ]] && (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package")
}

# unpack FOLDER PACKAGE: the folder appears only once it is complete.
unpack() {
  local folder=$1 package=$2 modules
  [[ ! -d $LAB/$folder ]] || return 0
  say "unpacking $package into build/lab/$folder"
  if ! download "$package"; then
    # The package lists may be absent, or name a version that the mirror has dropped.
    if can_be_root; then apt_as_root update || true; fi
    download "$package" || die "cannot download $package; run apt-get update as root and try again"
  fi
  dpkg-deb -x "$work"/*.deb "$work/tree"
  rm "$work"/*.deb
  for modules in "$work"/tree/lib/modules/*/; do
    [[ ! -d $modules ]] || depmod -b "$work/tree" "$(basename "$modules")"
  done
  mv -T "$work/tree" "$LAB/$folder"
}

unpack prometheus prometheus
if [[ $(dpkg --print-architecture) == amd64 ]]; then
  # Installing busybox-static would replace the busybox in this machine's own initramfs.
  unpack busybox busybox-static
  unpack kernel-6.1 linux-image-amd64
  unpack kernel-6.12 linux-image-6.12-amd64
else
  say "the VM lab needs an amd64 machine; its tests will be skipped"
fi
