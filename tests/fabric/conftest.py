import contextlib

import pytest

pytest.register_assert_rewrite("lab.fabric")

from lab import topology  # noqa: E402
from lab.fabric import FabricDaemon  # noqa: E402
from lab.ibsim import Subnet  # noqa: E402
from lab.real_ports import RealPorts  # noqa: E402


@pytest.fixture
def simulate():
    """Starts a `Subnet` without a subnet manager: by default `topology.small`."""
    with contextlib.ExitStack() as subnets:
        yield lambda layout=None: subnets.enter_context(contextlib.closing(Subnet(layout or topology.small())))


@pytest.fixture
def managed(simulate):
    """Starts a `Subnet` with an OpenSM, which gets the other arguments, on its first host."""
    def start(layout=None, *args, **options):
        subnet = simulate(layout)
        subnet.start_manager(*args, **options)
        return subnet

    return start


@pytest.fixture
def manager(simulate):
    """The OpenSM of `subnet`."""
    return simulate().start_manager(settings=["sm_priority 10"])


@pytest.fixture
def subnet(manager):
    """`topology.small`, healthy."""
    return manager.subnet


@pytest.fixture
def standby(manager):
    """A second OpenSM of `subnet`, on H3."""
    return manager.add_standby("H3", priority=5)


@pytest.fixture
def real_ports():
    """Gives a `Subnet`'s `RealPorts`. What starts on it afterwards goes through them, but for subnet managers."""
    return RealPorts


@pytest.fixture
def serve_fabric(simulate):
    """Starts a ready `FabricDaemon`. It must stop cleanly after the test, before the simulator does."""
    with contextlib.ExitStack() as daemons:
        def start(subnet, *args, ready=True, **options):
            return daemons.enter_context(contextlib.closing(FabricDaemon(subnet, *args, **options))).start(ready)

        yield start
