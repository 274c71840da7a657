#!/usr/bin/env bash
# Builds a .deb, an .rpm and a tarball for x86-64 and for aarch64, or those that are named, into build/packages/.
# Usage: packaging/build.sh [--arch ARCH | --system-libraries | --binary FILE] [--output FOLDER] [--release N] [KIND...]
# The packages are portable, unless they are of a program that uses this system's libraries: one that is compiled for
# --system-libraries, or given as --binary. A higher --release makes a package an upgrade of the same version.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../scripts/setup.sh"
umask 022

usage() {
  die "usage: packaging/build.sh [--arch x86_64|aarch64 | --system-libraries | --binary FILE]" \
    "[--output FOLDER] [--release N] [deb] [rpm] [tar]"
}

declare -A DEBIAN_ARCHITECTURES=([x86_64]=amd64 [aarch64]=arm64)
portable=true binary="" output=$BUILD/packages release=1 formats=() architectures=()
while (($#)); do
  case $1 in
    deb | rpm | tar) formats+=("$1") && shift && continue ;;
    --system-libraries) portable=false && shift && continue ;;
    --arch) [[ ${DEBIAN_ARCHITECTURES[${2:-none}]-} ]] || usage; architectures+=("$2") ;;
    --binary) portable=false binary=${2-} ;;
    --output) output=${2-} ;;
    --release) release=${2-} ;;
    *) usage ;;
  esac
  [[ ${2-} ]] || usage
  shift 2
done
((${#formats[@]})) || formats=(deb rpm tar)
$portable || ((${#architectures[@]} == 0)) || die "--arch is only for portable packages"
[[ $release =~ ^[0-9][0-9A-Za-z.]*$ ]] || die "a release is a number such as 2 or 1.site3, not '$release'"

MAINTAINER="The rdmawatch authors <packages@rdmawatch.example>"
SUMMARY="InfiniBand and RoCE port monitor"
DESCRIPTION="A daemon for every node of an RDMA cluster. It polls port state, hardware
counters and ECN and PFC statistics, compares them with a stored baseline,
raises alerts and serves it all to Prometheus. Prometheus rules and Grafana
dashboards are included."

# 22 is the oldest rdma-core that has every symbol which portable/compile.sh allows.
PORTABLE_DEPENDS="libc6 (>= 2.28), libgcc-s1 | libgcc1, zlib1g, libmnl0 (>= 1.0.4), libibverbs1 (>= 22), \
librdmacm1 (>= 22), libibumad3 (>= 22)"

# fill TEMPLATE: prints it with each @NAME@ replaced by that variable.
fill() {
  local text name
  text=$(<"$ROOT/packaging/$1")
  for name in VERSION RELEASE UNITS MAINTAINER SUMMARY DESCRIPTION KEEP_UMAD_RULE; do
    text=${text//"@$name@"/"${!name}"}
  done
  printf '%s\n' "$text"
}

# lay_out FOLDER PREFIX
lay_out() {
  DESTDIR=$1 cmake --install "$work/layout" --prefix "$2" >/dev/null
  cp -R "$work/share" "$program"/* "$1$2"
  [[ $2 != /usr ]] || install -D -m 644 "$ROOT/config/rdmawatch.yaml" "$1/etc/rdmawatch/rdmawatch.yaml"
}

build_deb() {
  local tree=$scratch/debian/rdmawatch script architecture depends
  local doc=$tree/usr/share/doc/rdmawatch
  lay_out "$tree" /usr
  mv "$tree"/usr/share/zsh/{site-functions,vendor-completions}
  mv "$doc/LICENSE" "$doc/copyright"
  printf 'rdmawatch (%s) unstable; urgency=medium\n\n  * Package rdmawatch %s.\n\n -- %s  %s\n' \
    "$VERSION-$RELEASE" "$VERSION" "$MAINTAINER" "$(date -uRd "@$SOURCE_DATE_EPOCH")" |
    gzip -9n >"$doc/changelog.Debian.gz"

  mkdir "$tree/DEBIAN"
  for script in postinst prerm postrm; do
    fill "deb/$script.sh" >"$tree/DEBIAN/$script"
    chmod 755 "$tree/DEBIAN/$script"
  done
  (cd "$tree" && find etc -type f -printf '/%p\n') >"$tree/DEBIAN/conffiles"
  (cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$tree/DEBIAN/md5sums"
  if $portable; then
    depends=$PORTABLE_DEPENDS architecture=${DEBIAN_ARCHITECTURES[$arch]}
  else
    # dpkg-shlibdeps insists on a source package.
    echo "Source: rdmawatch" >"$scratch/debian/control"
    depends=$(cd "$scratch" && dpkg-shlibdeps -O --warnings=0 "$tree/usr/bin/rdmawatch")
    architecture=$(dpkg --print-architecture)
  fi
  cat >"$tree/DEBIAN/control" <<EOF
Package: rdmawatch
Version: $VERSION-$RELEASE
Architecture: $architecture
Maintainer: $MAINTAINER
Installed-Size: $(du -sk --apparent-size --exclude=DEBIAN "$tree" | cut -f 1)
Depends: ${depends#shlibs:Depends=}
Recommends: ibverbs-providers
Section: net
Priority: optional
Description: $SUMMARY
 ${DESCRIPTION//$'\n'/$'\n' }
EOF
  dpkg-deb --root-owner-group -Zgzip -z6 --build "$tree" "$work/out/rdmawatch_$VERSION-${RELEASE}_$architecture.deb" \
    >/dev/null
}

build_rpm() {
  local tree=$scratch/rpm-tree options=()
  lay_out "$tree" /usr
  # Our own folders whole, and the files in folders that other packages own.
  (cd "$tree" && find usr \( -type d -name rdmawatch -prune -o -type f \) -printf '/%p\n') >"$tree.files"
  fill rdmawatch.spec >"$scratch/rdmawatch.spec"
  if $portable; then
    options=(--target "$arch-linux" --define "dist %{nil}"
      --define "carried $(find "$program/lib" -type f -printf '%f|' | sed 's/[.+]/[&]/g; s/|$//')")
  fi
  rpmbuild --quiet -bb --define "_topdir $scratch/rpm" --define "_dbpath $scratch/rpm/db" --define "tree $tree" \
    "${options[@]}" "$scratch/rdmawatch.spec" >&2
  mv "$scratch"/rpm/RPMS/*/*.rpm "$work/out"
}

build_tar() {
  local system=linux
  # shellcheck source=/dev/null
  $portable || system=$(source /etc/os-release && echo "$ID${VERSION_ID-}")
  local name=rdmawatch-$VERSION-$system-$arch
  lay_out "$scratch/tar" /usr/local
  mv "$scratch/tar/usr/local" "$scratch/tar/$name"
  tar -C "$scratch/tar" --sort=name --owner=0 --group=0 --mtime="@$SOURCE_DATE_EPOCH" -czf "$work/out/$name.tar.gz" \
    "$name"
}

# program_for ARCH: the folder with bin/rdmawatch and whatever that carries.
program_for() { if $portable; then echo "$BUILD/portable/$1/tree"; else echo "$work/program"; fi; }

[[ -z $binary || -f $binary && -x $binary ]] || die "not a program: $binary"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
here=$(uname -m)
tools=(cmake make binutils python3)
[[ ${formats[*]} != *deb* ]] || tools+=(dpkg-dev)
[[ ${formats[*]} != *rpm* ]] || tools+=(rpm)

if $portable; then
  ((${#architectures[@]})) || architectures=(x86_64 aarch64)
  # The man page is made by running the program, so this machine's is needed too.
  for arch in $(printf '%s\n' "$here" "${architectures[@]}" | sort -u); do "$ROOT/packaging/portable/compile.sh" "$arch"; done
  install_packages "${tools[@]}" libibverbs-dev librdmacm-dev libibumad-dev
else
  architectures=("$here")
  install_packages "${tools[@]}"
  if [[ -z $binary ]]; then
    install_packages "${BUILD_PACKAGES[@]}"
    configure "$BUILD"
    compile "$BUILD" rdmawatch
    binary=$BUILD/rdmawatch
  fi
  mkdir -p "$work/program/bin"
  strip --remove-section=.comment -o "$work/program/bin/rdmawatch" "$binary"
fi

runnable=$(program_for "$here")/bin/rdmawatch
VERSION=$("$runnable" --version)
[[ $VERSION == "rdmawatch "[0-9]* ]] || die "$binary is not rdmawatch"
VERSION=${VERSION#rdmawatch } RELEASE=$release
# shellcheck disable=SC2034  # fill reads them.
UNITS=$(cd "$ROOT/systemd" && echo *.service) KEEP_UMAD_RULE=$(grep -v '^# shellcheck' "$ROOT/packaging/keep-umad-rule.sh")
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$ROOT" log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

"$PYTHON" "$ROOT/scripts/manual.py" "$runnable" "$work/share"
cmake -S "$ROOT/packaging" -B "$work/layout" >/dev/null
mkdir -p "$work/out" "$output"
for arch in $(printf '%s\n' "${architectures[@]}" | sort -u); do
  program=$(program_for "$arch") scratch=$work/$arch
  for format in $(printf '%s\n' "${formats[@]}" | sort -u); do "build_$format"; done
done
for package in "$work"/out/*; do
  mv "$package" "$output"
  echo "$output/${package##*/}"
done
