"""Setting a run up: its folder, data and model, new or resumed."""

import platform
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from transformer_viz.core.errors import InputError, is_out_of_memory
from transformer_viz.core.settings import About
from transformer_viz.core.version import __version__
from transformer_viz.data.corpora import describe_tables
from transformer_viz.data.prepare import PreparedData, prepare
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.generate.evaluation import bleu_warning
from transformer_viz.generate.loading import find_checkpoint
from transformer_viz.model.twins.building import build_model
from transformer_viz.store.checkpoint import Checkpoint
from transformer_viz.store.runs import RECORD_FILE, is_run, read_record
from transformer_viz.training.folder import RESUME_FILE, RunFolder, read_saved_record, read_settings
from transformer_viz.training.learner import Learner
from transformer_viz.training.loop import Loop
from transformer_viz.training.processes import Processes, join_processes
from transformer_viz.training.sampled_loss import sampling_chances
from transformer_viz.training.seeding import seed_embeddings
from transformer_viz.training.settings import TrainSettings


def train(
    settings: TrainSettings,
    out: Path,
    device: str = "auto",
    resume: bool = False,
    command: str = "",
    quiet: bool = False,
) -> dict[str, Any]:
    """Train into `out`, and give the run's record, whose `status` says how it ended."""
    folder = RunFolder(out)
    folder.check_usable(settings, resume)
    with join_processes(device) as processes, ExitStack() as stack:

        def say(message: str) -> None:
            if processes.leads and not quiet:
                tqdm.write(message)

        # A CPU is many times slower on denormal numbers, which the tails of a softmax are full of.
        torch.set_flush_denormal(True)
        stack.callback(torch.set_flush_denormal, False)
        processes.any(False)  # every process has checked the folder before the first one writes to it
        if processes.leads:
            stack.enter_context(folder.locked())
            folder.check_usable(settings, resume)  # another run may have ended here since the first check
        processes.any(False)  # and none reads it before it is locked

        saved = read_saved_record(out) if folder.has_save else {}
        history = _history(folder, settings, command)
        with folder.preparing(settings, history) if processes.leads and not saved else nullcontext():
            for line in describe_tables([*settings.data.train, *settings.data.valid], settings.data):
                say(line)
            loop, data = _set_up(settings, folder, saved, processes, say)
        if saved.get("status") == "finished" and loop.step == settings.steps:
            say(f"Resuming at step {loop.step}: the run is already finished.")
            folder.forget_recent()
            return saved

        record = history | _describe(loop.learner, data)
        for line in _introduction(loop, record):
            say(line)
        if resume:
            say(f"Resuming at step {loop.step}" + ("." if saved else ": nothing was saved yet."))
        try:
            return loop.run(record, stack.enter_context(_stop_requests()), show_progress=not quiet)
        except OSError as error:
            raise InputError(
                f"Cannot write to {error.filename or out}: {error.strerror}. {loop.last_save()}"
            ) from error
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            raise InputError(
                f"{processes.device} ran out of memory. Train a smaller model, or take each batch in smaller "
                f"parts with --resume --set accumulate={2 * settings.accumulate}. {loop.last_save()}"
            ) from error


def _set_up(
    settings: TrainSettings,
    folder: RunFolder,
    saved: dict[str, Any],
    processes: Processes,
    say: Callable[[str], None],
) -> tuple[Loop, PreparedData]:
    """The loop, at its last save if the record `saved` is given."""
    out = folder.path
    checkpoint, data = _model_and_data(settings, folder.saved_tokenizer())
    state = folder.saved_state()
    step = int(state.get("step", 0))
    if not processes.agree(step):
        raise InputError(f"The processes find different saves in {out}. Give every machine the same copy.")
    if saved and saved["data"]["checksums"] != data.checksums:
        raise InputError(f"The data has changed since {out} was started, so the run cannot continue.")
    if step > settings.steps:
        raise InputError(f"{out} is already at step {step:,}, past the {settings.steps:,} asked for.")
    chances = None
    if settings.sampled_pieces:
        counts = np.bincount(data.train.target.ids, minlength=data.tokenizer.pad_id)
        chances = sampling_chances(torch.from_numpy(counts), settings.sampled_pieces)
    loop = Loop(Learner(checkpoint.model, settings, processes, chances), checkpoint, data, folder, say)
    if saved:
        try:
            loop.restore(state)
        except (KeyError, RuntimeError) as error:
            if is_out_of_memory(error):
                raise
            raise InputError(
                f"{out / RESUME_FILE} is not of the run that {RECORD_FILE} describes."
            ) from error
    return loop, data


def _model_and_data(settings: TrainSettings, saved: Tokenizer | None) -> tuple[Checkpoint, PreparedData]:
    """A run that has `saved` its vocabulary keeps it, and no longer needs the checkpoint it started from."""
    origin = (
        Checkpoint.open(find_checkpoint(settings.init_from)) if settings.init_from and not saved else None
    )
    fitting = replace(settings.data, max_tokens=min(settings.data.max_tokens, settings.model.max_positions))
    inherited = origin.tokenizer if origin else saved if settings.init_from else None
    data = prepare(fitting, settings.model.vocab_size, inherited)
    if saved and saved.proto != data.tokenizer.proto:  # learnt again, as by another SentencePiece release
        data = prepare(fitting, settings.model.vocab_size, saved)

    torch.manual_seed(settings.seed)
    model = build_model(replace(settings.model, vocab_size=data.tokenizer.vocab_size))
    if origin:
        try:
            model.load_state_dict(origin.model.state_dict())
        except RuntimeError as error:
            raise InputError(
                f"The weights of {settings.init_from} do not fit a model of these sizes."
            ) from error
    elif settings.embeddings_from and not saved:
        seed_embeddings(model.embeddings.tokens.weight, data.tokenizer, settings.embeddings_from)
    summary = settings.summary or f"Trained on {len(data.train):,} pairs, and good only at text like theirs."
    about = About(*settings.data.languages, summary)
    return Checkpoint(model, data.tokenizer, about), data


def _history(folder: RunFolder, settings: TrainSettings, command: str) -> dict[str, Any]:
    """The command that gave the recipe, and what each later one has changed."""
    if not is_run(folder.path) or (before := read_settings(folder.path)).recipe_differences(settings):
        return {"command": command}
    record, was = read_record(folder.path), before.flat()
    resumed = list(record.get("resumed", ()))
    if changes := {name: [was[name], now] for name, now in settings.flat().items() if now != was[name]}:
        resumed.append({"step": folder.saved_step(), "command": command, "changes": changes})
    return {"command": record.get("command", command)} | ({"resumed": resumed} if resumed else {})


def _introduction(loop: Loop, record: dict[str, Any]) -> Iterator[str]:
    settings = loop.settings
    yield "Pairs: " + ", ".join(f"{count:,} {name}" for name, count in record["data"]["report"].items())
    if any(settings.data.languages):
        yield "Languages: " + " to ".join(code or "unnamed" for code in settings.data.languages)
    yield f"Model: {record['parameters']:,} parameters, on {record['device']}"
    if settings.ramp and settings.warmup >= settings.steps:
        yield (
            f"Warning: warmup ({settings.warmup:,} steps) outlasts the run ({settings.steps:,}), "
            "so the rate never falls. Lower it with --set warmup=N."
        )
    if warning := bleu_warning([reference for _, reference in loop.monitor.valid]):
        yield f"Warning: {warning}"


def _describe(learner: Learner, data: PreparedData) -> dict[str, Any]:
    device = learner.processes.device
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    return {
        "status": "running",
        "settings": learner.settings.flat(),
        "parameters": learner.model.config.parameters,
        "data": {"checksums": data.checksums, "report": data.report},
        "device": f"{name}, {learner.precision}",
        "processes": learner.processes.count,
        "versions": {
            "transformer-viz": __version__,
            "torch": torch.__version__,
            "python": platform.python_version(),
        },
    }


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM set the event, so that the step in hand is finished and saved."""
    requested = threading.Event()
    previous = {
        each: signal.signal(each, lambda *_: requested.set()) for each in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield requested
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
