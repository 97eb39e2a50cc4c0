"""Time and memory at the usual size and at ten times it: `python -m benchmarks.growth`.

Each job has a fresh process. Its memory is the peak above that of the loaded, warmed-up model.
"""

import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from io import BytesIO, TextIOWrapper
from pathlib import Path

import torch

import transformer_viz as tv
from transformer_viz.cli import main as command

SENTENCE = "The little girl has bought a red ball for her dog. "


def translate_lines(model: tv.Translator, lines: int) -> None:
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(TextIOWrapper(BytesIO())):
        Path(folder, "lines.txt").write_text(f"{SENTENCE}\n" * lines)
        command(["translate", "--input", str(Path(folder, "lines.txt"))])


def trace_tokens(model: tv.Translator, tokens: int) -> None:
    text = "dog " * (tokens - 1)
    for _ in range(10):
        model.trace(text, target=text)


def widen_beam(model: tv.Translator, beam: int) -> None:
    for _ in range(10):
        model.translate(SENTENCE, beam)


JOBS = {
    "`translate`, lines": (translate_lines, 300),
    "10 traces, tokens a side": (trace_tokens, 16),
    "10 translations, beam": (widen_beam, 4),
}


def measure(job: Callable[[tv.Translator, int], None], size: int) -> tuple[float, float]:
    torch.set_num_threads(1)
    model = tv.load()
    model.trace(SENTENCE)
    start, idle = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    job(model, size)
    return time.perf_counter() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - idle) / 1024


if __name__ == "__main__":
    print("| Job | Size | Seconds | Times | Extra MB |\n|---|---|---|---|---|")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, (job, usual) in JOBS.items():
            small, large = (pool.submit(measure, job, size).result() for size in (usual, 10 * usual))
            print(
                f"| {name} | {usual:,} → {10 * usual:,} | {small[0]:.2f} → {large[0]:.2f} "
                f"| {large[0] / small[0]:.1f} | {small[1]:.0f} → {large[1]:.0f} |"
            )
