"""The tabs that are alike for every task."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from transformer_viz.app import jobs, outputs, widgets
from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import go_to_page, look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.tasks import wording
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr
from transformer_viz.core.trace import Trace
from transformer_viz.core.words import token_label
from transformer_viz.generate.model import Model
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.bars import probability_bars
from transformer_viz.views.translate.beam_tree import beam_tree, first_step_behind
from transformer_viz.views.translate.charts import beam_figure, candidate_grid, least_width, lens_grid
from transformer_viz.views.translate.page_parts import at_fork, click_forces

_SELECTS_A_POINT: dict[str, Any] = {"on_select": "rerun", "selection_mode": "points"}
_ABOUT_A_CLICK = {
    "why": marked("Each step keeps the likeliest {beam}; **click a node** to see why it won or lost."),
    "force": marked("Each step keeps the likeliest {beam}; **click a node** to force it."),
}


def candidates(view: View) -> None:
    trace = view.trace()
    table = predictions.candidates(trace, view.model)

    def start(point: dict[str, Any]) -> list[int]:
        cell = table.iloc[point["point_index"]]
        return [*trace.target_ids[: cell.step], cell.id]

    if view.task.mask:
        look_at(tr("One row per mask, with the token taken in bold. **Click another** to put it in."))
    else:
        look_at(tr("One row per step, with the token taken in bold. **Click another** to go on from it."))
    figure, clicks = candidate_grid(table, trace), click_forces("candidates", start)
    show_figure(figure, "candidates", table, least_width=least_width(figure), **clicks)


def search_tree(view: View) -> None:
    if view.search.temperature:
        st.info(
            tr("Tokens are being drawn, so there is no search. Set the temperature to 0 under Next token.")
        )
        return
    steps = outputs.search_steps(view.model, view.text, view.bounded_search(), view.edits)
    tree = beam_tree(steps, winner := view.output().ids, view.model.vocabulary)
    if view.search.beam == 1:
        outcome = tr("That is greedy decoding; widen the beam in the settings above.")
    elif (behind := first_step_behind(tree)) is None:
        outcome = tr("The winner led at every step.")
    else:
        outcome = tr("The winner fell behind at step {step}, and the beam kept it alive.", step=behind)
    with st.container(horizontal=True, vertical_alignment="center", key="beam-row"):
        line = st.container()
        uses = {"why": tr("See why"), "force": tr("Force it")}
        use = widgets.segmented(tr("A click on a node"), "click", uses, label_visibility="collapsed")
    rule = tr(_ABOUT_A_CLICK[use], beam=view.search.beam)
    with line:
        look_at(f"{rule} {outcome}")
    clicks = click_forces("beam", _ids_of_node) if use == "force" else _SELECTS_A_POINT
    options = [tr("beam {beam}, α {alpha:g}", beam=view.search.beam, alpha=view.search.length_penalty)]
    own = [replace(view, target="")]
    figure = beam_figure(tree)
    clicked = show_figure(
        figure, "beam-search", tree, views=own, options=options, least_width=least_width(figure), **clicks
    )
    if use == "why" and (points := clicked.selection.points):
        *lead, last = _ids_of_node(points[0])
        taken = winner[len(lead)] if winner[: len(lead)] == lead and len(winner) > len(lead) else None
        go_to_page("circuits", **at_fork(lead, taken, None if last == taken else last))


def _ids_of_node(point: dict[str, Any]) -> list[int]:
    return [int(id_) for id_ in point["customdata"][3].split()]


def layer_by_layer(view: View) -> None:
    trace = view.trace()
    table = _logit_lens(trace, view.model)
    idea = tr("What the model would say if it stopped after each layer.")
    look_at(
        f"{idea} {_how_early(table, trace)}",
        details=tr(
            "This is the *logit lens*. Logits are the scores that the last softmax turns into probabilities. "
            "Here each layer's output is read out as logits, as only the last layer's normally is."
        ),
    )
    figure = lens_grid(table, trace)
    show_figure(figure, "logit-lens", table, least_width=least_width(figure))


def own_target(view: View) -> None:
    words = wording(view.model)
    widgets.text_input(
        tr(words.yours),
        "target",
        live="400ms",
        placeholder=tr(words.ask_for_yours),
        autocomplete="off",
        label_visibility="collapsed",
    )
    _say_what_is_scored(view)
    trace = replace(view, target="").searching(prefix=()).trace()
    tables = {"model": predictions.token_probabilities(trace)}
    if view.target and len(yours := predictions.token_probabilities(view.trace())):
        tables["yours"] = yours
        look_at(
            tr(
                "Yours has a log-probability of **{yours:.2f}**, against the model's **{own:.2f}**; "
                "“{token}” surprised it most. Its maps of this sentence now follow yours.",
                yours=yours.log_prob.sum(),
                own=tables["model"].log_prob.sum(),
                token=literal(token_label(yours.token.iloc[int(yours.log_prob.argmin())])),
            )
        )
    else:
        look_at(tr("Short bars are the tokens that the model was unsure of. Yours will stand beside them."))
    titles = {"model": tr("The model's"), "yours": tr("Yours")}
    figure = probability_bars({titles[whose]: table for whose, table in tables.items()}, trace)
    show_figure(figure, "token-probabilities", pd.concat(tables, names=["translation"]).droplevel(1))


def _say_what_is_scored(view: View) -> None:
    """Of several sentences, the bars show the chosen one."""
    sentences, targets = view.sentences, view.typed_targets()
    if len(sentences) == 1 or not targets:
        return
    given = {"sentence": literal(view.text), "count": len(sentences)}
    if len(targets) == len(sentences):
        pairs = [
            replace(view.of_sentence(text), target=target)
            for text, target in zip(sentences, targets, strict=True)
        ]
        yours = sum(float(each.trace().log_probs.sum()) for each in pairs)
        own = sum(sum(replace(each, target="").searching(prefix=()).output().log_probs) for each in pairs)
        totals = tr(
            "Over all {count} sentences, yours has a log-probability of **{yours:.2f}**, against the model's "
            "**{own:.2f}**. Below is “{sentence}”",
            yours=yours,
            own=own,
            **given,
        )
        st.markdown(totals)
    elif len(targets) == 1:
        st.caption(
            tr(
                "This is scored against “{sentence}” alone. Type {count} sentences to score them all.",
                **given,
            )
        )
    else:
        st.info(
            tr(
                "Yours has {typed} sentences and the text has {count}, so they cannot be paired. "
                "Type {count}, or just one for “{sentence}”",
                typed=len(targets),
                **given,
            )
        )


def _how_early(lens: pd.DataFrame, trace: Trace) -> str:
    right = lens.groupby("layer").taken.sum()
    if len(trace.target_ids) > 1:
        return tr(
            "The first layer has {first} of the {count} tokens taken, and the last has {last}.",
            count=len(trace.target_ids),
            first=right.iloc[0],
            last=right.iloc[-1],
        )
    token = literal(token_label(trace.target_tokens[0]))
    if right.any():
        return tr("“{token}” first leads after layer {layer}.", token=token, layer=right.idxmax())
    return tr("“{token}” leads after none of them.", token=token)


@cached(megabytes=8)
def _logit_lens(trace: Trace, model: Model) -> pd.DataFrame:
    with jobs.turn():
        return predictions.logit_lens(trace, model)
