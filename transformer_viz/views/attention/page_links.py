"""The paper's own pictures: which heads link this word to that one?"""

from typing import Any

import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.examples import input_language
from transformer_viz.app.frame import look_at, page_link
from transformer_viz.app.markdown import literal
from transformer_viz.app.model_list import listed_models
from transformer_viz.app.view import OF_ONE_TEXT, View
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.core.spec import Kind
from transformer_viz.core.wording import percent
from transformer_viz.views.attention import figures
from transformer_viz.views.attention.link_examples import EXAMPLES, Example
from transformer_viz.views.attention.links import WEAK, Head, Link, word_maps
from transformer_viz.views.attention.links_chart import KEY_ROW, MOST_HEADS, QUERY_ROW
from transformer_viz.views.attention.page_focus import OF_ONE_LINK, pick_kind
from transformer_viz.views.shared.maps import Axis, head_name

_ALL, _ANY = "all", "any"
_FIGURES = {
    "distant": marked("Figure 3: a distant word"),
    "pronoun": marked("Figure 4: a pronoun"),
    "structure": marked("Figure 5: structure"),
}
_LARGER_MODEL = "hf:google-t5/t5-small"


def show_links(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = pick_kind(view, default=view.model.info.stacks[0])
        example = _pick_example(view, kind)
    trace = view.trace()
    maps = word_maps(trace, kind)
    with st.container(horizontal=True, vertical_alignment="center"):
        link = _pick_link(example.link(maps) if example else Link.strongest(maps))
        st.caption(tr("Or click a word in the upper sentence, then one in the lower."), width="content")

    ranked, figure_place = link.ranked(), st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        heads = _pick_heads(link, ranked)
        layer, head = heads[0]
        label = tr("Open layer {layer}, head {head}", layer=layer, head=head)
        page_link("attention", label, kind=kind, layer=layer, head=head, words=True)
    with figure_place:
        look_at(_verdict(link, ranked[0]), _method(link, len(ranked)))
        figure = figures.word_links(trace, link.word, link.to, kind=kind, heads=heads)
        show_figure(figure, "word-links", lambda: link.frame(heads), title=_title(link), **_clicks(link))
    if example and link.word is not None and link.strengths.max() < WEAK:
        _offer_larger_model(view, example)


def _pick_example(view: View, kind: Kind) -> Example | None:
    """The chosen one, for as long as the sentence is its own and the visitor has picked no words."""
    language = input_language(view.model)
    examples = EXAMPLES.get(language if language == "letters" else view.model.info.source_language or "en")
    if not examples:
        st.caption(tr("The examples are in English and Chinese, which this model does not read."))
        return None
    name = url.text("example")
    example = examples.get(name)
    if example and not url.text("text"):  # a link need not know the model's language
        url.write(text=example.text)
        st.rerun()
    if not example or url.text("text") != example.text or kind != view.model.info.stacks[0]:
        example = None

    def choose() -> None:
        chosen = st.session_state["link-example"] or name  # a second click would deselect it
        cleared = dict.fromkeys((*OF_ONE_TEXT, *OF_ONE_LINK, "kind"))
        url.write(**cleared | {"example": chosen, "text": examples[chosen].text})

    st.session_state["link-example"] = name if example else None
    labels = tr_labels(_FIGURES)
    st.pills(
        tr("As in the paper"),
        list(labels),
        format_func=labels.__getitem__,
        key="link-example",
        on_change=choose,
        label_visibility="collapsed",
    )
    return example


def _names(axis: Axis) -> list[str]:
    """Each word as the URL has it, such as "3-making". In another sentence that names nothing."""
    return [f"{at}-{word}" for at, word in enumerate(axis.labels)]


def _pick_link(default: Link) -> Link:
    maps = default.maps
    word = _pick_word(tr("From"), "word", maps.queries, default.word, {_ALL: tr("From every word")})
    untouched = url.text("word") not in (_ALL, *_names(maps.queries))
    to = _pick_word(
        tr("To"),
        "to_word",
        maps.keys,
        default.to if untouched else None,
        {_ANY: tr("To any word")},
        word is None,
    )
    return Link(maps, word, None if word is None else to)


def _pick_word(
    label: str, name: str, axis: Axis, default: int | None, none: dict[str, str], disabled: bool = False
) -> int | None:
    names = _names(axis)
    wording = marked("From “{word}”") if name == "word" else marked("To “{word}”")
    options = none | {
        each: tr(wording, word=word) + (f" #{at}" if axis.labels.count(word) > 1 else "")
        for at, (each, word) in enumerate(zip(names, axis.labels, strict=True))
    }
    chosen = widgets.select(
        label,
        name,
        options,
        None if default is None else names[default],
        resets=("heads", "to_word", "example") if name == "word" else ("heads",),
        disabled=disabled,
        label_visibility="collapsed",
        width=200,
    )
    return names.index(chosen) if chosen in names else None


def _pick_heads(link: Link, ranked: list[Head]) -> list[Head]:
    heads = {f"{layer}.{head}": (layer, head) for layer, head in ranked}
    labels = {name: f"{head_name(*head)} · {link.strengths[head]:.2f}" for name, head in heads.items()}
    telling = link.telling_heads()
    chosen = widgets.multiselect(
        tr("Heads drawn, strongest first"),
        "heads",
        labels,
        [f"{layer}.{head}" for layer, head in telling],
        max_selections=MOST_HEADS,
        placeholder=tr("The strongest heads"),
        label_visibility="collapsed",
    )
    return [heads[name] for name in chosen] or telling


def _clicks(link: Link) -> dict[str, Any]:
    """Keywords for a chart in which a click on a word chooses it."""
    maps = link.maps

    def choose() -> None:
        for point in st.session_state["chart-word-links"].selection.points[:1]:
            at, cleared = point["point_index"], dict.fromkeys(OF_ONE_LINK)
            if point["curve_number"] == QUERY_ROW:
                url.write(**cleared | {"word": _names(maps.queries)[at]})
            elif point["curve_number"] == KEY_ROW:
                word = Link.strongest(maps, at).word if link.word is None else link.word
                url.write(
                    **cleared | {"word": _names(maps.queries)[word or 0], "to_word": _names(maps.keys)[at]}
                )

    return {"on_select": choose, "selection_mode": "points"}


def _title(link: Link) -> str:
    if link.word is None:
        return tr("Every word's links")
    word = link.maps.queries.labels[link.word]
    if link.to is None:
        return tr("Where “{word}” looks", word=word)
    return tr("Which heads link “{word}” to “{to}”?", word=word, to=link.maps.keys.labels[link.to])


def _verdict(link: Link, best: Head) -> str:
    strength = float(link.strengths[best])
    said = {"head": head_name(*best), "share": percent(strength)}
    if link.word is None:
        if not strength:
            return tr("This sentence is too short to show a structure.")
        if link.maps.kind == "cross":
            return tr(
                "**{head}** ties each word to one of the source most sharply, with {share} on average.",
                **said,
            )
        if strength < WEAK:
            return tr(
                "**{head}** comes closest to tying each word to another of its clause, "
                "but weakly: with {share} of its attention on average.",
                **said,
            )
        return tr(
            "**{head}** ties each word to another of its clause, with {share} of its attention on average.",
            **said,
        )
    said["word"] = literal(link.maps.queries.labels[link.word])
    said["to"] = literal(link.maps.keys.labels[link.key_of(best)])
    if link.to is not None and link.maps.kind == "decoder" and link.to > link.word:
        return tr(
            "No head can link “{word}” to “{to}”: a decoder's mask hides later words. Choose an earlier one.",
            **said,
        )
    if link.to is None and not strength:
        return tr(
            "“{word}” has no link to another word here. Choose another, or a word to link it to.", **said
        )
    if strength < WEAK:
        return tr(
            "In this model the link from “{word}” to “{to}” is weak: "
            "**{head}** gives it most, and only {share}.",
            **said,
        )
    return tr("**{head}** links “{word}” to “{to}”: it sends {share} of that word's attention there.", **said)


def _method(link: Link, heads: int) -> str:
    caution = tr(
        "This is the best of {heads} heads on one sentence, so try others before calling it a rule. "
        "A word in several pieces gives their mean and receives their sum.",
        heads=heads,
    )
    if link.word is not None or link.maps.kind == "cross":
        return caution
    counted = tr(
        "A link counts if it passes over at least one word and over no punctuation, "
        "and does not end on a word where the head rests. Links of special tokens are not drawn."
    )
    return f"{counted}\n\n{caution}"


def _offer_larger_model(view: View, example: Example) -> None:
    if (
        example in EXAMPLES["en"].values()
        and view.model.name != _LARGER_MODEL
        and _LARGER_MODEL in listed_models()
    ):
        label = tr("Try the same sentence in t5-small, which has read far more text")
        shown = {"tab": "links", "example": url.text("example"), "text": example.text}
        page_link("attention", label, model=_LARGER_MODEL, to=None, edits=None, **shown)
