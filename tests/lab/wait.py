"""Waiting for a condition, so that no test depends on how fast the machine is."""

import time


def wait_until(condition, what, timeout=30, pause=0.05):
    """Return the first truthy result of `condition`. The deadline only bounds a failure, so it is generous."""
    deadline = time.monotonic() + timeout
    while True:
        result = condition()
        if result:
            return result
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s in vain for {what}")
        time.sleep(pause)
