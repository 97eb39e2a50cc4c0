"""The Positions page's views of the encoding itself, whatever the sentence."""

import pandas as pd
import streamlit as st
from torch import Tensor

from transformer_viz.app import widgets
from transformer_viz.app.cache import drawn
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.models import open_model
from transformer_viz.core.language import marked, tr
from transformer_viz.generate.model import Model
from transformer_viz.model.embeddings import sinusoids
from transformer_viz.views.positions import encoding, figures
from transformer_viz.views.shared.blocks import with_partners
from transformer_viz.views.shared.cells import cells
from transformer_viz.views.shared.page_terms import show_terms
from transformer_viz.views.shared.page_twins import shipped_twins, show_budget, show_curves, show_verdict

_FORMULAS = {
    "sinusoidal": r"PE_{(pos,\,2i)} = \sin\big(pos\,/\,10000^{2i/d_\text{model}}\big) \qquad "
    r"PE_{(pos,\,2i+1)} = \cos\big(pos\,/\,10000^{2i/d_\text{model}}\big)",
    "rotary": r"\begin{pmatrix} q_j \\ q_{j + d_k/2} \end{pmatrix} \leftarrow \begin{pmatrix} "
    r"\cos \omega_j pos & -\sin \omega_j pos \\ \sin \omega_j pos & \cos \omega_j pos \end{pmatrix} "
    r"\begin{pmatrix} q_j \\ q_{j + d_k/2} \end{pmatrix}",
}
_LONGEST = 256
_WITH_SINUSOIDS = "twin-baseline"  # stands in for a model that has no table of positions
_IDEAS = {
    "sinusoidal": marked(
        "“Dog bites man” and “man bites dog” hold the same words, so each place gets a vector of its own, "
        "which is added to the word there. It is made of waves, like the hands of a clock."
    ),
    "learned": marked(
        "“Dog bites man” and “man bites dog” hold the same words, so each place gets a vector of its own, "
        "which is added to the word there. The paper makes it of fixed waves; this model **learned** it."
    ),
    "rotary": marked(
        "The paper adds a vector for each place. This model adds none: it **rotates** each query and key "
        "instead, two dimensions at a time, and the later the token, the further they turn."
    ),
    "none": marked(
        "This model was trained without positions, so “dog bites man” and “man bites dog” look alike to its "
        "encoder. Below are the paper's waves, from a small model of ours that has them."
    ),
}
_TO_LOOK_AT = {
    "sinusoidal": marked(
        "Each column is one position's vector, and each row a wave: first the sines, from fast to slow, "
        "then the cosines."
    ),
    "learned": marked(
        "Each column is one position's vector. Nobody asked for waves: see whether its liveliest rows found "
        "any."
    ),
    "rotary": marked(
        "Each row is one pair of dimensions turning along the text: fast at the top, then ever slower."
    ),
}
_ABSOLUTE_OR_RELATIVE = {
    "sinusoidal": marked(
        "The paper's waves mark **absolute** places, yet “two words later” is the same turn of the clock "
        "hands everywhere. So a head can learn to look a fixed distance away."
    ),
    "learned": marked(
        "The paper's waves mark **absolute** places, yet “two words later” is the same turn of the clock "
        "hands everywhere (left). A learned table such as this model's has no such guarantee (right)."
    ),
    "rotary": marked(
        "A query and a key each turn by their own place, but their score depends only on the angle between "
        "them. So this model's positions are purely **relative**."
    ),
    "relative": marked(
        "This model's bias is **relative** from the start. The paper's waves, shown here in a small model of "
        "ours, mark absolute places, yet “two words later” is the same turn of the clock hands everywhere."
    ),
    "none": marked(
        "This model has no positions. The paper's waves, shown here in a small model of ours, mark absolute "
        "places, yet “two words later” is the same turn of the clock hands everywhere."
    ),
}


def show_encoding(model: Model) -> None:
    if (bias := encoding.own_bias(model)) is not None:
        _show_relative_bias(model, bias)
        return
    st.markdown(tr(_IDEAS[model.info.positions]))
    model = _with_a_table(model)
    info, table = model.info, encoding.own_table(model)[:_LONGEST]
    look_at(tr(_TO_LOOK_AT[info.positions]))
    left, right = st.columns(2)
    with left:
        shown = len(table) if info.positions == "learned" else min(64, len(table))  # learned waves are slow
        length = widgets.slider(tr("Positions shown"), "positions", 2, len(table), shown)
    with right:
        usual = _liveliest(table) if info.positions == "learned" else _spread(table)
        chosen = widgets.multiselect(
            tr("Rows to draw as waves"), "waves", range(table.size(1)), usual, max_selections=6
        )
    numbers = table[:length]
    left, right = st.columns(2)
    with left:
        figure = drawn(figures.positions, model, length)
        show_figure(
            figure, "encoding", lambda: cells(numbers, "position", "dimension", "value"), models=[model.name]
        )
    with right:
        if chosen:
            waves = pd.DataFrame(numbers[:, chosen].numpy(), columns=[f"dimension {d}" for d in chosen])
            figure = drawn(figures.position_waves, model, chosen, length)
            show_figure(figure, "waves", waves.rename_axis("position").reset_index(), models=[model.name])
        else:
            st.info(tr("Pick a row above to see it as a wave."))
    if info.positions in _FORMULAS:
        st.latex(with_partners(_FORMULAS[info.positions], info))
    if info.sines_first:
        st.caption(
            tr("This model keeps all sines in the first half of the dimensions, and the cosines after.")
        )


def _show_relative_bias(model: Model, table: Tensor) -> None:
    st.markdown(
        tr(
            "The paper adds a vector for each place. This model adds none: each head **learned a bias** for "
            "each distance between query and key, and adds it to the scores."
        )
    )
    look_at(tr("Each row is a head. Blue draws its attention to that distance, and orange repels it."))
    farthest = table.size(1) // 2
    reach = widgets.slider(tr("Offsets up to"), "reach", 1, farthest, min(32, farthest), width=320)
    show_figure(
        figures.positions(model, reach), "relative-bias", encoding.bias_by_offset(table, reach), views=[]
    )
    st.caption(
        tr("The encoder's bias, shared by all its layers. Far offsets share a value, hence the wide blocks.")
    )


def show_offsets(model: Model) -> None:
    st.markdown(tr(_ABSOLUTE_OR_RELATIVE[model.info.positions]))
    model = _with_a_table(model)
    kind, d_model = model.info.positions, model.info.d_model + model.info.d_model % 2
    look_at(tr("Move p: the hands turn, and the shaded angles between them stay."))
    with st.container(horizontal=True, gap="large"):
        last = min(100, model.info.max_positions - 1)
        position = widgets.slider(tr("Position p"), "p", 0, last, min(5, last), width=320)
        offset = widgets.slider(tr("Offset k"), "k", 1, 30, 2, width=320)
    left, right = st.columns(2, gap="large")
    with left:
        speeds = encoding.speeds(d_model, model)
        hands = pd.concat(
            cells(at * speeds, "pair", "radians").assign(position=at) for at in (position, position + offset)
        )
        figure = figures.rotation(d_model, position, offset, model=model)
        show_figure(figure, "rotation", hands, models=[] if kind == "learned" else [model.name])
        notes = [tr("Two dimensions make one hand, and there are {count} hands in all.", count=len(speeds))]
        if kind != "rotary":
            missed = tr(
                "One matrix turns them all by k = {offset}; tried at 200 positions, it misses by at most "
                "{error:.0e}, which is rounding.",
                offset=offset,
                error=encoding.rotation_error(offset, d_model, 200),
            )
            notes.append(missed)
        st.caption(" ".join(notes))
    with right:
        figure = figures.similarity_by_offset(model, offset, position=position)
        show_figure(
            figure, "similarity-by-offset", encoding.own_similarity(model, position), models=[model.name]
        )
        if kind == "learned":
            st.caption(
                tr("This model's own table. Where the curves part, the place matters as well as the offset.")
            )
        else:
            st.caption(
                tr(
                    "The dot product depends on the offset alone, so three positions draw one curve. It is "
                    "symmetric: to tell before from after, a head needs its learned query and key weights."
                )
            )


def show_learned() -> None:
    st.markdown(
        tr(
            "Could a model just learn its positions? The paper tried, and found it as good: 25.7 against "
            "25.8 BLEU. We tried too, with small twins. They are shown whichever model is loaded."
        )
    )
    look_at(
        tr("A band along the diagonal means that neighbours have similar vectors, as the waves do by design.")
    )
    learned = encoding.learned_table(shipped_twins())[:40]  # few of its training sentences are longer
    tables = {"sinusoidal": sinusoids(*learned.shape), "learned": learned}
    left, right = st.columns([3, 2])
    with left:
        table = pd.concat(
            cells(encoding.cosine_similarities(values), "position", "other_position", "cosine").assign(
                encoding=name
            )
            for name, values in tables.items()
        )
        figure = figures.table_similarity({tr("Sinusoids"): tables["sinusoidal"], tr("Learned"): learned})
        show_figure(figure, "position-similarity", table, models=["twin-learned-positions"])
    with right:
        show_curves(("baseline", "no-positions", "learned-positions"), "loss", height=350)
    show_scores("learned-positions", "no-positions")


def show_scores(*variants: str) -> None:
    """How each twin translates beside the baseline, folded away."""
    show_terms()
    with st.expander(tr("How well the twins translate")):
        for variant in variants:
            show_verdict(variant, "baseline")
        show_budget()


def _with_a_table(model: Model) -> Model:
    return open_model(_WITH_SINUSOIDS) if model.info.positions in ("none", "relative") else model


def _spread(table: Tensor) -> list[int]:
    """From fast to slow, as far as a wave still shows in a sentence."""
    return sorted({0, *(table.size(1) // part * 2 for part in (16, 8, 4))} - {table.size(1)})


def _liveliest(table: Tensor) -> list[int]:
    """The first position is left out: it is often an outlier."""
    return sorted(table[1:].std(0).topk(min(4, table.size(1))).indices.tolist())
