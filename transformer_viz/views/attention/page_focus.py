"""What the Attention page's tabs share: the kind of attention, the open head, and how maps are shown."""

from dataclasses import dataclass
from typing import Any

import streamlit as st
from torch import Tensor

from transformer_viz.app import url, widgets
from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import Table, show_figure
from transformer_viz.app.view import View
from transformer_viz.core.edits import AblateHead
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Rows, Trace
from transformer_viz.core.wording import percent
from transformer_viz.generate.model import Model
from transformer_viz.views.attention.figures import side_by_side
from transformer_viz.views.shared import head_statistics, maps
from transformer_viz.views.shared.map_charts import Maps, is_crowded
from transformer_viz.views.shared.maps import AttentionMap, head_name, kind_names

MEAN = "mean"  # as `?head=`, the mean of a layer's heads
OF_ONE_LINK = ("example", "word", "to_word", "heads")  # the parameters of the tab Word to word
_ROWS: dict[Rows, str] = {"predicted": marked("Token predicted"), "read": marked("Token read")}


@dataclass(frozen=True)
class Focus:
    view: View
    kind: Kind
    layer: int
    head: int | None  # None is the mean of the layer

    @property
    def name(self) -> str:
        return head_name(self.layer, self.head)

    @property
    def title(self) -> str:
        return tr("{name} (off)", name=self.name) if self.is_off else self.name

    @property
    def is_off(self) -> bool:
        return self.head is not None and AblateHead(self.kind, self.layer, self.head) in self.view.edits


@dataclass(frozen=True)
class Display:
    rows: Rows
    words: bool = False
    hide_special: bool = False
    norm_weighted: bool = False

    def map(self, view: View, kind: Kind, layer: int | None = None, head: int | None = None) -> AttentionMap:
        trace = view.trace()
        norms = _value_norms(trace, kind, view.model) if self.norm_weighted else None
        options = {"words": self.words, "hide_special": self.hide_special}
        return maps.attention_map(trace, kind, layer, head, rows=self.rows, norms=norms, **options)

    def options(self) -> list[str]:
        """Those that are on, for a slide."""
        named = {
            tr("pieces merged into words"): self.words,
            tr("special tokens hidden"): self.hide_special,
            tr("weights times the value's norm"): self.norm_weighted,
        }
        return [name for name, on in named.items() if on]


def pick_kind(view: View, default: Kind = "cross") -> Kind:
    """A model of one stack has one kind, and gets no control."""
    kinds = kind_names(view.model.info)
    if len(kinds) == 1:
        return next(iter(kinds))
    return widgets.segmented(
        tr("Kind of attention"),
        "kind",
        kinds,
        default,
        resets=("layer", "head", "layer2", "head2", "query", "order", "rows", *OF_ONE_LINK),
        label_visibility="collapsed",
    )


def read_focus(view: View, kind: Kind, ranking: Tensor | None = None, suffix: str = "") -> Focus:
    """The URL's head. Where it names none, the highest in `ranking`, which is `[layer, head]`.

    Neither default depends on the other choice, so changing the layer leaves the head as it is.
    """
    if ranking is None:
        ranking = statistics(view.trace(), kind)[telling_statistic(kind)]
    best_layer, best_head = divmod(int(ranking.argmax()), ranking.size(1))
    layer = url.choice(f"layer{suffix}", range(len(ranking)), best_layer)
    heads: list[int | str] = [*range(ranking.size(1)), MEAN]
    head = url.choice(f"head{suffix}", heads, best_head)
    return Focus(view, kind, layer, head if isinstance(head, int) else None)


def pick_head(focus: Focus, suffix: str = "", *, mean: bool = True) -> Focus:
    """Two lists, for tabs without the grid. Without `mean`, a layer's mean becomes its first head."""
    info = focus.view.model.info
    layers = {layer: tr("Layer {layer}", layer=layer) for layer in range(info.layers(focus.kind))}
    heads: dict[int | str, str] = {head: tr("Head {head}", head=head) for head in range(info.heads)}
    if mean:
        heads[MEAN] = tr("Mean")
    looks = {"label_visibility": "collapsed", "width": 112}
    layer = widgets.select(tr("Layer"), f"layer{suffix}", layers, focus.layer, **looks)
    head = widgets.select(
        tr("Head"), f"head{suffix}", heads, MEAN if focus.head is None else focus.head, **looks
    )
    return Focus(focus.view, focus.kind, layer, head if isinstance(head, int) else None)


def usual_rows(kind: Kind) -> Rows:
    # Labelled by the token read, a decoder map has each token against itself on the diagonal.
    return "read" if kind == "decoder" else "predicted"


def read_rows(kind: Kind) -> Rows:
    return url.choice("rows", _ROWS, "read" if url.text("order") == "agreement_read" else usual_rows(kind))


def pick_display(view: View, kind: Kind) -> Display:
    rows = read_rows(kind)
    with st.popover(tr("Display"), icon=":material/tune:"):
        words = widgets.toggle(tr("Merge pieces into words"), "words")
        hide_special = widgets.toggle(tr("Hide special tokens"), "hide")
        norm_weighted = widgets.toggle(
            tr("Weight by the value's norm"),
            "norm",
            help=tr(
                "Each weight times ‖v Wᴼ‖, the size of the vector that it carries (Kobayashi et al. 2020). "
                "A large weight on a tiny vector changes little."
            ),
        )
        if kind != "encoder" and view.task.translates:
            tip = tr("A decoder row reads one token and predicts the next.")
            widgets.segmented(tr("Label each row by the"), "rows", tr_labels(_ROWS), rows, help=tip)
    return Display(rows, words, hide_special, norm_weighted)


def pick_drawing() -> str:
    drawings = {"heatmap": tr("Heatmap"), "lines": tr("Lines")}
    return widgets.segmented(tr("Drawing"), "draw", drawings, label_visibility="collapsed")


def telling_statistic(kind: Kind, rows: Rows | None = None) -> str:
    """What the page's first head is best at."""
    if kind != "cross":
        return "previous"
    return "agreement" if (rows or read_rows(kind)) == "predicted" else "agreement_read"


def show_maps(shown: Maps, drawing: str, name: str, table: Table, **extra: Any) -> None:
    show_figure(side_by_side(shown, lines=drawing == "lines"), name, table, **extra)
    if drawing == "heatmap" and is_crowded(shown):
        st.caption(tr("Drag over a part to zoom in and read every token. Double-click to zoom out."))


def hidden_note(name: str, shown: AttentionMap) -> str:
    said = {"name": name, "share": percent(shown.hidden_share)}
    if shown.norm_weighted:
        return tr("{name}: {share} went to special tokens and is hidden.", **said)
    return tr(
        "{name}: {share} went to special tokens and is hidden; the rest is rescaled to sum to 1.", **said
    )


@cached(megabytes=4)
def statistics(trace: Trace, kind: Kind) -> dict[str, Tensor]:
    return head_statistics.head_statistics(trace, kind)


@cached(megabytes=4)
def _value_norms(trace: Trace, kind: Kind, model: Model) -> Tensor:
    return maps.value_norms(trace, kind, model)
