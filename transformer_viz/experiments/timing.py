"""Timing on any device."""

import time
from collections.abc import Callable

import torch


def milliseconds(work: Callable[[], object], device: torch.device, repeats: int) -> float:
    """The fastest of `repeats`, after one to warm up. One thread is timed by the CPU's clock."""
    alone = device.type == "cpu" and torch.get_num_threads() == 1
    clock, times = time.process_time if alone else time.perf_counter, []
    for _ in range(repeats + 1):
        start = clock()
        work()
        if device.type != "cpu":
            torch.accelerator.synchronize(device)
        times.append(clock() - start)
    return round(1000 * min(times[1:]), 3)


def device_name(device: torch.device) -> str:
    if device.type == "cpu":
        return f"CPU × {torch.get_num_threads()}"
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
