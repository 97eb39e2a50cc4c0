"""Does the model need this head? Switch it off, and set the new output against the old."""

import math
from dataclasses import replace
from functools import partial

import streamlit as st
import torch
from torch import Tensor

from transformer_viz.analysis import ablation
from transformer_viz.analysis.ablation import Effect, changed_words, check_predicts
from transformer_viz.app import jobs, outputs, url
from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.edits import spell_edits
from transformer_viz.app.frame import look_at, page_link
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.edits import AblateHead
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Kind
from transformer_viz.core.wording import decimal, signed
from transformer_viz.generate.model import Model, Target
from transformer_viz.generate.search import Output
from transformer_viz.views.attention.ablation_chart import change_by_token
from transformer_viz.views.attention.page_focus import MEAN, Display, Focus, pick_kind, read_focus, read_rows
from transformer_viz.views.attention.page_grid import Pick, grid_of, show_grid
from transformer_viz.views.shared.maps import KIND_NAMES, head_name

_SPARE = 0.9  # of the output's probability, that is left without a head that can go


def show_switch_off(view: View) -> None:
    """The tiles are those of the whole model, so a click changes nothing about them but their marks."""
    try:
        check_predicts(view.model, view.text)
    except InputError as nothing_predicted:
        st.info(literal(nothing_predicted), icon=":material/info:")
        return
    # Every place is made before any work: a spinner or a bar above the tiles would move them.
    controls, headline = st.container(), st.container()
    everything, right = st.columns([6, 5], gap="medium")
    with right, st.container(gap=None):
        work, result = st.container(), st.container()
    with controls:
        kind, whole = pick_kind(view), replace(view, edits=())
    with work:
        before, trace = whole.output(), whole.trace()
        every = {
            each: _single_head_changes(view.model, view.text, view.target or before, each)
            for each in view.model.info.attention
        }
        changes = every[kind]
    with headline:
        _say_most_needed(every, kind)
    with everything:
        focus, stack = read_focus(view, kind, -changes), Display(read_rows(kind)).map(whole, kind)
        hint = tr("Click a head or a layer. A low number marks a head that is missed.")
        measure = tr("Change in log-probability")
        grid = grid_of(focus, stack, hint=hint, values=changes, measure=measure, opens=False)
        show_grid(grid, kind, partial(_switch, focus))
    with result:
        log_probs = trace.log_probs.tolist()
        _show_effect(
            view, before, Output(trace.text, trace.target.tokens, trace.target.ids, log_probs, sum(log_probs))
        )


def toggle(focus: Focus) -> None:
    """Switch the open head off or on, and go to the tab that shows the effect."""
    if focus.head is not None:
        edits, chosen = focus.view.edits, AblateHead(focus.kind, focus.layer, focus.head)
        toggled = [edit for edit in edits if edit != chosen] if focus.is_off else [*edits, chosen]
        url.write(edits=spell_edits(toggled) or None, layer=focus.layer, head=focus.head, tab="off")


def _switch(focus: Focus, pick: Pick) -> None:
    others = [e for e in focus.view.edits if not (isinstance(e, AblateHead) and e.kind == focus.kind)]
    head = MEAN if pick.head is None else pick.head
    url.write(edits=spell_edits([*others, *pick.off]) or None, layer=pick.layer, head=head)


def _say_most_needed(every: dict[Kind, Tensor], shown: Kind) -> None:
    changes = torch.cat([each.flatten() for each in every.values()])
    spare, heads = int((changes > math.log(_SPARE)).sum()), changes.numel()
    details = tr(
        "A head that is off still attends, but hands on zeros. Under each head stands the change in the "
        "output's log-probability without that head alone: −0.69 halves the probability, and a head "
        "that is hardly missed leaves at least 90% of it."
    )
    if spare == heads:
        look_at(
            tr("This output needs no single head: any one can go and is hardly missed."),
            details,
        )
        return

    def most_needed(kind: Kind) -> str:
        name = head_name(*divmod(int(every[kind].argmin()), every[kind].size(1)))
        return name if len(every) == 1 else f"{tr(KIND_NAMES[kind])} · {name}"

    kind = min(every, key=lambda each: float(every[each].min()))
    said = tr(
        "Of all {heads} heads, this output needs **{head}** most, and {spare} are hardly missed alone.",
        head=most_needed(kind),
        heads=heads,
        spare=spare,
    )
    if kind != shown and every[shown].min() <= math.log(_SPARE):
        said += " " + tr("Of those below, it needs **{head}** most.", head=most_needed(shown))
    look_at(said, details)


def _show_effect(view: View, before: Output, scored: Output) -> None:
    """`before` is the model's output. The numbers are those of `scored`, which may be the visitor's."""
    whole = tr("Every head on:")
    if not view.edits:
        st.container(border=True).markdown(
            f":gray[{whole}] {_marked([(view.task.shown(view.text, before), False)], 'blue')}"
        )
        st.info(tr("Click a head to run the model again without it."), icon=":material/ads_click:")
        return
    edited = outputs.trace(view.model, view.text, view.target or before, view.edits)
    effect, after = Effect(scored, edited.log_probs.tolist()), view.output()
    old, new = changed_words(view.task.shown(view.text, before), view.task.shown(view.text, after))
    with st.container(key="translations", border=True, gap="xxsmall"):
        st.markdown(f":gray[{whole}] {_marked(old, 'blue')}")
        label = tr("With the edits:")
        st.markdown(f":gray[{label}] {_marked(new, 'orange')}")
    with st.container(horizontal=True):
        st.metric(tr("Output"), tr("Unchanged") if before.ids == after.ids else tr("Changed"), width=150)
        st.metric(
            tr("Change in your output's log-probability")
            if view.target
            else tr("Change in the old one's log-probability"),
            tr("{change} nats", change=signed(effect.log_prob_change)),
            help=tr(
                "From {before} to {after}. A change of −0.69 halves its probability.",
                before=decimal(sum(scored.log_probs)),
                after=decimal(sum(effect.edited_log_probs)),
            ),
        )
    off = [(edit.kind, edit.layer, edit.head) for edit in view.edits if isinstance(edit, AblateHead)]
    show_figure(change_by_token(effect), "change-by-token", effect.frame, heads=off)
    page_link("heads", tr("One sentence is an anecdote: see each head's importance over many"))


def _marked(runs: list[tuple[str, bool]], colour: str) -> str:
    marked = (f":{colour}-background[**{literal(words)}**]" if new else literal(words) for words, new in runs)
    nothing = tr("(nothing)")
    return " ".join(marked) or f":gray[{nothing}]"


@cached(megabytes=2)
def _single_head_changes(model: Model, text: str, target: Target, kind: Kind) -> Tensor:
    with jobs.long_job(tr("Switching each head off in turn…")) as progress:
        return ablation.single_head_changes(model, text, target, kind, progress)
