#!/busybox sh
# The guest's first process: takes the host's files as its root, read-only, and hands over to the agent.
# shellcheck shell=dash
set -e
/busybox mkdir -p /bin /new
/busybox --install -s /bin
export PATH=/bin
for module in /modules/*.ko; do insmod "$module"; done

mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /new
mount -t proc proc /new/proc
mount -t sysfs sysfs /new/sys
mount -t devtmpfs devtmpfs /new/dev
mount -t tmpfs -o mode=1777 tmpfs /new/tmp
mount -t tmpfs -o mode=755 tmpfs /new/run
mkdir -p /new/run/host /new/run/lab
# A view without the mounts above, which would hide a checkout under /tmp.
mount -o bind /new /new/run/host
cp /agent.py /modprobe /new/run/lab/
echo /run/lab/modprobe >/new/proc/sys/kernel/modprobe
ip link set lo up

export PATH=/run/lab:/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp
exec /bin/switch_root /new /usr/bin/python3 -I -S /run/lab/agent.py
