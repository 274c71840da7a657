#!/bin/sh
# Run in new PID, mount and cgroup namespaces: makes systemd their first process, on a writable copy of the root.
# Usage: boot-systemd.sh LAYER. What LAYER/upper holds lies over the host's files.
set -eu
layer=$1
root=$layer/root
mkdir -p "$layer/work" "$root"
mount -t overlay -o "lowerdir=/run/host,upperdir=$layer/upper,workdir=$layer/work" overlay "$root"
mount -t proc proc "$root/proc"
mount -t sysfs sysfs "$root/sys"
mount -t cgroup2 cgroup2 "$root/sys/fs/cgroup"
mount -t devtmpfs devtmpfs "$root/dev"
mount -t tmpfs -o mode=755 tmpfs "$root/run"
mount -t tmpfs -o mode=1777 tmpfs "$root/tmp"
cd "$root"
mkdir -p .old
pivot_root . .old
umount -l /.old
exec env container=lab /lib/systemd/systemd --unit=lab.target
