"""A translator's headline and overview."""

from dataclasses import replace

import streamlit as st

from transformer_viz.app.downloads import show_figure, show_table
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.offers import in_other_language, offer_full_size
from transformer_viz.app.view import View
from transformer_viz.core.language import tr
from transformer_viz.generate.loading import shipped_models
from transformer_viz.generate.text_translation import TextTranslation, TextWarning, assemble
from transformer_viz.generate.translator import Translator
from transformer_viz.views.shared.alignment import aligned_words
from transformer_viz.views.translate import page_parts as parts
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.ribbons import FAINTEST, QuickRibbons


def headline(view: View) -> None:
    """Every sentence's translation, with a bar under each token as long as its probability."""
    assert isinstance(view.model, Translator)
    translations = [
        (view if one.read == view.text else replace(view, text=one.read).searching(prefix=())).output()
        for one in view.reading
    ]
    spans = []
    for sentence, translation in zip(view.reading, translations, strict=True):
        pieces = predictions.confident_pieces(translation, view.model.vocabulary)
        body = (parts.with_bars(pieces) or tr("(nothing)")) if sentence.read else parts.shown(sentence.typed)
        written = f"{parts.shown(sentence.marker)} {body}".strip()
        spans.append(f'<span class="{"chosen" if sentence.read == view.text else "other"}">{written}</span>')
    result = assemble(view.model, view.reading, translations)
    parts.show_headline(view, " ".join(spans), result.text)
    line, row = parts.verdict_row()
    with line:
        _verdict(view, result)
    with row.popover(tr("Beam and length penalty"), type="tertiary", icon=":material/tune:"):
        parts.beam_settings(view)


def overview(view: View) -> None:
    _alignment(view)
    _alternatives(view)
    parts.link_to_attention()


def _verdict(view: View, result: TextTranslation) -> None:
    """What went wrong takes the caption's line, so that the tabs below keep their place."""
    faults = list(dict.fromkeys(filter(None, map(_fault, result.warnings))))
    unsure = min(map(predictions.confidence, result.translations)) < predictions.UNSURE_BELOW
    visitors_doing = (
        view.edits or view.search.prefix or in_other_language(view.model, " ".join(view.sentences))
    )
    beyond = unsure and view.model.name in shipped_models() and not visitors_doing
    if beyond and not any(warning.kind == "unseen" for warning in result.warnings):  # the header says those
        faults.append(tr("This is probably beyond this small model."))
    if not faults:
        parts.explain_bars(view)
        return
    st.warning(" ".join(faults))
    if beyond:
        offer_full_size(view.model)


def _fault(warning: TextWarning) -> str:
    match warning.kind:
        case "number" | "address":
            lost = literal(" · ".join(warning.values[:5]))
            return tr("The translation changes or drops {lost}.", lost=lost)
        case "unknown-token":
            return tr(
                "{token} stands for a character that this model's vocabulary lacks.", token=literal("<unk>")
            )
        case "cut":
            return tr("The model did not end this translation, so the length limit did.")
        case "unseen":  # the header says so, on every page
            return ""


def _alignment(view: View) -> None:
    trace = view.trace()
    if view.target:  # these ribbons are not those of the headline above
        st.caption(tr("Your translation, which the ribbons follow in place of the model's:"))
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
    show_figure(QuickRibbons(words), "word-alignment", words.frame)


def _alternatives(view: View) -> None:
    table = predictions.alternatives(view.output())
    if len(table) > 1:
        look_at(tr("The translations that the search finished, best first."))
    else:
        look_at(tr("The search finished no other translation. A wider beam finds more."))
    about_score = tr("Log-probability over the length penalty")
    columns = {
        "translation": st.column_config.TextColumn(tr("Translation"), width=720),
        "score": st.column_config.NumberColumn(
            tr("Score"), alignment="right", format="%.2f", help=about_score
        ),
        "probability": st.column_config.NumberColumn(tr("Probability"), alignment="right", format="%.3g"),
    }
    show_table(table, "alternatives", column_config=columns)
