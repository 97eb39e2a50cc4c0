"""A loaded model, drawn in the manner of the paper's Figure 1."""

from dataclasses import dataclass, replace

import plotly.graph_objects as go

from transformer_viz.core.spec import STACKS, ModelSpec, Stack
from transformer_viz.data.languages import language_name
from transformer_viz.views.architecture.sketch import Box, Sketch
from transformer_viz.views.shared.blocks import Block, blocks
from transformer_viz.views.shared.theme import BLUE, GOLD, GREEN, GREY, ORANGE, PINK, SKY, escape

_WIDTH, _BOX, _FRAME = 640, 176, 232  # in pixels, at the diagram's natural size
_CENTRES = {"encoder": 172, "decoder": 468}
_POSITIONS = {"sinusoidal": "Sinusoids", "learned": "Position table", "relative": "Position bias"}
_COLOURS = {
    "embedding": PINK,
    "positions": PINK,
    "encoder": ORANGE,
    "decoder": ORANGE,
    "cross": ORANGE,
    "feed_forward": SKY,
    "linear": GREEN,
    "softmax": GREEN,
}


def diagram(info: ModelSpec, chosen: Block) -> go.Figure:
    """One layer of each stack, with `chosen` marked. A box's `customdata` is the name of its block."""
    sketch = Sketch()
    encoder, decoder = (_Column(sketch, info, stack, chosen) for stack in STACKS)
    for column in (encoder, decoder):
        column.draw_input()
        column.draw_layer()
    decoder.draw_output()

    between, above = _WIDTH / 2, encoder.y + 22
    for offset in (-44, 0):  # the encoder's output is the keys and the values of every cross-attention
        entry = [(decoder.x + offset, decoder.cross_y - 17), (decoder.x + offset, decoder.cross_y)]
        sketch.arrow(
            (encoder.x, encoder.y), (encoder.x, above), (between, above), (between, entry[0][1]), *entry
        )
    sketch.text(encoder.x, (above + decoder.y) / 2 + 20, _summary(info))
    return sketch.figure(_WIDTH, max(decoder.y, above) + 26)


def _summary(info: ModelSpec) -> str:
    return (
        f"<b>{info.encoder_layers} encoder + {info.decoder_layers} decoder layers</b><br>"
        f"d_model {info.d_model}, d_ff {info.d_ff}<br>heads {info.heads}, d_k {info.d_k}, d_v {info.d_v}<br>"
        f"{info.parameters:,} parameters"
    )


@dataclass
class _Column:
    """Draws one stack from the bottom up. `y` is how far it has got."""

    sketch: Sketch
    info: ModelSpec
    stack: Stack
    chosen: Block
    y: float = 24
    cross_y: float = 0

    def __post_init__(self) -> None:
        self.x = _CENTRES[self.stack]
        self.outwards = -1 if self.stack == "encoder" else 1
        self.layer = min(self.chosen.layer or 0, self.info.layers(self.stack) - 1)
        self.blocks = {
            block.part: block
            for block in blocks(self.info).values()
            if block.stack == self.stack and block.layer in (None, self.layer)
        }

    def draw_input(self) -> None:
        info = self.info
        source = f"{language_name(info.source_language, 'Source')} tokens"
        target = f"{language_name(info.target_language, 'Target')} tokens so far"
        self.sketch.text(self.x, 12, escape(source if self.stack == "encoder" else target))
        self._box("embedding", gap=16)
        if "positions" in self.blocks:
            self._positions()
        if "input_norm" in self.blocks:
            self._box("input_norm", gap=14, height=24)

    def draw_layer(self) -> None:
        bottom = self.y + 12
        self._wire(12)
        for part in self.info.sublayers(self.stack):
            self._sublayer(part)
        self._wire(12)
        self.sketch.frame(self.x, bottom, _FRAME, self.y - bottom)
        self._layer_buttons(bottom)
        if "final_norm" in self.blocks:
            self._box("final_norm", gap=14, height=24)

    def draw_output(self) -> None:
        self._box("linear", gap=16, height=26)
        self._box("softmax", gap=14, height=26)
        self._arrow(16)
        self.sketch.text(self.x, self.y + 12, f"Next token: one of {self.info.classes:,}")

    def _positions(self) -> None:
        x, middle = self.x + self.outwards * 98, self.y + 24
        box = replace(self._shape(self.blocks["positions"], middle - 13, 26), x=x, width=112)
        self.sketch.box(replace(box, label=_POSITIONS[self.info.positions]))
        if self.info.positions == "relative":  # it joins the scores, not the embeddings
            self._wire(32)
            outside, attention = self.x + self.outwards * (_BOX / 2 + 22), self.y + 92
            edge = self.x + self.outwards * _BOX / 2
            self.sketch.arrow((outside, middle + 13), (outside, attention), (edge, attention), dashed=True)
        else:
            self.sketch.arrow((x - self.outwards * 56, middle), (self.x + self.outwards * 9, middle))
            self._sum(gap=15)

    def _sublayer(self, part: str) -> None:
        fork, post_norm = self.y + 9, self.info.norm == "post"
        if post_norm:
            self._wire(9)
        else:
            self._box(f"{part}_norm", gap=22, height=22)
        if part == "feed_forward":
            self._box(part, gap=16, height=32)
        else:
            self._attention(part)
        if post_norm:
            self._box(f"{part}_norm", gap=12, height=24)
        else:
            self._sum(gap=11)
        join, reach = (self.y - 12, _BOX / 2) if post_norm else (self.y - 9, 9)
        around = self.x + self.outwards * (_BOX / 2 + 15)
        self.sketch.arrow(
            (self.x, fork), (around, fork), (around, join), (self.x + self.outwards * reach, join)
        )

    def _attention(self, part: str) -> None:
        split, top = self.y + 10, self.y + (38 if part == "cross" else 28)
        for name, offset in (("V", -44), ("K", 0), ("Q", 44)):
            x = self.x + offset
            if part == "self" or name == "Q":
                self.sketch.arrow((self.x, self.y), (self.x, split), (x, split), (x, top))
            self.sketch.text(x + 11, top - 8, name, size=10)
        self.sketch.box(self._shape(self.blocks[part], top, 32))
        self.cross_y, self.y = top, top + 32

    def _layer_buttons(self, bottom: float) -> None:
        layers, x = self.info.layers(self.stack), self.x + self.outwards * (_FRAME / 2 + 24)
        pitch = min(28, (self.y - bottom - 20) / layers)
        part = (
            self.chosen.part if self.chosen.layer is not None and self.chosen.part in self.blocks else "self"
        )
        for layer in range(layers):
            block = replace(self.blocks[part], layer=layer)
            label = str(layer) if pitch > 14 else ""
            box = Box(x, bottom + layer * pitch, 28, pitch * 0.86, label, GREY, block.name, block.place)
            self.sketch.box(replace(box, colour=BLUE, marked=True) if layer == self.layer else box)
        self.sketch.text(x, bottom + layers * pitch + 8, "layer", size=12)

    def _box(self, part: str, gap: float, height: float = 28) -> None:
        self._arrow(gap)
        self.sketch.box(self._shape(self.blocks[part], self.y, height))
        self.y += height

    def _shape(self, block: Block, y: float, height: float) -> Box:
        colour, hover = _COLOURS.get(block.role, GOLD), f"{block.place}: {escape(block.title)}"
        return Box(
            self.x, y, _BOX, height, escape(block.title), colour, block.name, hover, block == self.chosen
        )

    def _sum(self, gap: float) -> None:
        self._arrow(gap)
        self.sketch.plus(self.x, self.y + 9)
        self.y += 18

    def _arrow(self, length: float) -> None:
        self.sketch.arrow((self.x, self.y), (self.x, self.y + length))
        self.y += length

    def _wire(self, length: float) -> None:
        self.sketch.wire((self.x, self.y), (self.x, self.y + length))
        self.y += length
