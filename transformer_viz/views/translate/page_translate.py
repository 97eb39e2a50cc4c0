"""A translator's headline and overview."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from transformer_viz.app.downloads import figure_frame, show_table
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.offers import offer_full_size
from transformer_viz.app.tasks import wording
from transformer_viz.app.view import View, spell_prefix
from transformer_viz.core.language import tr
from transformer_viz.core.wording import decimal
from transformer_viz.generate.loading import shipped_models
from transformer_viz.views.shared.alignment import aligned_words
from transformer_viz.views.translate import page_parts as parts
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.ribbons import FAINTEST, for_the_page

_RIBBONS = Path(__file__).with_name("ribbons.mjs").read_text("utf-8")


def headline(view: View) -> None:
    """Every sentence's translation, with a bar under each token as long as its probability."""
    views = [replace(view.of_sentence(one.read), target="") for one in view.reading]
    translations = [each.output() for each in views]
    spans, number = [], 0
    for sentence, own, translation in zip(view.reading, views, translations, strict=True):
        body = parts.shown(sentence.typed)
        if sentence.read:
            number += 1
            place = {"sentence": number, "prefix": spell_prefix(own.search.prefix)} if len(views) > 1 else {}
            pieces = predictions.pieces(view.model, own.text, translation)
            body = parts.with_bars(own, pieces, **place) or tr("(nothing)")
        written = sentence.framed(body, parts.shown)
        spans.append(f'<span class="{"chosen" if sentence.read == view.text else "other"}">{written}</span>')
    parts.show_headline(view, " ".join(spans), " ".join(each.text for each in translations))
    line, row = parts.verdict_row()
    with line:
        warnings = [warning for each in views for warning in each.output_warnings()]
        parts.verdict(view, warnings)
        doubted = any(warning.kind == "doubt" for warning in warnings)
        if doubted and view.model.name in shipped_models() and not (view.edits or view.search.prefix):
            offer_full_size(view.model)
    with row.popover(tr("Beam and length penalty"), type="tertiary", icon=":material/tune:"):
        parts.beam_settings(view)


def overview(view: View) -> None:
    _alignment(view)
    _alternatives(view)
    parts.link_to_attention()


def _alignment(view: View) -> None:
    trace = view.trace()
    if view.target:  # these ribbons are not those of the headline above
        yours = tr(wording(view.model).yours)
        st.caption(tr("{yours}, which the ribbons follow in place of the model's:", yours=yours))
        st.html(f'<p class="translation yours">{parts.shown(view.target)}</p>')
    words, leaders = aligned_words(trace)
    heads = " · ".join(tr("layer {layer} head {head}", layer=one.layer, head=one.head) for one in leaders)
    look_at(
        tr("Which word came from which, by the model's attention. Where ribbons cross, the order changed."),
        details=tr(
            "A vote of the cross-attention heads, led by those that agree best: {heads}. "
            "A ribbon is as wide as its weight; those under {faintest} are left out.",
            heads=heads,
            faintest=FAINTEST,
        ),
    )
    mount = st.components.v2.component(
        "ribbons", html='<div class="drawing"></div>', js=_RIBBONS, isolate_styles=False
    )
    with figure_frame("word-alignment", words.frame):
        mount(key="ribbons", data=for_the_page(words))


def _alternatives(view: View) -> None:
    table = predictions.alternatives(view.output())
    if len(table) > 1:
        look_at(
            tr("All that the search finished, best first."),
            tr("The score is the log-probability over the length penalty."),
        )
    else:
        look_at(tr("The search finished nothing else. A wider beam finds more."))
    show_table(table, "alternatives", draw=partial(_as_text, view), views=[replace(view, target="")])


def _as_text(view: View, table: pd.DataFrame) -> None:
    """It wraps on a phone, and spares a new visitor the 0.4 MB of Streamlit's grid."""
    rows = [(tr(wording(view.model).output), tr("Score"), tr("Probability")), ("---", "--:", "--:")]
    rows += [
        (literal(text), decimal(score), f"{probability:.3g}")
        for text, score, probability in table.itertuples(index=False)
    ]
    st.markdown("\n".join(f"| {' | '.join(row)} |" for row in rows))
