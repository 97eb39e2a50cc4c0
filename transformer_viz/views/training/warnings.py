"""What is going wrong in a run, by rules that can be stated in a line."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from transformer_viz.core.language import tr, trn
from transformer_viz.core.saturation import SATURATED_WEIGHT
from transformer_viz.views.shared.maps import KIND_NAMES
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
    advice = tr("Scale the scores by √d_k.") if unscaled else tr("If the loss has stalled, lower the rate.")
    return tr(
        "{blocks}, so those rows pass little gradient through the softmax. {advice}",
        blocks=_describe_saturated(blocks),
        advice=advice,
    )


def _uniform(run: Run) -> str | None:
    blocks = _latest_blocks(run).query(f"entropy >= {UNIFORM_ENTROPY}")
    too_early = run.step < run.settings.get("steps", 0) / 2  # heads can start out nearly uniform
    if blocks.empty or too_early or _solved(run):
        return None
    entropy = blocks["entropy"].min()
    return tr(
        "In {blocks}, the heads weigh every key alike (entropy {entropy:.2f} or more). Scores "
        "may be scaled down too far, the rate may be too high, or the task may not need them.",
        blocks=_name(blocks),
        entropy=entropy,
    )


def _diverged(run: Run) -> str | None:
    loss, advice = run.metrics["loss"].dropna(), tr("Lower the rate, or lengthen the warmup.")
    if run.status == "diverged" or math.inf in loss.to_numpy():
        return tr("The loss stopped being a finite number. {advice}", advice=advice)
    if loss.empty or loss.iloc[-1] - loss.min() < DIVERGED_RISE:
        return None
    lowest, step, last = loss.min(), loss.idxmin(), loss.iloc[-1]
    return tr(
        "The loss rose from {lowest:.2f} at step {step:,} to {last:.2f}. {advice}",
        lowest=lowest,
        step=step,
        last=last,
        advice=advice,
    )


def _overfitting(run: Run) -> str | None:
    validated = run.metrics[["nll", "valid_nll"]].dropna()
    if validated.empty:
        return None
    best_step = validated["valid_nll"].idxmin()
    best, last = validated.loc[[best_step]].iloc[0], validated.iloc[-1]
    if last["valid_nll"] - best["valid_nll"] < OVERFIT_RISE or last["nll"] >= best["nll"]:
        return None
    return tr(
        "Validation NLL rose from {lowest:.2f} at step {best_step:,} to {last:.2f} "
        "while training NLL fell. Use the weights in best/, more dropout or more data.",
        lowest=best["valid_nll"],
        best_step=best_step,
        last=last["valid_nll"],
    )


def _overlong_warmup(run: Run) -> str | None:
    warmup, steps = run.settings.get("warmup", 0), run.settings.get("steps", math.inf)
    if warmup <= WARMUP_SHARE * steps or not run.settings.get("ramp", True):
        return None
    if warmup > steps:
        return tr(
            "Warmup takes {warmup:,} steps and the run has {steps:,}, so the rate never reaches "
            "its peak. Shorten it.",
            warmup=warmup,
            steps=steps,
        )
    return tr(
        "Warmup takes {warmup:,} steps and the run has {steps:,}, so the rate is still rising "
        "for most of the run. Shorten it.",
        warmup=warmup,
        steps=steps,
    )


def _killed(run: Run) -> str | None:
    if run.status != "killed":
        return None
    return tr(
        "Its trainer is gone, and the log ends at step {step:,}. Continue it with train --resume.",
        step=run.step,
    )


@dataclass(frozen=True)
class Rule:
    name: str
    condition: str
    check: Callable[[Run], str | None]


def rules() -> list[Rule]:
    return [
        Rule(tr("Killed"), tr("The run has not ended, and no process is training into its folder."), _killed),
        Rule(
            tr("Divergence"),
            tr(
                "The loss is not finite, or has risen {diverged_rise:g} nat above its lowest.",
                diverged_rise=DIVERGED_RISE,
            ),
            _diverged,
        ),
        Rule(
            tr("Saturated heads"),
            tr(
                "In one layer, {saturated_share:.0%} of the heads' rows give one key {saturated_weight} or "
                "more, and token accuracy is under {solved_accuracy:.0%}. Self-attention in layer 0 counts "
                "by itself only when it makes up a third of the model's attention blocks.",
                saturated_share=SATURATED_SHARE,
                saturated_weight=SATURATED_WEIGHT,
                solved_accuracy=SOLVED_ACCURACY,
            ),
            _saturated,
        ),
        Rule(
            tr("Uniform heads"),
            tr(
                "Past half of the run, one layer's heads have a mean entropy of {uniform_entropy} or more, "
                "where 1 is uniform, and token accuracy is under {solved_accuracy:.0%}.",
                uniform_entropy=UNIFORM_ENTROPY,
                solved_accuracy=SOLVED_ACCURACY,
            ),
            _uniform,
        ),
        Rule(
            tr("Overfitting"),
            tr(
                "Validation NLL has risen {overfit_rise} nats above its lowest while training NLL fell.",
                overfit_rise=OVERFIT_RISE,
            ),
            _overfitting,
        ),
        Rule(
            tr("Overlong warmup"),
            tr("Warmup takes more than {warmup_share:.0%} of the steps.", warmup_share=WARMUP_SHARE),
            _overlong_warmup,
        ),
    ]


def run_warnings(run: Run) -> dict[str, str]:
    """A message for each rule that the run's log meets as it stands."""
    return {rule.name: message for rule in rules() if (message := rule.check(run))}


def saturation_note(run: Run) -> str | None:
    """Saturation that is too confined for a warning: models that translate well can have it too."""
    blocks = _saturated_blocks(run)
    if blocks.empty or not _only_at_the_input(blocks, run):
        return None
    return tr(
        "{blocks}. Layer 0 reads the embeddings. No later layer is saturated.",
        blocks=_describe_saturated(blocks),
    )


def _saturated_blocks(run: Run) -> pd.DataFrame:
    return _latest_blocks(run).query(f"saturated >= {SATURATED_SHARE}")


def _only_at_the_input(blocks: pd.DataFrame, run: Run) -> bool:
    first = blocks.query("layer == 0 and kind != 'cross'")
    return len(first) == len(blocks) < len(_latest_blocks(run)) / 3


def _describe_saturated(blocks: pd.DataFrame) -> str:
    share = blocks["saturated"].max()
    return tr(
        "In {blocks}, up to {share:.0%} of the rows give one key nearly all their weight",
        blocks=_name(blocks),
        share=share,
    )


def _solved(run: Run) -> bool:
    return (run.latest("valid_accuracy") or 0) >= SOLVED_ACCURACY


def _latest_blocks(run: Run) -> pd.DataFrame:
    return run.saturation[run.saturation["step"] == run.saturation["step"].max()]


def _name(blocks: pd.DataFrame) -> str:
    """Such as "encoder attention (layers 0, 1) and cross attention (layer 1)"."""
    return tr(" and ").join(
        trn(
            "{kind} attention (layer {layers})",
            "{kind} attention (layers {layers})",
            len(layers),
            kind=tr(name).lower(),
            layers=", ".join(map(str, layers)),
        )
        for kind, name in KIND_NAMES.items()
        if (layers := blocks.loc[blocks["kind"] == kind, "layer"].tolist())
    )
