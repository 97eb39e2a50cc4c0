"""What a survey found, in sentences computed from it."""

import pandas as pd

from transformer_viz.core.wording import decimal, signed
from transformer_viz.views.heads.labels import RULES
from transformer_viz.views.heads.survey import AT_RANDOM, BY_IMPORTANCE, COLUMNS, Survey

SMALL_LOSS = 0.01  # nats per token: about 1% of each token's probability
KEPT_QUALITY = 0.95
LEAST_QUALITY = 1.0  # BLEU or chrF, out of 100: under it, there is nothing to keep


def head_name(head: pd.Series) -> str:
    return f"{head['kind']} layer {head['layer']}, head {head['head']}"


def leader(survey: Survey, column: str) -> str:
    """Which head is highest in `column`."""

    def best(name: str) -> str:
        head = survey.heads.nlargest(1, name).iloc[0]
        return f"**{head_name(head)}** ({decimal(head[name])})"

    if column in RULES["aligning"].statistics:
        return (
            f"Best aligner of the token predicted: {best('agreement')}; "
            f"of the token read: {best('agreement_read')}."
        )
    if column == "importance":
        spare = (survey.heads["importance"] < SMALL_LOSS).sum()
        return (
            f"Most needed: {best(column)}. Taken one at a time, {spare} of the {len(survey.heads)} heads "
            f"cost under {SMALL_LOSS} nats a token to remove."
        )
    return f"{COLUMNS[column].meaning} Highest: {best(column)}."


def need(survey: Survey, head: pd.Series) -> str:
    """Whether the model needs `head`."""
    change = head["importance"]
    rank = (survey.heads["importance"] > change).sum() + 1
    verdict = "Needed" if change >= SMALL_LOSS else "Not needed by itself"
    return (
        f"**{verdict}:** removing it changes the loss by {signed(change, 3)} nats a token, "
        f"which ranks {rank} of {len(survey.heads)}."
    )


def pruning_finding(survey: Survey, quality: str, name: str) -> str:
    """How many heads can go. `name` is how a reader knows the column `quality`."""
    if (whole := survey.pruning[quality].iloc[0]) < LEAST_QUALITY:
        return (
            f"With every head on, {name} is only {whole:.1f} on these sentences, so it cannot tell which "
            "heads can go. Look at the loss instead."
        )
    spare = prunable(survey, quality)
    return (
        f"Least important first, **{spare[BY_IMPORTANCE]} of {len(survey.heads)}** heads can go while "
        f"{name} keeps {KEPT_QUALITY:.0%} of its value; in a random order, {spare[AT_RANDOM]}."
    )


def prunable(survey: Survey, quality: str) -> dict[str, int]:
    """In each order, how many heads go before `quality` first falls under 95% of the whole model's."""
    spare = {}
    for order in (BY_IMPORTANCE, AT_RANDOM):
        curve = survey.pruning[survey.pruning["order"] == order]
        holding = (curve[quality] >= KEPT_QUALITY * curve[quality].iloc[0]).cummin()
        spare[order] = int(curve["removed"][holding].max())
    return spare
