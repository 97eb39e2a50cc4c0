"""The processes that share a run: one, or those that torchrun started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch import Tensor

from transformer_viz.generate.loading import find_device


@dataclass(frozen=True)
class Processes:
    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        """The first process alone validates, reports and writes."""
        return self.rank == 0

    def sum(self, tensor: Tensor) -> Tensor:
        if self.count > 1:
            dist.all_reduce(tensor)
        return tensor

    def any(self, flag: bool) -> bool:
        """Agreed on the CPU, so that no GPU is waited for."""
        return bool(self.sum(torch.tensor(int(flag))))

    def agree(self, number: int) -> bool:
        """Whether all processes hold the same number."""
        return not self.any(int(self.sum(torch.tensor(number))) != number * self.count)


@contextmanager
def join_processes(device_name: str) -> Iterator[Processes]:
    device = find_device(device_name)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Processes(device)
        return
    if device.type == "cuda":
        device = find_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    dist.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield Processes(device, dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
