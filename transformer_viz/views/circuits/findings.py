"""Each result in a sentence or two. `show` makes a visitor's text safe for where the sentence goes."""

from collections.abc import Callable

import pandas as pd

from transformer_viz.analysis.question import Question
from transformer_viz.core.language import tr
from transformer_viz.core.wording import percent, signed
from transformer_viz.core.words import token_label
from transformer_viz.views.circuits.contrast import Two
from transformer_viz.views.circuits.names import head_title, part_title, share

Show = Callable[[str], str]


def about_heads(table: pd.DataFrame, answers: Two, show: Show) -> str:
    best = table.nlargest(1, "restored").to_dict("records")[0]
    return tr(
        "The model reads B, but one head passes on what it computed for A. **{head}** alone restores "
        "**{share}** of the swing from “{second}” to “{first}”. Orange heads push the other way. "
        "Click a head to open it.",
        head=head_title(best["kind"], best["layer"], best["head"]),
        share=share(best["restored"]),
        first=show(answers[0]),
        second=show(answers[1]),
    )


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


def about_contributions(table: pd.DataFrame, answers: Two, show: Show) -> str:
    largest = table.iloc[int(table["value"].abs().argmax())]
    return tr(
        "A logit is a word's raw score. That of “{first}” minus that of “{second}” is **{total}**, and it is "
        "an exact sum of what every part adds. The largest part: **{part}**, with {value}.",
        first=show(answers[0]),
        second=show(answers[1]),
        total=signed(table["value"].sum()),
        part=part_title(largest),
        value=signed(largest["value"]),
    )


def about_attribution(table: pd.DataFrame, answer: str, show: Show) -> str:
    """Where attribution and attention disagree. `table`'s positive scores speak for `answer`."""
    words = table[~table["special"] & (table["score"] > 0)]
    if words.empty:
        return tr("By this method, no word speaks for “{answer}”.", answer=show(answer))
    cause = words.nlargest(1, "score").to_dict("records")[0]
    seen = table[table["side"] == cause["side"]].nlargest(1, "attention").to_dict("records")[0]
    values = {
        "answer": show(answer),
        "cause": show(token_label(cause["token"])),
        "own": percent(cause["attention"]),
    }
    if seen["position"] == cause["position"]:
        return tr(
            "“{answer}” rests most on “**{cause}**”. "
            "Here attention agrees: that token draws the most, {own}.",
            **values,
        )
    return tr(
        "“{answer}” rests most on “**{cause}**”, which draws {own} of the attention. Attention disagrees: it "
        "gives the most, {most}, to “**{seen}**”.",
        most=percent(seen["attention"]),
        seen=show(token_label(seen["token"])),
        **values,
    )
