"""The Translate page's headline and its views."""

import html
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from transformer_viz.app import outputs, url, widgets
from transformer_viz.app.downloads import show_figure, show_table
from transformer_viz.app.frame import look_at, page_link
from transformer_viz.app.markdown import literal
from transformer_viz.app.offers import offer_full_size
from transformer_viz.app.view import MAX_ALPHA, MAX_APP_BEAM, View, spell_prefix
from transformer_viz.data.languages import language_name
from transformer_viz.generate.beam_search import BEAM, LENGTH_PENALTY
from transformer_viz.generate.loading import shipped_models
from transformer_viz.generate.text_translation import TextTranslation, TextWarning, assemble
from transformer_viz.views.shared.alignment import align
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.beam_tree import beam_tree, first_step_behind
from transformer_viz.views.translate.charts import beam_figure, probability_bars, token_grid
from transformer_viz.views.translate.ribbons import FAINTEST, ribbons


def headline(view: View) -> None:
    """Every sentence's translation, with a bar under each token as long as its probability."""
    translations = [
        (view if one.read == view.text else replace(view, text=one.read).searching(prefix=())).output()
        for one in view.reading
    ]
    spans = []
    for sentence, translation in zip(view.reading, translations, strict=True):
        pieces = predictions.confident_pieces(translation, view.model.vocabulary)
        marked = "".join(_marked(piece, probability) for piece, probability in pieces) or "(nothing)"
        written = f"{html.escape(sentence.marker)} {marked if sentence.read else html.escape(sentence.typed)}"
        spans.append(
            f'<span class="{"chosen" if sentence.read == view.text else "other"}">{written.strip()}</span>'
        )
    st.html(f'<p class="translation">{" ".join(spans)}</p>')
    with st.container(horizontal=True, vertical_alignment="center", key="verdict"):
        with st.container(horizontal=True, vertical_alignment="center"):
            _verdict(view, assemble(view.model, view.reading, translations))
        _search_settings()


def _verdict(view: View, result: TextTranslation) -> None:
    """What went wrong takes the caption's line, so that the tabs below keep their place."""
    faults = list(dict.fromkeys(filter(None, map(_fault, result.warnings))))
    unsure = min(map(predictions.confidence, result.translations)) < predictions.UNSURE_BELOW
    # With an edit or a forced token, the doubt is the visitor's doing.
    beyond = unsure and view.model.name in shipped_models() and not (view.edits or view.search.prefix)
    if beyond and not any(warning.kind == "unseen" for warning in result.warnings):  # the header says those
        faults.append("This is probably beyond this small model.")
    if not faults:
        summary = literal(view.model.info.summary)
        st.caption(f"Bars show each token's probability, orange below a half. {summary}")
        return
    st.warning(" ".join(faults))
    if beyond:
        offer_full_size(view.model)


def _fault(warning: TextWarning) -> str:
    match warning.kind:
        case "number":
            return f"The translation changes or drops {literal(' and '.join(warning.values[:5]))}."
        case "unknown-token":
            return f"{literal('<unk>')} stands for a character that this model's vocabulary lacks."
        case "cut":
            return "The model did not end this translation, so the length limit did."
        case "unseen":  # the header says so, on every page
            return ""


def _search_settings() -> None:
    with st.popover("Beam and length penalty", type="tertiary", icon=":material/tune:"):
        widgets.slider("Beam", "beam", 1, MAX_APP_BEAM, BEAM, width=320)
        st.caption("How many beginnings the search keeps. 1 is greedy; the paper keeps 4.")
        widgets.slider("Length penalty α", "alpha", 0.0, MAX_ALPHA, LENGTH_PENALTY, step=0.1, width=320)
        st.caption("Higher favours longer translations; the paper uses 0.6.")


def alignment(view: View) -> None:
    trace = view.trace()
    if view.target:  # these ribbons are not those of the headline above
        st.caption("Your translation, which the ribbons follow in place of the model's:")
        st.html(f'<p class="translation yours">{html.escape(view.target)}</p>')
    found = align(trace)
    words = found.words(trace)
    heads = ", ".join(f"layer {one.layer} head {one.head}" for one in found.heads)
    look_at(
        "Which word came from which, by the model's own attention. Where ribbons cross, the order changed.",
        details=f"The mean of the cross-attention heads that agree best: {heads}. "
        f"A ribbon is as wide as its weight; those under {FAINTEST} are left out.",
    )
    show_figure(ribbons(words), "word-alignment", words.frame)


def alternatives(view: View) -> None:
    table = predictions.alternatives(view.output())
    if len(table) > 1:
        look_at("The translations that the search finished, best first.")
    else:
        look_at("The search finished no other translation. A wider beam finds more.")
    columns = {
        "translation": st.column_config.TextColumn("Translation", width=720),
        "score": st.column_config.NumberColumn(
            "Score", alignment="right", format="%.2f", help="Log-probability over the length penalty"
        ),
        "probability": st.column_config.NumberColumn("Probability", alignment="right"),
    }
    show_table(table, "alternatives", {"probability": _percent}, column_config=columns)
    page_link("attention", "Next, look inside: every head that made this translation")


def candidates(view: View) -> None:
    trace = view.trace()
    table = predictions.candidates(trace, view.model)

    def start(point: dict[str, Any]) -> list[int]:
        cell = table.iloc[point["point_index"]]
        return [*trace.target_ids[: cell.step], cell.id]

    look_at(
        "One row per step, with the token taken in bold. **Click another**, and the model goes on from it."
    )
    figure = token_grid(table, "place", "Candidates, likeliest first", trace.target_tokens, _language(view))
    show_figure(figure, "candidates", table, **_click_forces("candidates", start))


def search_tree(view: View) -> None:
    steps = outputs.search_steps(view.model, view.text, view.search, view.edits)
    tree = beam_tree(steps, view.output().ids, view.model.vocabulary)
    behind = first_step_behind(tree)
    outcome = (
        "The winner led at every step."
        if behind is None
        else f"The winner fell behind at step {behind}, and the beam kept it alive."
    )
    look_at(f"Each step keeps the likeliest {view.search.beam}; **click a node** to force it. {outcome}")
    clicks = _click_forces("beam", lambda point: [int(id_) for id_ in point["customdata"][3].split()])
    show_figure(beam_figure(tree), "beam-search", tree, **clicks)


def layer_by_layer(view: View) -> None:
    trace = view.trace()
    table = predictions.logit_lens(trace, view.model)
    right = table.groupby("layer").taken.sum()
    look_at(
        "The *logit lens*: what the model would say if the decoder stopped early. "
        f"Of the {len(trace.target_ids)} tokens taken, the first layer has {right.iloc[0]} "
        f"and the last has {right.iloc[-1]}."
    )
    figure = token_grid(table, "layer", "After decoder layer", trace.target_tokens, _language(view))
    show_figure(figure, "logit-lens", table)


def own_translation(view: View) -> None:
    widgets.text_input(
        "Your translation",
        "target",
        live="400ms",
        placeholder="Type your own translation, and the model scores it",
        autocomplete="off",
        label_visibility="collapsed",
    )
    tables = {
        "The model's": predictions.token_probabilities(replace(view, target="").searching(prefix=()).trace())
    }
    if view.target:
        tables["Yours"] = predictions.token_probabilities(view.trace())
        theirs, yours = (table.log_prob.sum() for table in tables.values())
        surprise = tables["Yours"].sort_values("log_prob").token.iloc[0].lstrip("▁")
        look_at(
            f"Yours has a log-probability of **{yours:.2f}**, against the model's **{theirs:.2f}**; "
            f"“{literal(surprise)}” surprised it most. Its maps of this sentence now follow yours."
        )
    else:
        look_at("Short bars are the tokens that the model was unsure of. Yours will stand beside them.")
    both = pd.concat(tables, names=["translation"]).droplevel(1)
    show_figure(probability_bars(tables, _language(view)), "token-probabilities", both)


def _click_forces(name: str, start: Callable[[dict[str, Any]], list[int]]) -> dict[str, Any]:
    """Keywords for a chart in which a click on a point makes the translation begin with `start(point)`."""
    # A new key clears the last click, so that the same point can be chosen again.
    key = f"{name}-{st.session_state.setdefault('forced', 0)}"

    def force() -> None:
        for point in st.session_state[key].selection.points[:1]:
            url.write(prefix=spell_prefix(start(point)), target=None)
        st.session_state["forced"] += 1

    return {"key": key, "on_select": force, "selection_mode": "points"}


def _marked(piece: str, probability: float) -> str:
    space, text = " " * piece.startswith(" "), html.escape(piece.lstrip())
    kind = "sure" if probability >= 0.5 else "unsure"
    share = f"{probability:.1%}"
    return f'{space}<span class="{kind}" style="--share:{share}" title="{share}">{text}</span>'


def _percent(probability: float) -> str:
    return f"{probability:.2%}" if probability >= 0.0001 else "<0.01%"


def _language(view: View) -> str:
    return language_name(view.model.info.target_language, "Target")
