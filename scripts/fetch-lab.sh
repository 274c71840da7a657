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

# dependencies PACKAGE PATTERN
dependencies() {
  LC_ALL=C apt-cache depends "$1" | awk -v pattern="$2" '$1 == "Depends:" && $2 ~ pattern { print $2 }'
}

# download PACKAGE: a metapackage for a kernel stands for the image that it currently names, and headers bring
# their common part and the build scripts.
download() {
  local packages=("$1")
  case $1 in
    linux-image-*) mapfile -t packages < <(dependencies "$1" '^linux-image-') ;;
    linux-headers-*) mapfile -t -O 1 packages < <(dependencies "$1" '^linux-(headers|kbuild)-') ;;
  esac
  ((${#packages[@]})) && (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${packages[@]}")
}

# unpack FOLDER PACKAGE: the folder appears only once it is complete.
unpack() {
  local folder=$1 package=$2 archive modules
  [[ ! -d $LAB/$folder ]] || return 0
  say "unpacking $package into build/lab/$folder"
  if ! download "$package"; then
    # The package lists may be absent, or name a version that the mirror has dropped.
    if can_be_root; then apt_as_root update || true; fi
    download "$package" || die "cannot download $package; run apt-get update as root and try again"
  fi
  for archive in "$work"/*.deb; do dpkg-deb -x "$archive" "$work/tree"; done
  rm "$work"/*.deb
  for modules in "$work"/tree/lib/modules/*/; do
    [[ ! -d $modules/kernel ]] || depmod -b "$work/tree" "$(basename "$modules")"
  done
  mv -T "$work/tree" "$LAB/$folder"
}

# unpack_kernel SERIES METAPACKAGE: with the headers of that very release, for the test driver.
unpack_kernel() {
  unpack "kernel-$1" "$2"
  local images=("$LAB/kernel-$1"/boot/vmlinuz-*)
  local release=${images[0]##*/vmlinuz-}
  unpack "headers-$release" "linux-headers-$release"
}

# Debian has neither Helm nor Kubernetes' API server.
fetch_kubernetes() {
  [[ ! -x $LAB/kubernetes/bin/helm ]] || return 0
  if command -v micromamba >/dev/null; then
    say "fetching Helm and Kubernetes' API server into build/lab/kubernetes"
    conda_create "$LAB/kubernetes" etcd=3.4.16 kubernetes-{server,client}=1.34.3 kubernetes-helm=4.2.0
  else
    say "there is no micromamba to fetch Helm and Kubernetes with; the chart's tests will be skipped"
  fi
}

fetch_kubernetes
unpack prometheus prometheus
unpack alertmanager prometheus-alertmanager
unpack node-exporter prometheus-node-exporter
# An installed OpenSM would start managing any InfiniBand subnet that this machine is on.
unpack opensm opensm
unpack ibsim ibsim-utils
unpack umad2sim libumad2sim0
if [[ $(dpkg --print-architecture) == amd64 ]]; then
  # Installing busybox-static would replace the busybox in this machine's own initramfs.
  unpack busybox busybox-static
  unpack_kernel 6.1 linux-image-amd64
  unpack_kernel 6.12 linux-image-6.12-amd64
else
  say "the VM lab needs an amd64 machine; its tests will be skipped"
fi
