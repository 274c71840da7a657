# Set-up shared by the other scripts, which source this file.
# shellcheck shell=bash disable=SC2034  # The variables are for those scripts.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$ROOT/build
# Debian's python3-* packages are invisible to any other Python that may be first on PATH.
PYTHON=/usr/bin/python3
# depmod and ibstat live here, which an ordinary user's PATH leaves out.
PATH=$PATH:/usr/sbin:/sbin
# Named, so that mmdebstrap leaves out the security archive, from which an old release's packages vanish.
DEBIAN_MIRROR=http://deb.debian.org/debian

BUILD_PACKAGES=(
  build-essential cmake ninja-build ccache pkg-config
  libboost-dev libssl-dev libcrypt-dev libibumad-dev librdmacm-dev libibverbs-dev libmnl-dev
  libyaml-cpp-dev libfmt-dev libcli11-dev nlohmann-json3-dev libsqlite3-dev zlib1g-dev
  prometheus-cpp-dev libspdlog-dev
)
UNIT_TEST_PACKAGES=(catch2 librapidcheck-dev)
# Only libraries and plain commands belong here. Services and kernels go in fetch-lab.sh.
TEST_PACKAGES=(
  "${UNIT_TEST_PACKAGES[@]}" python3-pytest python3-pytest-xdist python3-yaml openssl curl
  qemu-system-x86 kmod cpio xz-utils iproute2 ethtool perftest ibverbs-providers ibverbs-utils infiniband-diags
  rdmacm-utils # for rping
  libopensm9 libosmcomp5 libosmvendor5 libwrap0 # for the unpacked OpenSM
  libhwloc15 libnuma1 liblz4-1 libreadline8 libgcrypt20 bsdutils # for the unpacked Slurm, and logger
  systemd # for systemd-analyze; without systemd-sysv it does not become the init
  lintian rpm zsh fish chromium # for the packages, their completions and the status page
  gcc-12 libelf1 # for the test driver: Debian's kernel headers ask for the compiler by this name
)
LINT_PACKAGES=(clang-19 clang-format-19 clang-tidy-19 shellcheck python3-flake8 python3-mypy)

say() { echo "${0##*/}: $*" >&2; }

die() {
  say "$@"
  exit 1
}

can_be_root() { ((EUID == 0)) || command -v sudo >/dev/null; }

apt_as_root() {
  local command=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300 "$@")
  if ((EUID == 0)); then "${command[@]}" >&2; else sudo "${command[@]}" >&2; fi
}

# Installs those of the named packages that are missing; with none missing it needs no privilege.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not a Debian system; assuming that its equivalents of these are installed: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  local advice="as root, run: apt-get update && apt-get install --no-install-recommends ${missing[*]}"
  can_be_root || die "packages are missing and there is no sudo; $advice"
  say "installing ${missing[*]}"
  # One broken third-party source fails the update while Debian's own lists are fine.
  apt_as_root update || say "apt-get update failed; trying the package lists at hand"
  # Recommended packages would bring in services, such as rdma-core's.
  apt_as_root install -y --no-install-recommends "${missing[@]}" || die "could not install the packages; $advice"
}

# conda_create FOLDER [OPTION...] PACKAGE...
conda_create() {
  local output
  # With --quiet it would not say why it failed.
  output=$(micromamba create --yes --override-channels --channel conda-forge --prefix "$@" 2>&1) ||
    die "micromamba could not make $1:"$'\n'"$output"
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local folder=$1 generator=(-G Ninja)
  shift
  # CMake refuses to change the generator of a folder that was configured by hand.
  [[ ! -e $folder/CMakeCache.txt ]] || generator=()
  cmake -S "$ROOT" -B "$folder" "${generator[@]}" --log-level=WARNING "$@" >&2
}

# compile FOLDER [TARGET]
compile() {
  cmake --build "$1" --target "${2:-all}" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}

# stage TITLE COMMAND...: runs the command and says how long it took. Under `set -e` a failure ends the script.
stage() {
  local title=$1 started=$SECONDS
  shift
  echo "== $title" >&2
  "$@"
  echo "== $title: done in $((SECONDS - started)) s" >&2
}

failed_suites=()
note_failure() { "${@:2}" || failed_suites+=("$1"); }

# suite TITLE COMMAND...: a stage whose failure hides no other.
suite() { stage "$1" note_failure "$@"; }

die_if_a_suite_failed() { ((${#failed_suites[@]} == 0)) || die "failed:$(printf '\n  %s' "${failed_suites[@]}")"; }
