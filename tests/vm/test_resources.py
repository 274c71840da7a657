"""Counts of queue pairs and the like, on soft-RoCE."""

from lab import references
from lab.wait import wait_until


def test_resources_equal_rdma_resource_while_a_program_holds_some_and_after(guest, soft_roce, start_daemon):
    daemon = start_daemon(guest, config={"devices": {"include": ["rxe0"]}}, interval="500ms", user="nobody")

    def reference():
        return references.rdma_resources(guest, "rxe0")

    def exported(scrape):
        return {sample.labels["resource"]: sample.value for sample in scrape.select("resources", device="rxe0")}

    idle = reference()
    # It sets up a connection's worth of resources, then waits for a client that never comes.
    server = guest.start(["ibv_rc_pingpong", "-d", "rxe0", "-g", "1"])
    try:
        wait_until(lambda: reference()["qp"] == idle["qp"] + 1, "the queue pair", timeout=60)
        busy = reference()
        daemon.wait_until(lambda s: exported(s) == busy, f"{busy}")
    finally:
        server.kill()
    daemon.wait_until(lambda s: exported(s) == idle, f"{idle}")
