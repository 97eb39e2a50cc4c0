"""The Positions page's views of the encoding itself, whatever the sentence."""

import pandas as pd
import streamlit as st
from torch import Tensor

from transformer_viz.app import widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.generate.translator import Translator
from transformer_viz.model.embeddings import sinusoids
from transformer_viz.views.positions.encoding import (
    bias_by_offset,
    cosine_similarities,
    learned_table,
    rotation_error,
    similarity_by_offset,
)
from transformer_viz.views.positions.encoding_charts import (
    bias_chart,
    offset_chart,
    rotation_chart,
    similarity_maps,
    table_chart,
    waves_chart,
)
from transformer_viz.views.shared.cells import cells
from transformer_viz.views.shared.page_twins import shipped_twins, show_budget, show_curves, show_verdict

_FORMULA = (
    r"PE_{(pos,\,2i)} = \sin\big(pos\,/\,10000^{2i/d_\text{model}}\big) \qquad "
    r"PE_{(pos,\,2i+1)} = \cos\big(pos\,/\,10000^{2i/d_\text{model}}\big)"
)
_LONGEST = 256
_INSTEAD = {
    "learned": "This model learned its table instead.",
    "relative": "This model has no sinusoids: its learned bias really is relative.",
    "none": "This model was trained without positions.",
}


def show_encoding(model: Translator) -> None:
    info, table = model.info, model.position_table()
    if table is None:
        look_at("This model was trained without positions. These are the sinusoids that it goes without.")
        table = sinusoids(_LONGEST, info.d_model)
    elif info.positions == "relative":
        _show_relative_bias(table.detach())
        return
    elif info.positions == "learned":
        look_at("This model has no sinusoids: it learned one vector for each position, a column of this map.")
    else:
        look_at(
            "Each column is one position's vector. Each row is a wave: fast at the top, then ever slower."
        )

    with st.container(horizontal=True, gap="large"):
        longest = min(len(table), _LONGEST)
        length = widgets.slider("Positions", "positions", 2, longest, min(64, longest), width=320)
        spread = sorted({0, info.d_model // 16 * 2, info.d_model // 8 * 2, info.d_model // 4 * 2})
        chosen = widgets.multiselect("Waves", "waves", range(info.d_model), spread, max_selections=6)
    table = table[:length]
    left, right = st.columns(2)
    with left:
        show_figure(table_chart(table), "encoding", lambda: cells(table, "position", "dimension", "value"))
    with right:
        if chosen:
            waves = pd.DataFrame(table[:, chosen].numpy(), columns=[f"dimension {d}" for d in chosen])
            show_figure(waves_chart(table, chosen), "waves", waves.rename_axis("position").reset_index())
        else:
            st.info("Pick a dimension under Waves to see it as a wave.")
    if info.positions != "learned":
        st.latex(_FORMULA)
    if info.sines_first:
        st.caption(
            "Marian keeps all sines in the first half of the dimensions, and the cosines in the second."
        )


def _show_relative_bias(table: Tensor) -> None:
    look_at(
        "T5 has no sinusoids and adds nothing to its embeddings. Each head instead **learned a bias for each "
        "offset** between query and key, and adds it to the scores. Blue draws attention, orange repels it."
    )
    farthest = table.size(1) // 2
    reach = widgets.slider("Offsets up to", "reach", 1, farthest, min(32, farthest), width=320)
    bias = bias_by_offset(table, reach)
    show_figure(bias_chart(bias), "relative-bias", bias)
    st.caption(
        "The encoder's bias, shared by all its layers. Far offsets share a value, hence the wide blocks."
    )


def show_offsets(model: Translator) -> None:
    info = model.info
    look_at(
        "The sinusoids are **absolute**, but **one rotation takes PE(p) to PE(p + k) for every p**. "
        "Move p: the hands turn, and the angles between them stay. " + _INSTEAD.get(info.positions, "")
    )
    with st.container(horizontal=True, gap="large"):
        position = widgets.slider("Position p", "p", 0, 100, 5, width=320)
        offset = widgets.slider("Offset k", "k", 1, 30, 2, width=320)
    d_model = info.d_model + info.d_model % 2
    table = sinusoids(_LONGEST, d_model)
    left, right = st.columns(2, gap="large")
    with left:
        pairs = sorted({0, d_model // 32, d_model // 16, d_model // 8})
        hands = cells(table[[position, position + offset]], "position", "dimension", "value")
        hands["position"] = position + offset * hands["position"]
        show_figure(rotation_chart(d_model, pairs, position, offset), "rotation", hands)
        st.caption(
            f"A sine and its cosine are one hand; there are {d_model // 2} in all. The one matrix for "
            f"k = {offset}, applied at 200 positions, misses by at most "
            f"{rotation_error(offset, d_model, 200):.0e}, which is rounding."
        )
    with right:
        similarity = similarity_by_offset(table, (position, position + 50, position + 100), reach=30)
        show_figure(offset_chart(similarity, offset), "similarity-by-offset", similarity)
        st.caption(
            "So the dot product depends on the offset alone, and three positions draw one curve. It is "
            "symmetric: to tell before from after, a head needs its learned query and key weights."
        )


def show_learned() -> None:
    look_at(
        "Bands along the diagonal mean that neighbours have similar vectors, as sinusoids do from the start. "
        "The paper found learned positions just as good, 25.7 BLEU against 25.8; our short runs are below."
    )
    learned = learned_table(shipped_twins())[:40]  # few of its training sentences are longer
    tables = {"Sinusoidal": sinusoids(*learned.shape), "Learned": learned}
    similarities = {name: cosine_similarities(table) for name, table in tables.items()}
    left, right = st.columns([3, 2])
    with left:
        table = pd.concat(
            cells(values, "position", "other_position", "cosine").assign(encoding=name)
            for name, values in similarities.items()
        )
        show_figure(similarity_maps(similarities), "position-similarity", table)
    with right:
        show_curves(("baseline", "no-positions", "learned-positions"), "loss", height=400)
    show_verdict("learned-positions", "baseline")
    show_verdict("no-positions", "baseline")
    show_budget()
