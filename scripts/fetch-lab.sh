#!/usr/bin/env bash
# Unpacks the services and kernels that the tests use under build/lab/, keeping what is already there.
# They are never installed: that would start daemons on this machine or change its boot loader.
# Usage: scripts/fetch-lab.sh [--demo | --release]
# --demo fetches only what scripts/demo-cluster.sh needs.
# --release adds the older and newer servers that only tests/release/ uses.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

[[ $* == "" || $* == --demo || $* == --release ]] || die "usage: scripts/fetch-lab.sh [--demo | --release]"

LAB=$BUILD/lab
mkdir -p "$LAB"
work=$(mktemp -d "$LAB/partial.XXXXXX")
trap 'rm -rf "$work"' EXIT

# dependencies PACKAGE PATTERN
dependencies() {
  LC_ALL=C apt-cache depends "$1" | awk -v pattern="$2" '$1 == "Depends:" && $2 ~ pattern { print $2 }'
}

# download PACKAGE...: a metapackage for a kernel stands for the image that it currently names, and headers bring
# their common part and the build scripts.
download() {
  local packages=("$@")
  case $1 in
    linux-image-*) mapfile -t packages < <(dependencies "$1" '^linux-image-') ;;
    linux-headers-*) mapfile -t -O 1 packages < <(dependencies "$1" '^linux-(headers|kbuild)-') ;;
  esac
  ((${#packages[@]})) && (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${packages[@]}")
}

# download_from SUITE PACKAGE...: from this machine's Debian mirror, with package lists of its own.
download_from() {
  local suite=$1 state=$work/apt-$1 mirror
  shift
  # shellcheck disable=SC2016  # apt expands this.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p)
  [[ $mirror ]] || die "apt knows no Debian mirror; run apt-get update as root and try again"
  mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
  : >"$state/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$state/sources.list"
  # The system's proxy settings still apply, but not its hooks, which work on the system's own caches.
  cat >"$state/apt.conf" <<EOF
Dir::State::Lists "$state/lists";
Dir::State::status "$state/status";
Dir::Cache "$state/cache";
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "$state/empty";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
#clear APT::Update;
EOF
  local apt=(apt-get -qq -c "$state/apt.conf")
  (cd "$work" && "${apt[@]}" update --error-on=any && "${apt[@]}" download "$@")
}

# unpack [--from SUITE] FOLDER PACKAGE...: the folder appears only once it is complete.
unpack() {
  local suite='' folder archive modules
  [[ $1 != --from ]] || { suite=$2 && shift 2; }
  folder=$1
  shift
  [[ ! -d $LAB/$folder ]] || return 0
  say "unpacking $* ${suite:+from $suite }into build/lab/$folder"
  if [[ $suite ]]; then
    download_from "$suite" "$@" || die "cannot download $* from Debian $suite"
  elif ! download "$@"; then
    # The package lists may be absent, or name a version that the mirror has dropped.
    if can_be_root; then apt_as_root update || true; fi
    download "$@" || die "cannot download $*; run apt-get update as root and try again"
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

# The oldest Prometheus that the rule files are run with.
fetch_old_prometheus() {
  [[ ! -x $LAB/prometheus-2.34/bin/prometheus ]] || return 0
  if command -v micromamba >/dev/null; then
    say "fetching Prometheus 2.34 into build/lab/prometheus-2.34"
    conda_create "$LAB/prometheus-2.34" prometheus=2.34
  else
    say "there is no micromamba to fetch Prometheus 2.34 with; its tests will be skipped"
  fi
}

unpack prometheus prometheus
unpack alertmanager prometheus-alertmanager
# An installed OpenSM would start managing any InfiniBand subnet that this machine is on.
unpack opensm opensm
unpack ibsim ibsim-utils
unpack umad2sim libumad2sim0
[[ $* != --demo ]] || exit 0

fetch_kubernetes
unpack node-exporter prometheus-node-exporter
unpack victoria-metrics victoria-metrics
unpack snmp-exporter prometheus-snmp-exporter
unpack snmpsim snmpsim python3-{pysnmp4,pysmi,pyasn1,pycryptodome,ply}
unpack slurm slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge libmunge2
# Debian 12's mstflint cannot read a register over the fabric. This one brings its own C library.
unpack --from trixie mstflint mstflint lib{c6,stdc++6,gcc-s1,expat1,muparser2v5,gomp1,ssl3t64,zstd1} zlib1g
if [[ $(dpkg --print-architecture) == amd64 ]]; then
  # Installing busybox-static would replace the busybox in this machine's own initramfs.
  unpack busybox busybox-static
  unpack_kernel 6.1 linux-image-amd64
  unpack_kernel 6.12 linux-image-6.12-amd64
else
  say "the VM lab needs an amd64 machine; its tests will be skipped"
fi
if (($#)); then
  fetch_old_prometheus
  unpack --from sid prometheus-3 prometheus promtool
  unpack --from trixie victoria-metrics-1.112 victoria-metrics
fi
