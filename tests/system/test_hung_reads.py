"""A read that never returns costs that source of that device, and nothing else."""

import os

import pytest

from lab.wait import wait_until

HUNG = "counters/symbol_error"


def test_stale_readings_are_withheld_while_all_else_goes_on(sysfs, serve):
    stuck, healthy = sysfs.add_device("mlx5_0").port(), sysfs.add_device("mlx5_1").port()
    daemon = serve()
    with stuck.hang(HUNG):
        scrape = daemon.wait_for_value("source_up", 0, source="counters", device="mlx5_0")
        assert scrape.value("port_receive_errors_total", device="mlx5_0") is None
        assert scrape.value("port_up", device="mlx5_0") == 1
        healthy.write("counters/port_rcv_packets", 9)
        daemon.wait_for_value("port_receive_packets_total", 9, device="mlx5_1")

        # Some thirty ticks have passed, yet only one read waits.
        descriptors = f"/proc/{daemon.process.pid}/fd"
        hung_inode = (stuck.path / HUNG).stat()
        assert sum(refers_to(f"{descriptors}/{fd}", hung_inode) for fd in os.listdir(descriptors)) == 1
        stuck.write(HUNG, 1)
    scrape = daemon.wait_for_value("port_symbol_errors_total", 1, device="mlx5_0")
    assert scrape.value("source_up", source="counters", device="mlx5_0") == 1


def refers_to(descriptor, status):
    try:
        return os.path.samestat(os.stat(descriptor), status)
    except FileNotFoundError:
        return False


def test_sigterm_stops_within_two_seconds_and_saves_the_state(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    daemon = serve()
    port.write("hw_counters/out_of_sequence", 5)
    daemon.wait_for_value("out_of_sequence_total", 5)
    with port.hang(HUNG):
        daemon.wait_for_value("source_up", 0, source="counters", device="mlx5_0")
        assert daemon.stop() < 2
    # After a reset, only the store knows of the growth.
    port.update({HUNG: 0, "hw_counters/out_of_sequence": 0})
    assert daemon.start().scrape().value("baseline_delta", counter="out_of_sequence") == 5


def test_many_devices_hung_from_the_start_do_not_starve_the_last(sysfs, serve):
    hangs = [sysfs.add_device(f"mlx5_{number}").port().hang(HUNG) for number in range(16)]
    sysfs.add_device("mlx5_16")
    try:
        daemon = serve()
        assert daemon.wait_for_polls("counters", "mlx5_16").label_values(
            "port_symbol_errors_total", "device") == {"mlx5_16"}
    finally:
        for hang in hangs:
            hang.close()


def test_not_ready_until_the_first_reading_is_in(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    with port.hang(HUNG):
        daemon = serve({"intervals": {"counters": "1h"}}, ready=False)
        daemon.wait_for_value("port_up", 1)
        assert daemon.get("/-/healthy").status == 200
        assert daemon.get("/-/ready").status == 503
    daemon.wait_for_value("port_receive_errors_total", 0)
    wait_until(lambda: daemon.get("/-/ready").status == 200, "the daemon to be ready")


def test_an_excluded_device_is_never_opened(sysfs, serve):
    sysfs.add_device("mlx5_0")
    files = [path for path in sysfs.add_device("mlx5_1").path.rglob("*") if path.is_file()]
    for path in files:
        path.unlink()
        os.mkfifo(path)
    serve({"devices": {"exclude": ["mlx5_1"]}}).wait_for_polls("inventory", "mlx5_0")
    for path in files:
        # ENXIO: the FIFO has no reader, not even one that waits in open().
        with pytest.raises(OSError, match="No such device or address"):
            os.open(path, os.O_WRONLY | os.O_NONBLOCK)
