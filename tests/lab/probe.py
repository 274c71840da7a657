"""`rdmawatch probe` at the shell, unprivileged, from rxe0 to rxe1."""

import contextlib

from lab.soft_roce import ADDRESSES
from lab.wait import wait_until

NEAR, FAR = ADDRESSES["rxe0"], ADDRESSES["rxe1"]


def call(guest, kind, *options, check=True):
    # Unless the source is bound, the kernel takes the peer for this node, and nothing crosses the veth.
    return guest.cli("probe", kind, FAR, "--from", NEAR, *options, user="nobody", check=check)


@contextlib.contextmanager
def listener(guest, kind, *options, allow=NEAR):
    process = guest.start([guest.rdmawatch, "probe", kind, "--listen", "--allow", allow, *options], user="nobody")
    try:
        wait_until(lambda: "listening" in process.output().lower() or process.poll() is not None, "the listener")
        assert process.poll() is None, process.output()
        yield process
    finally:
        process.kill()


def measure(guest, kind, *options):
    """The JSON of one test against a listener of its own, which must then end by itself."""
    with listener(guest, kind) as process:
        report = call(guest, kind, "--json", *options).json()
        assert process.wait() == 0, process.output()
    return report
