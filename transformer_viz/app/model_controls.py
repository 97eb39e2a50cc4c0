"""The header's controls for the model: the list, the target language and the card."""

from collections.abc import Sequence

import streamlit as st

from transformer_viz.app import serving, url, widgets
from transformer_viz.app.markdown import document, literal
from transformer_viz.app.model_list import may_open, model_meant, offered_models
from transformer_viz.app.models import into_language, switch_model
from transformer_viz.app.view import OF_ONE_SENTENCE
from transformer_viz.core.language import current_language, tr, trn
from transformer_viz.core.spec import ModelSpec
from transformer_viz.data.languages import language_name
from transformer_viz.generate.chat import Chat
from transformer_viz.generate.loading import DEFAULT_MODEL
from transformer_viz.generate.model import Model
from transformer_viz.store.checkpoint import CARD_FILE

_CARDS = {"en": CARD_FILE, "zh": "README.zh-CN.md"}


def pick_model(resets: Sequence[str] = ()) -> str:
    """Leaves "picked-model" or "unknown-model" in the session, for the rest of the header to act on."""
    name = url.text("model", DEFAULT_MODEL)
    labels = {each: offer.label_in_group for each, offer in offered_models().items()}
    if name not in labels and not may_open(name):
        st.session_state["unknown-model"] = name
        url.write(model=None)  # so that it is said once, and links do not carry it on
        st.rerun()
    labels.setdefault(name, name)

    def store() -> None:
        typed = st.session_state["url-model"] or ""
        if not (meant := model_meant(typed, labels)):
            st.session_state["unknown-model"] = typed
        elif meant != name:
            switch_model(meant)
            url.write(**dict.fromkeys(resets))
            st.session_state["picked-model"] = True

    widgets.restored(
        st.selectbox,
        tr("Model"),
        "url-model",
        name,
        store,
        options=list(labels),
        format_func=lambda name: labels.get(name, name),
        accept_new_options=serving.on_loopback(),
        filter_mode="contains",
        label_visibility="collapsed",
        width=280,
    )
    return name


def pick_languages(model: Model, resets: Sequence[str] = ()) -> Model:
    info = model.info
    if len(info.target_languages) < 2:
        return model
    source = info.source_language
    if info.source_languages:
        source = widgets.select(
            tr("Source language"),
            "from",
            {code: tr("from {language}", language=language_name(code)) for code in info.source_languages},
            source,
            resets=(*OF_ONE_SENTENCE, *resets),
            label_visibility="collapsed",
            width=150,
        )
    labels = {
        code: tr("into {language}", language=language_name(code)) if code else tr("as instructed")
        for code in info.target_languages
    }
    language = widgets.select(
        tr("Target language"),
        "to",
        labels,
        info.target_language,
        resets=(*OF_ONE_SENTENCE, *resets),
        label_visibility="collapsed",
        width=150,
    )
    as_opened = (source, language) == (info.source_language, info.target_language)
    return model if as_opened else into_language(model, language, source)


def pick_chat(model: Model, resets: Sequence[str] = ()) -> Model:
    if not isinstance(model, Chat):
        return model
    about = tr(
        "On, your text is a message inside the template that the model was tuned on. "
        "Off, the model only continues your text."
    )
    resets = (*OF_ONE_SENTENCE, *resets)
    return (
        model if widgets.toggle(tr("Chat template"), "chat", True, resets=resets, help=about) else model.plain
    )


def model_card(model: Model) -> None:
    info = model.info
    with st.popover(tr("Model card"), type="tertiary"), st.container(width=620):
        st.markdown(f"**{literal(model.name)}** {literal(tr(info.summary))}")
        st.caption(
            tr(
                "{layers}, {heads}, d_model {d_model}, {parameters:,} parameters.",
                layers=_layers(info),
                heads=_heads(info),
                d_model=info.d_model,
                parameters=info.parameters,
            )
        )
        if info.folder and (card := info.folder / CARD_FILE).is_file():
            if (translated := info.folder / _CARDS[current_language()]).is_file():
                card = translated
            else:
                st.caption(tr("The card below is as its author wrote it."))
            with st.container(height=380, border=False, key="model-card"):
                st.markdown(document(card.read_text("utf-8", errors="replace")), anchors=False)
        if serving.on_loopback():
            st.caption(tr("To open another model, type its folder or `hf:ID` into the model list."))


def _layers(info: ModelSpec) -> str:
    if not info.decoder_layers:
        return trn("{count} encoder layer", "{count} encoder layers", info.encoder_layers)
    if not info.encoder_layers:
        return trn("{count} decoder layer", "{count} decoder layers", info.decoder_layers)
    return tr("{encoder}+{decoder} layers", encoder=info.encoder_layers, decoder=info.decoder_layers)


def _heads(info: ModelSpec) -> str:
    if info.key_heads == info.heads:
        return trn("{count} head", "{count} heads", info.heads)
    sharing = info.heads // info.key_heads
    return tr(
        "{heads} heads (every {sharing} share their keys and values)", heads=info.heads, sharing=sharing
    )
