"""Commands to put before another, so that it runs as nobody. They must be started as root."""


def as_nobody(*capabilities):
    kept = ",".join(["-all", *(f"+{name}" for name in capabilities)])
    return ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", f"--inh-caps={kept}",
            f"--ambient-caps={kept}"]


def in_container():
    """With a network namespace and a sysfs mount of its own."""
    setup = 'mount -t sysfs sysfs /sys; ip link set lo up; exec "$@"'
    return ["unshare", "--net", "--mount", "sh", "-ec", setup, "sh", *as_nobody()]
