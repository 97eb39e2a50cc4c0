import time


def eventually(condition):
    """What `condition` gives once that is true, or at the end of a wait that a busy machine does not need."""
    deadline = time.monotonic() + 90
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return result
