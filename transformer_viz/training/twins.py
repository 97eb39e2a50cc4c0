"""Training a baseline and its variants on the same data, seeds and budget, and collecting the results."""

import hashlib
import json
import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch

from transformer_viz.core.errors import InputError
from transformer_viz.data.cache import one_at_a_time
from transformer_viz.generate.evaluation import score_corpus
from transformer_viz.generate.loading import load_translator
from transformer_viz.store.checkpoint import WEIGHTS_FILE, save_tensors
from transformer_viz.store.runs import POSITIONS_FILE, TWINS_FILE, read_metrics, read_twins
from transformer_viz.training.by_length import bleu_by_length
from transformer_viz.training.folder import write_json
from transformer_viz.training.settings import TrainSettings
from transformer_viz.training.start import train
from transformer_viz.training.variants import VARIANTS, variant_changes


@dataclass(frozen=True)
class Study:
    baseline: TrainSettings
    out: Path
    test: Sequence[tuple[str, str]] = ()
    device: str = "auto"
    command: str = ""
    test_name: str = ""

    def run(self, variants: Sequence[str], seeds: Sequence[int], jobs: int = 1) -> Iterator[dict[str, Any]]:
        """Train what is still missing, and yield each result once it is in the results file.

        All its test scores are on one test set: given another, every finished run is scored again.
        """
        results, _ = self._earlier_results()
        unscored = {key: run for key, run in results.items() if not self._is_done(run)}
        saved = {key: run for key, run in unscored.items() if (self.folder(*key) / WEIGHTS_FILE).is_file()}
        wanted = [(variant, seed) for seed in seeds for variant in variants]
        missing = [key for key in wanted if key not in saved and (key not in results or key in unscored)]
        scored = (run | self._examine(self.folder(*key)) for key, run in saved.items())
        for result in chain(scored, self._train_all(missing, jobs)):
            with one_at_a_time(self.out / TWINS_FILE):  # another command may be adding other variants
                results, test = self._earlier_results()
                results[result["variant"], result["seed"]] = result
                runs = sorted(
                    results.values(), key=lambda run: (list(VARIANTS).index(run["variant"]), run["seed"])
                )
                study = {"settings": self.baseline.flat(), **({"test": test} if test else {}), "runs": runs}
                write_json(self.out / TWINS_FILE, study)
            yield result

    def folder(self, variant: str, seed: int) -> Path:
        return self.out / f"{variant}-seed{seed}"

    def _earlier_results(self) -> tuple[dict[tuple[str, int], dict[str, Any]], Any]:
        """They come without their scores on any other test set, and with what the remaining ones are on."""
        path = self.out / TWINS_FILE
        checksum = hashlib.sha256(json.dumps(list(self.test)).encode()).hexdigest()
        test = {"data": self.test_name, "checksum": checksum} if self.test else None
        if not path.is_file():
            return {}, test
        earlier = read_twins(self.out)
        if (
            TrainSettings.from_record(earlier["settings"], path).changed(seed=self.baseline.seed)
            != self.baseline
        ):
            raise InputError(f"{self.out} holds twins of another baseline. Choose another --out.")
        scored_on = earlier.get("test")
        stale = test and not (isinstance(scored_on, dict) and scored_on.get("checksum") == checksum)
        results = {}
        for run in earlier["runs"]:
            match run:
                case {"variant": str(variant), "seed": int(seed), "status": _} if variant in VARIANTS:
                    results[variant, seed] = {
                        key: value for key, value in run.items() if not (stale and key.startswith("test_"))
                    }
                case _:
                    raise InputError(
                        f"{path} is damaged: each run needs a known variant, a seed and a status."
                    )
        return results, test or scored_on

    def _is_done(self, result: dict[str, Any]) -> bool:
        return result["status"] == "diverged" or not self.test or "test_bleu" in result

    def _train_all(self, missing: list[tuple[str, int]], jobs: int) -> Iterator[dict[str, Any]]:
        if jobs == 1:
            yield from (self._train_one(variant, seed, quiet=False) for variant, seed in missing)
            return
        threads = max(1, torch.get_num_threads() // jobs)
        pool = ProcessPoolExecutor(
            jobs, multiprocessing.get_context("spawn"), torch.set_num_threads, (threads,)
        )
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # end the workers on that too
        # One run per worker at a time: a worker that is told to stop would otherwise take up the next.
        begun = (pool.submit(self._train_one, variant, seed, quiet=True) for variant, seed in missing)
        try:
            running = set(islice(begun, jobs))
            while running:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
                running |= set(islice(begun, len(done)))
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()  # it saves first
            raise
        finally:
            pool.shutdown()
            signal.signal(signal.SIGTERM, previous)

    def _train_one(self, name: str, seed: int, quiet: bool) -> dict[str, Any]:
        changes, folder = variant_changes(name, self.baseline), self.folder(name, seed)
        settings = self.baseline.changed(**changes, seed=seed)
        record = train(settings, folder, self.device, resume=True, command=self.command, quiet=quiet)
        if record["status"] == "stopped":
            raise InputError(f"Stopped during {folder.name}. The same command continues from there.")
        result = {
            "variant": name,
            "title": VARIANTS[name].title,
            "seed": seed,
            "folder": folder.name,
            "changes": changes,
            "reference": VARIANTS[name].reference,
            "status": record["status"],
            "parameters": record["parameters"],
            "seconds": max((row.get("seconds", 0) for row in read_metrics(folder)), default=0),
        }
        return result | record["final"] | self._examine(folder) if record["status"] == "finished" else result

    def _examine(self, folder: Path) -> dict[str, Any]:
        model = load_translator(folder, device=self.device)
        if model.info.positions == "learned" and (table := model.position_table()) is not None:
            save_tensors(folder / POSITIONS_FILE, {"positions": table.half()})
        if not self.test:
            return {}
        sources, references = zip(*self.test, strict=True)
        translations = [translation.text for translation in model.predict_many(sources)]
        scores = score_corpus(translations, references, model)
        return {
            "test_bleu": scores.bleu,
            "test_signature": scores.signature,
            "test_bleu_by_length": bleu_by_length(model, self.test, translations),
        }
