"""The training loop: take a step, then log, validate, snapshot and save whatever is due."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from transformer_viz.data.batches import Batch, Rows, shuffled_batches
from transformer_viz.data.prepare import PreparedData
from transformer_viz.store.checkpoint import Checkpoint
from transformer_viz.store.runs import METRICS_FILE, SNAPSHOTS_FILE
from transformer_viz.training.folder import RunFolder
from transformer_viz.training.learner import Learner
from transformer_viz.training.monitor import Monitor, snapshot_steps


class Loop:
    def __init__(
        self,
        learner: Learner,
        checkpoint: Checkpoint,
        data: PreparedData,
        folder: RunFolder,
        say: Callable[[str], None],
    ) -> None:
        self.learner, self.checkpoint, self.pairs = learner, checkpoint, data.train
        self.folder, self.say = folder, say
        self.settings, self.processes = learner.settings, learner.processes
        self.monitor = Monitor(checkpoint, data.valid, self.settings)
        self.snapshot_steps = snapshot_steps(self.settings)
        last, apart = self.settings.steps, self.settings.average_every
        self.averaged_steps = range(last - apart, max(0, last - apart * self.settings.average_last), -apart)

        self.step = self.saved_step = 0
        self.tokens = self.logged_tokens = 0
        self.started = time.monotonic()  # set back on resuming, to count the earlier sittings too

    def run(self, record: dict[str, Any], stop: threading.Event, show_progress: bool) -> dict[str, Any]:
        settings, leads = self.settings, self.processes.leads
        if leads:
            self.folder.begin(record, self.step)
            if self.step == 0 and settings.snapshots:
                self.folder.append(SNAPSHOTS_FILE, self.monitor.snapshots(0))
            if self.step in self.averaged_steps:  # a run that is extended did not know to keep these
                self.folder.keep_for_average(self.checkpoint, self.step)
        deadline = time.monotonic() + (settings.max_seconds or np.inf)
        status = "finished"
        hidden = not (show_progress and leads)
        with tqdm(total=settings.steps, initial=self.step, unit="step", mininterval=1, disable=hidden) as bar:
            for batches, tokens in islice(self._batches_ahead(), settings.steps - self.step):
                self.step += 1
                self.tokens += tokens
                self.learner.step(self.step, batches, tokens, measure=self._logs_now())
                bar.update()
                stopping = self.processes.any(stop.is_set() or time.monotonic() > deadline)
                if not self._attend_to_step(bar, stopping):
                    status = "diverged"
                    break
                if stopping and self.step < settings.steps:
                    status = "stopped"
                    break
        return self._end(record | {"status": status})

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self.learner.restore(state)
        self.step = self.saved_step = int(state["step"])
        self.tokens, self.logged_tokens = state["tokens"].tolist()
        self.started -= state["seconds"].item()
        if self.processes.leads:
            self.learner.totals.copy_(state["totals"])

    def last_save(self) -> str:
        if not self.saved_step:
            return "Nothing had been saved yet."
        return f"The last good checkpoint, from step {self.saved_step:,}, is in {self.folder.path}."

    def _batches_ahead(self) -> Iterator[tuple[list[Batch], int]]:
        """This process's part of each step, prepared a step ahead, with the whole step's token count."""
        settings, processes, target_lengths = self.settings, self.processes, self.pairs.target.lengths
        plan = islice(shuffled_batches(self.pairs, settings.batch_tokens, settings.seed), self.step, None)

        def build() -> tuple[list[Batch], int]:
            rows: Rows = next(plan)
            parts = np.array_split(rows, processes.count * settings.accumulate)
            mine = parts[processes.rank * settings.accumulate :][: settings.accumulate]
            batches = [Batch.of(self.pairs, part, self.checkpoint.tokenizer.pad_id) for part in mine]
            return [batch.to(processes.device) for batch in batches], int(target_lengths[rows].sum())

        if processes.device.type != "cuda":  # a CPU has no idle time to fill
            while True:
                yield build()
        with ThreadPoolExecutor(1) as worker:
            upcoming = worker.submit(build)
            while True:
                ready, upcoming = upcoming.result(), worker.submit(build)
                yield ready

    def _due(self, every: int) -> bool:
        return self.step % every == 0 or self.step == self.settings.steps

    def _logs_now(self) -> bool:
        return self.step == 1 or self._due(self.settings.log_every) or self._due(self.settings.valid_every)

    def _attend_to_step(self, bar: tqdm, stopping: bool) -> bool:
        """Do what is due, which waits for the device. False when the model has diverged."""
        logs, saves = self._logs_now(), stopping or self._due(self.settings.save_every)
        snapshots, averages = self.step in self.snapshot_steps, self.step in self.averaged_steps
        if not (logs or saves or snapshots or averages):
            return True
        self.processes.sum(self.learner.totals)
        if not self.learner.is_finite():
            return False
        if not self.processes.leads:
            self.learner.totals.zero_()  # the first process carries the sum
            return True
        if logs:
            self._log(bar)
        if snapshots:
            self.folder.append(SNAPSHOTS_FILE, self.monitor.snapshots(self.step))
        if averages:
            self.folder.keep_for_average(self.checkpoint, self.step)
        if saves:
            self._save()
        return True

    def _log(self, bar: tqdm) -> None:
        loss, nll = (self.learner.totals / (self.tokens - self.logged_tokens)).tolist()
        self.learner.totals.zero_()
        self.logged_tokens = self.tokens
        row: dict[str, Any] = {
            "step": self.step,
            "lr": self.settings.rate(self.step),
            "loss": loss,
            "nll": nll,
        }
        row |= {name: norm.item() for name, norm in self.learner.gradient_norms.items()}
        row |= {"tokens": self.tokens, "seconds": time.monotonic() - self.started}
        if self._due(self.settings.valid_every):
            row |= self.monitor.validate()
            self.folder.keep_if_best(self.checkpoint, row["valid_bleu"])
            figures = f"NLL {row['valid_nll']:.3f}, greedy BLEU {row['valid_bleu']:.1f}"
            self.say(f"Step {self.step:,}: validation {figures}")
        self.folder.append(METRICS_FILE, [row | {"saturation": self.monitor.saturation()}])
        bar.set_postfix_str(f"loss {loss:.3f}, {self.tokens / row['seconds']:,.0f} tokens/s", refresh=False)

    def _save(self) -> None:
        progress = {
            "step": torch.tensor(self.step),
            "tokens": torch.tensor([self.tokens, self.logged_tokens]),
            "seconds": torch.tensor(time.monotonic() - self.started),
            "totals": self.learner.totals,
        }
        self.folder.save(self.checkpoint, self.learner.state() | progress)
        self.saved_step = self.step

    def _end(self, record: dict[str, Any]) -> dict[str, Any]:
        if not self.processes.leads:
            return record
        if record["status"] == "finished":
            found = self.folder.average_into(self.checkpoint, self.averaged_steps)
            if found + 1 < self.settings.average_last:
                self.say(
                    f"Warning: the final weights are the mean of {found + 1}, not of average_last="
                    f"{self.settings.average_last}: too few steps were trained towards this end."
                )
            self.checkpoint.save(self.folder.path, half=self.settings.half)
            record["final"] = self.monitor.validate()
            bleu = record["final"]["valid_bleu"]
            self.say(f"Finished: greedy validation BLEU {bleu:.1f}, saved in {self.folder.path}")
        elif record["status"] == "stopped":
            self.say(f"Stopped and saved at step {self.step:,}. Continue with --resume.")
        else:
            record["error"] = (
                f"The loss stopped being a finite number by step {self.step:,}; "
                f"try a lower lr_factor or a longer warmup, with another --out. {self.last_save()}"
            )
        self.folder.write_record(record)
        if record["status"] == "finished":
            self.folder.forget_recent()
        return record
