import pytest

from lab.driver import Driver

OOPSED, WARNED = 1 << 7, 1 << 9


@pytest.fixture(scope="session")
def loaded_driver(guest):
    return Driver(guest)


@pytest.fixture
def driver(guest, loaded_driver):
    """The test driver, without cards."""
    yield loaded_driver
    loaded_driver.remove_all()
    assert not int(guest.read("/proc/sys/kernel/tainted")) & (OOPSED | WARNED), guest.run(["dmesg"]).text


@pytest.fixture
def watch(guest, driver, start_daemon):
    """Starts an unprivileged daemon on the test driver's cards."""
    def start(config=None, interval="500ms", **options):
        config = config or {}
        devices = config.get("devices", {})
        # Soft-RoCE devices stay in the guest once any test has used them.
        config = {**config, "devices": {**devices, "exclude": ["rxe*", *devices.get("exclude", [])]}}
        return start_daemon(guest, config=config, interval=interval, user="nobody", **options)

    return start
