#!/usr/bin/env bash
# Builds a .deb, an .rpm and a tarball, or those of them that are named, into build/packages/.
# Usage: packaging/build.sh [--binary FILE] [--output FOLDER] [--release N] [deb] [rpm] [tar]
# With --binary nothing is compiled. A higher --release makes a package an upgrade of the same version.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../scripts/setup.sh"
umask 022

usage() { die "usage: packaging/build.sh [--binary FILE] [--output FOLDER] [--release N] [deb] [rpm] [tar]"; }

binary="" output=$BUILD/packages release=1 formats=()
while (($#)); do
  case $1 in
    deb | rpm | tar) formats+=("$1") && shift && continue ;;
    --binary) binary=${2-} ;;
    --output) output=${2-} ;;
    --release) release=${2-} ;;
    *) usage ;;
  esac
  [[ ${2-} ]] || usage
  shift 2
done
((${#formats[@]})) || formats=(deb rpm tar)
[[ $release =~ ^[0-9][0-9A-Za-z.]*$ ]] || die "a release is a number such as 2 or 1.site3, not '$release'"

MAINTAINER="The rdmawatch authors <packages@rdmawatch.example>"
SUMMARY="InfiniBand and RoCE port monitor"
DESCRIPTION="A daemon for every node of an RDMA cluster. It polls port state, hardware
counters and ECN and PFC statistics, compares them with a stored baseline,
raises alerts and serves it all to Prometheus. Prometheus rules and Grafana
dashboards are included."

# fill TEMPLATE: prints it with each @NAME@ replaced by that variable.
fill() {
  local text name
  text=$(<"$ROOT/packaging/$1")
  for name in VERSION RELEASE UNITS MAINTAINER SUMMARY DESCRIPTION; do text=${text//"@$name@"/"${!name}"}; done
  printf '%s\n' "$text"
}

# lay_out FOLDER PREFIX
lay_out() {
  DESTDIR=$1 cmake --install "$work/layout" --prefix "$2" >/dev/null
  cp -R "$work/share" "$1$2"
  [[ $2 != /usr ]] || install -D -m 644 "$ROOT/config/rdmawatch.yaml" "$1/etc/rdmawatch/rdmawatch.yaml"
}

build_deb() {
  local tree=$work/debian/rdmawatch script architecture depends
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
  # dpkg-shlibdeps insists on a source package.
  echo "Source: rdmawatch" >"$work/debian/control"
  depends=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "$tree/usr/bin/rdmawatch")
  architecture=$(dpkg --print-architecture)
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
  lay_out "$work/rpm-tree" /usr
  # The files in folders that other packages own.
  (cd "$work/rpm-tree" && find usr -type d -name rdmawatch -prune -o -type f -printf '/%p\n') >"$work/rpm-tree.files"
  fill rdmawatch.spec >"$work/rdmawatch.spec"
  rpmbuild --quiet -bb --define "_topdir $work/rpm" --define "_dbpath $work/rpm/db" --define "tree $work/rpm-tree" \
    "$work/rdmawatch.spec" >&2
  mv "$work"/rpm/RPMS/*/*.rpm "$work/out"
}

# Its name says which distribution's shared libraries it needs.
build_tar() {
  local name
  # shellcheck source=/dev/null
  name=rdmawatch-$VERSION-$(source /etc/os-release && echo "$ID${VERSION_ID-}")-$(uname -m)
  lay_out "$work/tar" /usr/local
  mv "$work/tar/usr/local" "$work/tar/$name"
  tar -C "$work/tar" --sort=name --owner=0 --group=0 --mtime="@$SOURCE_DATE_EPOCH" -czf "$work/out/$name.tar.gz" "$name"
}

tools=(cmake make binutils python3)
[[ ${formats[*]} != *deb* ]] || tools+=(dpkg-dev)
[[ ${formats[*]} != *rpm* ]] || tools+=(rpm)
if [[ $binary ]]; then
  [[ -f $binary && -x $binary ]] || die "not a program: $binary"
  install_packages "${tools[@]}"
else
  install_packages "${tools[@]}" "${BUILD_PACKAGES[@]}"
  configure "$BUILD"
  compile "$BUILD" rdmawatch
  binary=$BUILD/rdmawatch
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/out" "$output"
strip --remove-section=.comment -o "$work/rdmawatch" "$binary"
VERSION=$("$work/rdmawatch" --version)
[[ $VERSION == "rdmawatch "[0-9]* ]] || die "$binary is not rdmawatch"
VERSION=${VERSION#rdmawatch } RELEASE=$release
# shellcheck disable=SC2034  # fill reads it.
UNITS=$(cd "$ROOT/systemd" && echo *.service)
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$ROOT" log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

"$PYTHON" "$ROOT/scripts/manual.py" "$work/rdmawatch" "$work/share"
cmake -S "$ROOT/packaging" -B "$work/layout" -DRDMAWATCH_BINARY="$work/rdmawatch" >/dev/null
for format in $(printf '%s\n' "${formats[@]}" | sort -u); do "build_$format"; done
for package in "$work"/out/*; do
  mv "$package" "$output"
  echo "$output/${package##*/}"
done
