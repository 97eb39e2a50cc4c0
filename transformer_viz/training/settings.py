"""Everything that decides a training run, addressable by flat names as in `--set d_model=128`."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig, ModelConfig, Settings
from transformer_viz.training.schedule import learning_rate

# These leave the recipe as it is, so a resumed run may change them.
RESUMABLE_CHANGES = {"steps", "accumulate", "precision", "compile", "save_every", "max_seconds", "half"}
# Runs recorded before one of these existed had its default.
_NEWER_SETTINGS = {
    "optimizer",
    "batch_norm",
    "recurrent",
    "embeddings_from",
    "sampled_pieces",
    "weight_decay",
}


@dataclass(frozen=True)
class TrainSettings(Settings):
    """The defaults are the paper's §5, for the base model."""

    model: ModelConfig = field(default_factory=ModelConfig)
    data: DataConfig = field(default_factory=DataConfig)

    steps: int = 100_000
    seed: int = 1
    batch_tokens: int = 25_000  # a side, per step, over all processes
    optimizer: Literal["adam", "muon"] = "adam"
    warmup: int = 4000
    lr_factor: float = 1.0
    ramp: bool = True  # when false, start at the peak rate and hold it until `warmup`
    cooldown: float = 0.0  # over this last share of the steps, the rate falls linearly to zero
    label_smoothing: float = 0.1
    sampled_pieces: int = 0  # the training loss looks at about this many of the vocabulary; 0 is all
    clip_norm: float = 0.0  # 0 never clips
    weight_decay: float = 0.0  # each step shrinks every matrix by this share of the rate
    average_last: int = 1  # the final weights are the mean of this many, `average_every` steps apart
    average_every: int = 1500
    init_from: str = ""  # a checkpoint whose weights and vocabulary the run starts from
    embeddings_from: str = ""  # a Hugging Face encoder that seeds the embeddings, unless `init_from` is set

    accumulate: int = 1  # each process works through its part of a batch in this many passes
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    compile: bool = False
    max_seconds: float = 0.0  # save and stop after this long; 0 never does

    log_every: int = 100
    valid_every: int = 1500
    valid_pairs: int = 3000
    save_every: int = 1500
    snapshots: int = 12
    watch: str = ""  # "source => target | source => target"; by default, two validation pairs
    half: bool = False  # store the final weights in half precision
    summary: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_bounds()
        if not all(len(pair) == 2 and all(pair) for pair in self.watched_pairs):
            raise InputError('watch takes pairs as "source => target", with | between them.')

    @property
    def watched_pairs(self) -> list[tuple[str, ...]]:
        return [tuple(map(str.strip, pair.split("=>"))) for pair in self.watch.split("|") if pair.strip()]

    def rate(self, step: int) -> float:
        """The paper's formula, with this run's departures from it."""
        effective_step = step if self.ramp else max(step, self.warmup)
        rate = learning_rate(effective_step, self.model.d_model, self.warmup, self.lr_factor)
        if self.cooldown:
            rate *= min(1.0, max(0, self.steps - step + 1) / (self.cooldown * self.steps))
        return rate

    def flat(self) -> dict[str, Any]:
        values = asdict(self)
        return values.pop("model") | values.pop("data") | values

    @classmethod
    def from_flat(cls, values: Mapping[str, Any]) -> "TrainSettings":
        _check_names(values)

        def of(part: type[Settings]) -> dict[str, Any]:
            return {each.name: values[each.name] for each in fields(part) if each.name in values}

        return cls(model=ModelConfig(**of(ModelConfig)), data=DataConfig(**of(DataConfig)), **of(cls))

    @classmethod
    def from_record(cls, values: Mapping[str, Any], path: Path) -> "TrainSettings":
        """As the file at `path` recorded them. A default in a lost one's place would be another recipe."""
        try:
            if lost := sorted(_DEFAULTS.keys() - values.keys() - _NEWER_SETTINGS):
                raise InputError(f"its settings lack {', '.join(lost)}.")
            return cls.from_flat(values)
        except InputError as error:
            raise InputError(f"{path} is damaged: {error}") from error

    def changed(self, **changes: Any) -> "TrainSettings":
        return self.from_flat(self.flat() | changes)

    def recipe_differences(self, other: "TrainSettings") -> list[str]:
        """The settings that keep one from resuming the other."""
        theirs = other.flat()
        return [n for n, value in self.flat().items() if value != theirs[n] and n not in RESUMABLE_CHANGES]


_DEFAULTS = TrainSettings().flat()


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`["steps=5", "ramp=false"]` to `{"steps": 5, "ramp": False}`."""
    changes: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {assignment!r}.")
        _check_names([name])
        if name in ("train", "valid"):
            raise InputError(f"Name the data with --{name}.")
        changes[name] = _convert(text, type(_DEFAULTS[name]))
    return changes


def _convert(text: str, kind: type) -> Any:
    """Text that does not fit stays text, for the settings' own check to name."""
    if kind is bool:
        return {"true": True, "false": False}.get(text.lower(), text)
    if kind is tuple:
        return tuple(item.strip() for item in text.split(",") if item.strip())
    try:
        return int(float(text)) if kind is int and float(text).is_integer() else kind(text)  # steps=1e5
    except ValueError:
        return text


def _check_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in _DEFAULTS:
            similar = difflib.get_close_matches(name, _DEFAULTS) or [
                n for n in _DEFAULTS if name in n.split("_")
            ]
            hint = f"Did you mean {' or '.join(similar)}?" if similar else "train --help lists them."
            raise InputError(f"There is no setting {name!r}. {hint}")
