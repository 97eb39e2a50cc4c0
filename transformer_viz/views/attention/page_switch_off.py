"""Does the model need this head? Switch it off, and set the new translation against the old."""

import math
from dataclasses import replace
from functools import partial

import streamlit as st
from torch import Tensor

from transformer_viz.app import outputs, url
from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.edits import spell_edits
from transformer_viz.app.frame import look_at, page_link
from transformer_viz.app.jobs import turn
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.edits import AblateHead
from transformer_viz.core.spec import Kind
from transformer_viz.core.wording import decimal, signed
from transformer_viz.generate.translator import Translation, Translator
from transformer_viz.views.attention import ablation
from transformer_viz.views.attention.ablation import Effect, changed_words
from transformer_viz.views.attention.ablation_chart import change_by_token
from transformer_viz.views.attention.page_focus import MEAN, Display, Focus, pick_kind, read_focus, read_rows
from transformer_viz.views.attention.page_grid import Pick, head_grid

_HINT = "Click a head or a layer. Below each: the log-probability change without it."


def show_switch_off(view: View) -> None:
    """The tiles are those of the whole model, so a click changes nothing about them but their marks."""
    kind, whole = pick_kind(), replace(view, edits=())
    before = whole.output()
    scored = _own_translation(view) if view.target else before
    changes = _single_head_changes(view.model, view.text, scored, kind)
    look_at(_most_needed(changes, "your" if view.target else "this"))
    everything, result = st.columns([6, 5], gap="medium")
    with everything:
        focus, stack = read_focus(view, kind, -changes), Display(read_rows(kind)).map(whole, kind)
        switch = partial(_switch, focus)
        head_grid(focus, whole.trace(), stack, switch, hint=_HINT, values=changes, opens=False)
    with result:
        _show_effect(view, before, scored)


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


def _own_translation(view: View) -> Translation:
    """The visitor's translation, as the model scores it with every head on."""
    trace = replace(view, edits=()).trace()
    log_probs = trace.log_probs.tolist()
    return Translation(trace.text, trace.target_tokens, trace.target_ids, log_probs, sum(log_probs))


def _most_needed(changes: Tensor, whose: str) -> str:
    layer, head = divmod(int(changes.argmin()), changes.size(1))
    spare = int((changes > math.log(0.9)).sum())
    if spare == changes.numel():
        return f"Any one of these heads can go and leave {whose} translation 90% of its probability."
    return (
        f"{whose.capitalize()} translation needs **layer {layer}, head {head}** most. "
        f"Any one of {spare} of these {changes.numel()} heads can go and leave it 90% of its probability."
    )


def _show_effect(view: View, before: Translation, scored: Translation) -> None:
    """`before` is the model's translation. The numbers are those of `scored`, which may be the visitor's."""
    if not view.edits:
        st.container(border=True).markdown(f":gray[Every head on:] {literal(before.text)}")
        st.info("Click a head to translate again without it.", icon=":material/ads_click:")
        return
    edited = outputs.trace(view.model, view.text, view.target or before, view.edits)
    effect = Effect(scored, view.output(), edited.log_probs.tolist())
    old, new = changed_words(before.text, effect.after.text)
    with st.container(key="translations", border=True, gap="xxsmall"):
        st.markdown(f":gray[Every head on:] {_marked(old, 'blue')}")
        st.markdown(f":gray[With the edits:] {_marked(new, 'orange')}")
    with st.container(horizontal=True):
        st.metric("Translation", "Unchanged" if before.text == effect.after.text else "Changed", width=150)
        st.metric(
            "Change in your translation's log-probability"
            if view.target
            else "Change in the old one's log-probability",
            f"{signed(effect.log_prob_change)} nats",
            help=f"From {decimal(sum(scored.log_probs))} to {decimal(sum(effect.edited_log_probs))}. "
            "A change of −0.69 halves its probability.",
        )
    figure = change_by_token(effect, "your translation" if view.target else "the old translation")
    show_figure(figure, "change-by-token", effect.frame)
    page_link("heads", "One sentence is an anecdote: see each head's importance over many")


def _marked(runs: list[tuple[str, bool]], colour: str) -> str:
    marked = (f":{colour}-background[**{literal(words)}**]" if new else literal(words) for words, new in runs)
    return " ".join(marked) or ":gray[(nothing)]"


@cached(megabytes=2)
def _single_head_changes(model: Translator, text: str, translation: Translation, kind: Kind) -> Tensor:
    with st.spinner("Switching each head off in turn…"):
        return ablation.single_head_changes(model, text, translation, kind, around_each=turn)
