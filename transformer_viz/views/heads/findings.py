"""What a survey found, in sentences computed from it."""

import pandas as pd

from transformer_viz.analysis.removal import AT_RANDOM, BY_IMPORTANCE
from transformer_viz.core.language import marked, tr
from transformer_viz.core.wording import decimal, signed
from transformer_viz.views.heads.labels import RULES
from transformer_viz.views.heads.survey import COLUMNS, ROLES, Survey

SMALL_LOSS = 0.01  # nats per token: about 1% of each token's probability
KEPT_QUALITY = 0.95
LEAST_QUALITY = 1.0  # out of 100: under it, there is nothing to keep
_NAMES = {
    "encoder": marked("encoder layer {layer}, head {head}"),
    "decoder": marked("decoder layer {layer}, head {head}"),
    "cross": marked("cross layer {layer}, head {head}"),
}


def head_name(head: pd.Series) -> str:
    return tr(_NAMES[head["kind"]], layer=head["layer"], head=head["head"])


def leader(survey: Survey, column: str) -> str:
    """What stands out in `column`."""

    def best(name: str) -> str:
        head = survey.heads.nlargest(1, name).iloc[0]
        return f"**{head_name(head)}** ({decimal(head[name])})"

    total = len(survey.heads)
    if column == ROLES:
        return tr(
            "**{named} of the {total}** heads have a habit that is easy to name, though nobody set them one.",
            named=survey.labelled()["labels"].map(bool).sum(),
            total=total,
        )
    if column in RULES["aligning"].statistics:
        return tr(
            "Best aligner of the token predicted: {predicted}; of the token read: {read}.",
            predicted=best("agreement"),
            read=best("agreement_read"),
        )
    if column == "importance":
        return tr(
            "Most needed: {head}. Taken one at a time, {spare} of the {total} heads cost under {loss} nats "
            "a token to remove.",
            head=best(column),
            spare=(survey.heads["importance"] < SMALL_LOSS).sum(),
            total=total,
            loss=SMALL_LOSS,
        )
    return tr("{meaning} Highest: {head}.", meaning=COLUMNS[column].meaning, head=best(column))


def need(survey: Survey, head: pd.Series) -> str:
    """Whether the model needs `head`."""
    change = head["importance"]
    facts = {"change": signed(change, 3), "rank": (survey.heads["importance"] > change).sum() + 1}
    if change >= SMALL_LOSS:
        return tr("**Needed**: removing it changes the loss by {change} (rank {rank}).", **facts)
    return tr(
        "**Not needed alone**: removing it changes the loss by {change} (rank {rank}).",
        **facts,
    )


def pruning_finding(pruning: pd.DataFrame, quality: str, name: str) -> str:
    """How many heads can go. `name` is how a reader knows the column `quality`."""
    if (whole := pruning[quality].iloc[0]) < LEAST_QUALITY:
        return tr(
            "With every head on, {name} is only {whole:.1f} on these sentences, so it cannot tell which "
            "heads can go. Look at the loss instead.",
            name=name,
            whole=whole,
        )
    spare = prunable(pruning, quality)
    return tr(
        "Least important first, **{spare} of {total}** heads can go while {name} keeps {kept:.0%} of its "
        "value; in a random order, {at_random}.",
        spare=spare[BY_IMPORTANCE],
        total=pruning["removed"].max(),
        name=name,
        kept=KEPT_QUALITY,
        at_random=spare[AT_RANDOM],
    )


def prunable(pruning: pd.DataFrame, quality: str) -> dict[str, int]:
    """In each order, how many heads go before `quality` first falls under 95% of the whole model's."""
    spare = {}
    for order in (BY_IMPORTANCE, AT_RANDOM):
        curve = pruning[pruning["order"] == order]
        holding = (curve[quality] >= KEPT_QUALITY * curve[quality].iloc[0]).cummin()
        spare[order] = int(curve["removed"][holding].max())
    return spare
