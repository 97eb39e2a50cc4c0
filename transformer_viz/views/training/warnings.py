"""What is going wrong in a run, by rules that can be stated in a line."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from transformer_viz.core.saturation import SATURATED_WEIGHT
from transformer_viz.views.shared.run_logs import Run

SATURATED_SHARE = 0.5
UNIFORM_ENTROPY = 0.97
DIVERGED_RISE = 1.0  # nats
OVERFIT_RISE = 0.1  # nats
WARMUP_SHARE = 0.5
SOLVED_ACCURACY = 0.99  # then heads that are sharp, or idle, are what the task needs


def _saturated(run: Run) -> str | None:
    blocks = _saturated_blocks(run)
    if blocks.empty or _only_at_the_input(blocks, run) or _solved(run):
        return None
    unscaled = run.settings.get("score_scale") == "none"
    advice = "Scale the scores by √d_k." if unscaled else "If the loss has stalled, lower the rate."
    return f"{_describe_saturated(blocks)}, so those rows pass little gradient through the softmax. {advice}"


def _uniform(run: Run) -> str | None:
    blocks = _latest_blocks(run).query(f"entropy >= {UNIFORM_ENTROPY}")
    too_early = run.step < run.settings.get("steps", 0) / 2  # heads can start out nearly uniform
    if blocks.empty or too_early or _solved(run):
        return None
    return (
        f"In {_name(blocks)}, the heads weigh every key alike (entropy {blocks['entropy'].min():.2f} or "
        "more). Scores may be scaled down too far, the rate may be too high, or the task may not need them."
    )


def _diverged(run: Run) -> str | None:
    loss, advice = run.metrics["loss"].dropna(), "Lower the rate, or lengthen the warmup."
    if run.status == "diverged" or math.inf in loss.to_numpy():
        return f"The loss stopped being a finite number. {advice}"
    if loss.empty or loss.iloc[-1] - loss.min() < DIVERGED_RISE:
        return None
    return f"The loss rose from {loss.min():.2f} at step {loss.idxmin():,} to {loss.iloc[-1]:.2f}. {advice}"


def _overfitting(run: Run) -> str | None:
    validated = run.metrics[["nll", "valid_nll"]].dropna()
    if validated.empty:
        return None
    best_step = validated["valid_nll"].idxmin()
    best, last = validated.loc[[best_step]].iloc[0], validated.iloc[-1]
    if last["valid_nll"] - best["valid_nll"] < OVERFIT_RISE or last["nll"] >= best["nll"]:
        return None
    return (
        f"Validation NLL rose from {best['valid_nll']:.2f} at step {best_step:,} to {last['valid_nll']:.2f} "
        "while training NLL fell. Use the weights in best/, more dropout or more data."
    )


def _overlong_warmup(run: Run) -> str | None:
    warmup, steps = run.settings.get("warmup", 0), run.settings.get("steps", math.inf)
    if warmup <= WARMUP_SHARE * steps or not run.settings.get("ramp", True):
        return None
    effect = "never reaches its peak" if warmup > steps else "is still rising for most of the run"
    return f"Warmup takes {warmup:,} steps and the run has {steps:,}, so the rate {effect}. Shorten it."


def _killed(run: Run) -> str | None:
    if run.status != "killed":
        return None
    return f"Its trainer is gone, and the log ends at step {run.step:,}. Continue it with train --resume."


@dataclass(frozen=True)
class Rule:
    condition: str
    check: Callable[[Run], str | None]


RULES = {
    "Killed": Rule("The run has not ended, and no process is training into its folder.", _killed),
    "Divergence": Rule(
        f"The loss is not finite, or has risen {DIVERGED_RISE:g} nat above its lowest.", _diverged
    ),
    "Saturated heads": Rule(
        f"In one layer, {SATURATED_SHARE:.0%} of the heads' rows give one key {SATURATED_WEIGHT} or more, "
        f"and token accuracy is under {SOLVED_ACCURACY:.0%}. Self-attention in layer 0 counts by itself only "
        "when it makes up a third of the model's attention blocks.",
        _saturated,
    ),
    "Uniform heads": Rule(
        f"Past half of the run, one layer's heads have a mean entropy of {UNIFORM_ENTROPY} or more, "
        f"where 1 is uniform, and token accuracy is under {SOLVED_ACCURACY:.0%}.",
        _uniform,
    ),
    "Overfitting": Rule(
        f"Validation NLL has risen {OVERFIT_RISE} nats above its lowest while training NLL fell.",
        _overfitting,
    ),
    "Overlong warmup": Rule(f"Warmup takes more than {WARMUP_SHARE:.0%} of the steps.", _overlong_warmup),
}


def run_warnings(run: Run) -> dict[str, str]:
    """A message for each of the RULES that the run's log meets as it stands."""
    return {name: message for name, rule in RULES.items() if (message := rule.check(run))}


def saturation_note(run: Run) -> str | None:
    """Saturation that is too confined for a warning: models that translate well can have it too."""
    blocks = _saturated_blocks(run)
    if blocks.empty or not _only_at_the_input(blocks, run):
        return None
    return f"{_describe_saturated(blocks)}. Layer 0 reads the embeddings. No later layer is saturated."


def _saturated_blocks(run: Run) -> pd.DataFrame:
    return _latest_blocks(run).query(f"saturated >= {SATURATED_SHARE}")


def _only_at_the_input(blocks: pd.DataFrame, run: Run) -> bool:
    first = blocks.query("layer == 0 and kind != 'cross'")
    return len(first) == len(blocks) < len(_latest_blocks(run)) / 3


def _describe_saturated(blocks: pd.DataFrame) -> str:
    share = blocks["saturated"].max()
    return f"In {_name(blocks)}, up to {share:.0%} of the rows give one key nearly all their weight"


def _solved(run: Run) -> bool:
    return (run.latest("valid_accuracy") or 0) >= SOLVED_ACCURACY


def _latest_blocks(run: Run) -> pd.DataFrame:
    return run.saturation[run.saturation["step"] == run.saturation["step"].max()]


def _name(blocks: pd.DataFrame) -> str:
    """Such as "encoder attention (layers 0, 1) and cross attention (layer 1)"."""
    return " and ".join(
        f"{kind} attention ({'layers' if len(layers) > 1 else 'layer'} {', '.join(map(str, layers))})"
        for kind, layers in blocks.groupby("kind", sort=False)["layer"]
    )
