"""A loaded model, drawn in the manner of the paper's Figure 1."""

import math
from dataclasses import dataclass, replace

import plotly.graph_objects as go

from transformer_viz.core.language import marked, tr, trn
from transformer_viz.core.spec import ModelSpec, Stack
from transformer_viz.data.languages import language_name
from transformer_viz.views.shared.blocks import Block, blocks, title_in
from transformer_viz.views.shared.sketch import Box, Point, Sketch
from transformer_viz.views.shared.theme import BLUE, GOLD, GREEN, GREY, ORANGE, PINK, SKY, escape

_WIDTH, _BOX, _FRAME = 640, 176, 232  # in pixels, at the diagram's natural size
_TALLEST = 580  # a taller drawing is squeezed, so that a laptop shows where it starts
_CENTRES, _ALONE = {"encoder": 172, "decoder": 468}, 350
_POSITIONS = {
    "sinusoidal": marked("Sinusoids"),
    "learned": marked("Position table"),
    "relative": marked("Position bias"),
    "rotary": marked("Rotate Q, K"),
}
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
    sketch = Sketch(upwards=True)
    columns = [_Column(sketch, info, stack, chosen) for stack in info.stacks]
    for column in columns:
        column.draw_input()
        column.draw_layer()
    first, last = columns[0], columns[-1]
    last.draw_output()
    if first is last:
        sketch.text((112, last.y / 2), _summary(info))
        return _finished(sketch, last.y)

    between, above = _WIDTH / 2, first.y + 22
    for offset in (-44, 0):  # the encoder's output is the keys and the values of every cross-attention
        entry = [(last.x + offset, last.cross_y - 17), (last.x + offset, last.cross_y)]
        sketch.arrow((first.x, first.y), (first.x, above), (between, above), (between, entry[0][1]), *entry)
    sketch.text((first.x, (above + last.y) / 2 + 20), _summary(info))
    return _finished(sketch, max(last.y, above))


def tour(info: ModelSpec, chosen: Block) -> list[Block]:
    """The blocks that the diagram shows while `chosen` is marked, in the order computed."""
    return [
        block
        for block in blocks(info).values()
        if block.layer in (None, min(chosen.layer or 0, info.layers(block.stack) - 1))
    ]


def _finished(sketch: Sketch, top: float) -> go.Figure:
    return sketch.figure(_WIDTH, top + 26, round(min(top + 26, _TALLEST)))


def _summary(info: ModelSpec) -> str:
    encoder, decoder = info.encoder_layers, info.decoder_layers
    if encoder and decoder:
        layers = tr("{encoder} encoder + {decoder} decoder layers", encoder=encoder, decoder=decoder)
    elif encoder:
        layers = trn("{count} encoder layer", "{count} encoder layers", encoder)
    else:
        layers = trn("{count} decoder layer", "{count} decoder layers", decoder)
    heads = trn("{count} head", "{count} heads", info.heads)
    lines = [
        f"<b>{layers}</b>",
        f"d_model {info.d_model}, d_ff {info.d_ff}",
        f"{heads}, d_k {info.d_k}, d_v {info.d_v}",
        tr("{count:,} parameters", count=info.parameters),
    ]
    return "<br>".join(lines)


def _marked(box: Box) -> Box:
    return replace(box, opacity=0.5, outline=2.5, label=f"<b>{box.label}</b>")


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
        self.alone = len(self.info.stacks) == 1
        self.x = _ALONE if self.alone else _CENTRES[self.stack]
        self.outwards = 1 if self.alone or self.stack == "decoder" else -1
        self.blocks = {
            block.part: block for block in tour(self.info, self.chosen) if block.stack == self.stack
        }
        self.layer = self.blocks["self"].layer

    def draw_input(self) -> None:
        info = self.info
        if self.alone:
            read = tr("The text's tokens")
        elif self.stack == "encoder":
            read = tr("{language} tokens", language=language_name(info.source_language, tr("Source")))
        else:
            read = tr("{language} tokens so far", language=language_name(info.target_language, tr("Target")))
        self.sketch.text((self.x, 12), escape(read))
        self._box("embedding", gap=16)
        if info.embedding_scale != 1:
            self.sketch.text((self.x - self.outwards * 46, self.y + 10), "× √d_model", size=11)
        if "positions" in self.blocks:
            self._positions()
        if "input_norm" in self.blocks:
            self._box("input_norm", gap=14, height=24)

    def draw_layer(self) -> None:
        bottom = self.y + 12
        self._wire(12)
        for part in self.info.sublayers(self.stack):
            self._sublayer(part, layer_fork=bottom + 9)
        self._wire(12)
        self.sketch.frame(self.x, bottom, _FRAME, self.y - bottom)
        self._layer_buttons(bottom)
        if "final_norm" in self.blocks:
            self._box("final_norm", gap=14, height=24)

    def draw_output(self) -> None:
        classes = self.info.classes
        if classes:
            self._box("linear", gap=16, height=26)
            self._box("softmax", gap=14, height=26)
        self._arrow(16)
        if not classes:
            given = tr("A vector for each token")
        elif self.info.labels:
            given = tr("Label: one of {count:,}", count=classes)
        elif self.stack == "encoder":
            given = tr("Masked token: one of {count:,}", count=classes)
        else:
            given = tr("Next token: one of {count:,}", count=classes)
        self.sketch.text((self.x, self.y + 12), given)

    def _positions(self) -> None:
        middle = self.y + 24

        def beside(side: int, part: str, label: str) -> None:
            self._draw(self.blocks[part], (self.x + side * 102, middle), (120, 26), label)

        beside(self.outwards, "positions", tr(_POSITIONS[self.info.positions]))
        if self.info.positions in ("relative", "rotary"):  # they act inside attention, not on the embeddings
            self._wire(32)
            outside, attention = self.x + self.outwards * (_BOX / 2 + 22), self.y + 100
            edge = self.x + self.outwards * _BOX / 2
            self.sketch.arrow((outside, middle + 13), (outside, attention), (edge, attention), dashed=True)
            return
        sides = [self.outwards]
        if self.info.segments:
            sides.append(-self.outwards)
            beside(-self.outwards, "embedding", tr("Segment table"))
        for side in sides:
            self.sketch.arrow((self.x + side * 42, middle), (self.x + side * 9, middle))
        self._sum(gap=15)

    def _sublayer(self, part: str, layer_fork: float) -> None:
        fork, post_norm = self.y + 9, self.info.norm == "post"
        if post_norm:
            self._wire(9)
        elif self.info.parallel and part == "feed_forward":  # it reads what attention read
            self._wire(9)
            middle, inside = self.y + 24, self.x - self.outwards * (_BOX / 2 + 15)
            edge = self.x - self.outwards * _BOX / 2
            self.sketch.arrow((self.x, layer_fork), (inside, layer_fork), (inside, middle), (edge, middle))
            self._draw(self.blocks["feed_forward_norm"], (self.x, middle), (_BOX, 22))
            self.y = middle + 11
        else:
            self._box(f"{part}_norm", gap=22, height=22)
        if part != "feed_forward":
            self._attention(part)
        elif self.info.gated:
            self._fan(part, {-30: tr("gate"), 30: ""}, gap=26)
        else:
            self._box(part, gap=16, height=32)
        if self.info.output_norm:
            self._arrow(10)
            self._draw(self.blocks[part], (self.x, self.y + 10), (_BOX, 20), self.info.normaliser)
            self.y += 20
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
        info = self.info
        keys, queries = (f"×{info.key_heads}", f"×{info.heads}") if info.key_heads < info.heads else ("", "")
        self._fan(
            part, {-44: f"V{keys}", 0: f"K{keys}", 44: f"Q{queries}"}, gap=38 if part == "cross" else 28
        )
        self.cross_y = self.y - 32

    def _fan(self, part: str, entries: dict[int, str], gap: float) -> None:
        """A box with several named ways in. Cross-attention's keys and values come from elsewhere."""
        split, top = self.y + 10, self.y + gap
        for offset, name in entries.items():
            x = self.x + offset
            if part != "cross" or offset > 0:
                self.sketch.arrow((self.x, self.y), (self.x, split), (x, split), (x, top))
            self.sketch.text((x + 9 + 2.5 * len(name), top - 8), name, size=10)
        self._draw(self.blocks[part], (self.x, top + 16), (_BOX, 32))
        self.y = top + 32

    def _layer_buttons(self, bottom: float) -> None:
        layers, left = self.info.layers(self.stack), self.x + self.outwards * (_FRAME / 2 + 24)
        columns = min(math.ceil(layers / 12), 4 if self.alone else 1)
        rows = math.ceil(layers / columns)
        pitch = min(28, (self.y - bottom - 20) / rows)
        in_a_layer = self.chosen.layer is not None and self.chosen.part in self.blocks
        for layer in range(layers):
            block = replace(self.blocks[self.chosen.part if in_a_layer else "self"], layer=layer)
            middle = left + 32 * (layer // rows), bottom + (layer % rows + 0.43) * pitch
            label = str(layer) if pitch > 14 else ""
            box = Box(middle, (28, pitch * 0.86), GREY, 0.2, label, 1, block.name, block.place)
            self.sketch.box(_marked(replace(box, colour=BLUE)) if layer == self.layer else box)
        self.sketch.text((left + 16 * (columns - 1), bottom + rows * pitch + 8), tr("layer"), size=12)

    def _box(self, part: str, gap: float, height: float = 28) -> None:
        self._arrow(gap)
        self._draw(self.blocks[part], (self.x, self.y + height / 2), (_BOX, height))
        self.y += height

    def _draw(self, block: Block, middle: Point, size: Point, label: str = "") -> None:
        title, colour = escape(title_in(block, self.info)), _COLOURS.get(block.role, GOLD)
        box = Box(middle, size, colour, 0.2, label or title, 1, block.name, f"{block.place}: {title}")
        self.sketch.box(_marked(box) if block == self.chosen else box)

    def _sum(self, gap: float) -> None:
        self._arrow(gap)
        self.sketch.plus((self.x, self.y + 9))
        self.y += 18

    def _arrow(self, length: float) -> None:
        self.sketch.arrow((self.x, self.y), (self.x, self.y + length))
        self.y += length

    def _wire(self, length: float) -> None:
        self.sketch.line((self.x, self.y), (self.x, self.y + length))
        self.y += length
