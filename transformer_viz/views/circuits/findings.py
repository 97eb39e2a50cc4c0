"""Each result in a sentence or two, as Markdown."""

from collections.abc import Sequence

import pandas as pd

from transformer_viz.analysis.question import Question
from transformer_viz.app.markdown import literal
from transformer_viz.core.language import tr
from transformer_viz.core.wording import percent, signed
from transformer_viz.core.words import token_label
from transformer_viz.views.circuits.names import SUBLAYER_NAMES, head_title, part_title, share
from transformer_viz.views.shared.maps import KIND_NAMES


def about_patches(table: pd.DataFrame, answers: Sequence[str]) -> str:
    best = table.nlargest(1, "restored").to_dict("records")[0]
    if "head" in best:
        part = head_title(best["kind"], best["layer"], best["head"])
    else:
        part = f"{tr(KIND_NAMES[best['kind']])} · {_block(best['layer'], best['block'])}"
    values = {"part": part, "answer": literal(answers[0])}
    if best["restored"] > 1.05:
        return tr(
            "The model reads B, but one part takes its value from A. **{part}** alone carries it all the way "
            "to “{answer}”, and further than A itself does.",
            **values,
        )
    return tr(
        "The model reads B, but one part takes its value from A. **{part}** does most: alone it restores "
        "**{share}** of the swing to “{answer}”.",
        share=share(best["restored"]),
        **values,
    )


def about_lens(table: pd.DataFrame) -> str:
    last = table.groupby("id", sort=False).tail(1)
    own = table[table["id"] == last.nsmallest(1, "rank")["id"].iloc[0]].to_dict("records")
    token = literal(token_label(own[0]["token"]))
    if own[-1]["rank"] > 1:
        return tr(
            "“{token}” does not lead in the end: its rank is {rank}.", token=token, rank=own[-1]["rank"]
        )
    settled = own[max((at + 1 for at, row in enumerate(own) if row["rank"] > 1), default=0)]
    block = _block(settled["layer"], settled["sublayer"])
    return tr("“{token}” takes the lead for good in **{block}**.", token=token, block=block)


def _block(layer: int, sublayer: str) -> str:
    return tr("{block}, layer {layer}", block=tr(SUBLAYER_NAMES[sublayer]), layer=layer)


def about_positions(table: pd.DataFrame, question: Question) -> str:
    answering = table[(table["kind"] == question.stack) & (table["position"] == question.position)]
    arrived = answering[answering["restored"] > 0.5]
    if arrived.empty:
        return tr(
            "Now one token's whole vector comes from A, as it enters a layer. The blue shows where the "
            "evidence lies. Before the last layer, at most **{share}** is at the position that answers.",
            share=share(answering["restored"].max()),
        )
    return tr(
        "Now one token's whole vector comes from A, as it enters a layer. The blue shows where the evidence "
        "lies. On entering **layer {layer}**, more than half is at the position that answers.",
        layer=arrived["layer"].min(),
    )


def about_contributions(table: pd.DataFrame, answers: Sequence[str]) -> str:
    largest = table.iloc[int(table["value"].abs().argmax())]
    values = {
        "first": literal(answers[0]),
        "total": signed(table["value"].sum()),
        "part": part_title(largest),
        "value": signed(largest["value"]),
    }
    if len(answers) == 1:
        return tr(
            "The log-probability of “{first}” is **{total}**, and it is a sum of what every part adds. "
            "The largest part: **{part}**, with {value}.",
            **values,
        )
    return tr(
        "A logit is a word's raw score. That of “{first}” minus that of “{second}” is **{total}**, and it is "
        "an exact sum of what every part adds. The largest part: **{part}**, with {value}.",
        second=literal(answers[1]),
        **values,
    )


def about_attribution(table: pd.DataFrame, answer: str) -> str:
    """Where attribution and attention disagree. `table`'s positive scores speak for `answer`."""
    words = table[~table["special"] & (table["score"] > 0)]
    if words.empty:
        return tr("By this method, no word speaks for “{answer}”.", answer=literal(answer))
    cause = words.nlargest(1, "score").to_dict("records")[0]
    seen = table[table["side"] == cause["side"]].nlargest(1, "attention").to_dict("records")[0]
    values = {
        "answer": literal(answer),
        "cause": literal(token_label(cause["token"])),
        "own": percent(cause["attention"]),
    }
    scope = ""
    if table["attention"].max() > seen["attention"]:  # a taller bar stands in the other panel
        scope = " " + tr("That is among the tokens of its panel.")
    if seen["position"] == cause["position"]:
        return (
            tr(
                "“{answer}” rests most on “**{cause}**”. "
                "Here attention agrees: that token draws the most, {own}.",
                **values,
            )
            + scope
        )
    return (
        tr(
            "“{answer}” rests most on “**{cause}**”, which draws {own} of the attention. "
            "Attention disagrees: it gives the most, {most}, to “**{seen}**”.",
            most=percent(seen["attention"]),
            seen=literal(token_label(seen["token"])),
            **values,
        )
        + scope
    )
