import contextlib
import os

import pytest

from lab import kernel
from lab.daemon import Daemon
from lab.exposition import Exposition
from lab.host import Host
from lab.soft_roce import SoftRoce
from lab.sysfs import Sysfs
from lab.vm import Guest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test for one kernel does not exist on the other, so that a skip always means something is missing."""
    def applies(item):
        mark = item.get_closest_marker("only_on_kernel")
        return mark is None or item.callspec.params["guest"] in mark.args

    items[:] = filter(applies, items)
    # Tests that share a VM or a file's fixtures run in one process, and the VMs, which take longest, start first.
    for item in items:
        series = item.callspec.params["guest"] if "guest" in item.fixturenames else None
        item.add_marker(pytest.mark.xdist_group(series or item.path.stem))


@pytest.fixture
def host():
    with contextlib.closing(Host()) as machine:
        yield machine


@pytest.fixture
def sysfs(host):
    """An empty fake sysfs tree."""
    return Sysfs(host.scratch())


@pytest.fixture
def read(host, sysfs):
    """Takes one reading of the fake sysfs tree, without a daemon."""
    return lambda: Exposition(host.cli("metrics", "--sysfs-root", sysfs.root).stdout)


@pytest.fixture
def start_daemon(host):
    """Starts a `Daemon` from that class's arguments, and checks after the test that it stops cleanly."""
    with contextlib.ExitStack() as daemons:
        def start(machine, *args, ready=True, **options):
            return daemons.enter_context(contextlib.closing(Daemon(machine, *args, **options))).start(ready)

        yield start


@pytest.fixture
def serve(host, sysfs, start_daemon):
    """Starts a daemon on the fake sysfs tree."""
    return lambda config=None, **options: start_daemon(host, "--sysfs-root", sysfs.root, config=config, **options)


@pytest.fixture(scope="session", params=os.environ.get("RDMAWATCH_KERNELS", "").split() or kernel.SERIES)
def guest(request):
    """One VM for each kernel, shared by all tests: leave it as you found it."""
    with contextlib.closing(Host()) as machine:
        yield Guest(machine, request.param)


@pytest.fixture(scope="session")
def soft_roce(guest):
    return SoftRoce(guest)
