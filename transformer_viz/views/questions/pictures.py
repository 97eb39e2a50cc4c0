"""One picture for each idea. The example words are model-written, and parted by spaces in every language."""

import math
from itertools import pairwise, product

import plotly.graph_objects as go

from transformer_viz.core.language import marked, tr, trn
from transformer_viz.core.settings import BASE
from transformer_viz.model.embeddings import sinusoids
from transformer_viz.training.settings import TrainSettings
from transformer_viz.views.experiments.smoothing import best_confidence
from transformer_viz.views.shared.sketch import FAINT, Box, Sketch
from transformer_viz.views.shared.theme import BLUE, GREEN, GREY, ORANGE, PINK, escape, translucent

_PRONOUN = marked("The dog barked all night because it")  # the last word refers to the second


def norm_axes() -> go.Figure:
    """The numbers that each norm pools, in a batch of three sentences."""
    sentences = [tr("A dog runs").split(), [*tr("Cats sleep").split(), ""], tr("We like tea").split()]
    sketch, features = Sketch(), 7
    panels = {
        4.0: ("LayerNorm", tr("one token, all features"), BLUE),
        13.5: ("BatchNorm", tr("one feature, all tokens"), ORANGE),
    }
    for left, (norm, pooled, colour) in panels.items():
        sketch.text((left + 3, 0.9), f"<b>{norm}</b><br>{pooled}")
        sketch.text((left + 3, 12.9), tr("features →"), size=13)
        for sentence, words in enumerate(sentences):
            for position, word in enumerate(words):
                y = 2.7 + 3.6 * sentence + position
                sketch.text((left - 0.7, y), word or tr("<i>padding</i>"), "right", size=13)
                for feature in range(features):
                    inside = (sentence, position) == (0, 1) if norm == "LayerNorm" else feature == 2
                    opacity = (0.9 if inside else 0.22) * (1 if word else 0.35)
                    sketch.box(Box((left + feature, y), (0.88, 0.84), colour if inside else GREY, opacity))
    return sketch.figure(21, 13.4)


def chain_or_pairs() -> go.Figure:
    """A state passed along, against all pairs at once."""
    words = tr(_PRONOUN).split()
    sketch, last = Sketch(), len(words) - 1
    sketch.text((0.05, 0.4), tr("<b>RNN</b>: a state is passed along, one word a step"), "left")
    sketch.text((0.05, 4.9), tr("<b>Self-attention</b>: every pair at once, in one step"), "left")
    for at, word in enumerate(words):
        x, linked = at + 0.5, at in (1, last)
        sketch.box(Box((x, 1.7), (0.4, 0.9), ORANGE if at else GREY, 0.3, str(at + 1)))
        sketch.arrow((x, 3.0), (x, 2.2), colour=ORANGE if at == 1 else FAINT)
        if at < last:
            sketch.arrow((x + 0.22, 1.7), (x + 0.78, 1.7), colour=ORANGE if at else FAINT, width=2)
        sketch.box(Box((x, 6.2), (0.4, 0.9), BLUE if at == last else GREY, 0.3, "1"))
        for y in (3.5, 9.4):
            sketch.text((x, y), f"<b>{word}</b>" if linked else word)
    places = [at + 0.5 for at in range(len(words))]
    for query, key in product(places, places):
        sketch.line((query, 6.7), (key, 8.9), colour=FAINT, width=1)
    sketch.line((places[-1], 6.7), (places[1], 8.9), colour=BLUE, width=3.5)
    return sketch.figure(len(words), 10)


def word_and_position() -> go.Figure:
    """Two words added to one position, with the lengths that the paper's base model starts from."""
    position = sinusoids(1, BASE.d_model).norm().item()
    words = dict(zip(tr("cat dog").split(), (1, -1), strict=True))
    sketch, middle, slant = Sketch(), 31, math.radians(48)
    panels = {
        6: (1.0, tr("<b>As stored</b><br>the words coincide")),
        52: (BASE.embedding_scale, tr("<b>Times √d_model</b><br>the words stay apart")),
    }
    for left, (length, title) in panels.items():
        tip = left + position
        sketch.text((left + 15, 4.5), title)
        sketch.arrow((left, middle), (tip, middle), colour=ORANGE, width=2)
        sketch.text((left + 5, middle + 4), tr("position: {length:.0f}", length=position), color=ORANGE)
        for word, side in words.items():
            end = (tip + length * math.cos(slant), middle - side * length * math.sin(slant))
            sketch.line((tip, middle), end, colour=BLUE, width=3)
            label = tr("{word}: {length:.3g}", word=word, length=length)
            if length > 1:
                sketch.text((end[0] - 2, end[1] - 2.5 * side), label, color=BLUE)
            else:
                sketch.text((end[0] + 2, end[1] - 2 * side), label, "left", color=BLUE)
    return sketch.figure(94, 53, to_scale=True)


def several_heads() -> go.Figure:
    """One word that needs three things from three others."""
    words = tr(_PRONOUN).split()
    needs = {
        1: (tr("who?"), BLUE),
        2: (tr("did what?"), GREEN),
        len(words) - 2: (tr("just before?"), PINK),
    }
    sketch, x = Sketch(), len(words) - 1.9
    sketch.text((0.05, 0.4), tr("<b>One head</b>: one set of weights, so one blend"), "left")
    sketch.text((0.05, 5.4), tr("<b>Several heads</b>: each fetches its own"), "left")
    sketch.box(Box((x - 1.5, 1.7), (4.6, 0.9), GREY, 0.25, tr("a little of each")))
    for number, (at, (need, colour)) in enumerate(needs.items()):
        sketch.line((at + 0.5, 3.5), (x - 1.5, 2.15), colour=translucent(GREY, 0.6), width=2)
        slot = x - 3.05 + 1.55 * number
        sketch.box(Box((slot, 6.7), (1.5, 0.9), colour, 0.3, need))
        sketch.line((at + 0.5, 8.5), (slot, 7.15), colour=colour, width=4)
    for top in (0, 5):
        sketch.arrow((x + 0.8, top + 1.7), (len(words) - 0.5, top + 1.7), (len(words) - 0.5, top + 3.5))
        for at, word in enumerate(words):
            sketch.text((at + 0.5, top + 4), f"<b>{word}</b>" if at == len(words) - 1 else word)
    return sketch.figure(len(words), 10)


def masked_triangle() -> go.Figure:
    """What each row of the decoder may read, and the answer that it must not."""
    words = tr("We like green tea .").split()
    read = [escape("<start>"), *words[:-1]]
    sketch = Sketch()
    sketch.text((0.75, 1.3), tr("<b>To predict</b>"))
    sketch.text((1.5 + len(words) / 2, 0.4), tr("<b>it may read</b>"))
    for row, word in enumerate(words):
        sketch.text((0.75, row + 2.2), word)
        sketch.text((row + 2, 1.3), read[row])
        for column in range(len(words)):
            middle, size = (column + 2, row + 2.2), (0.95, 0.9)
            if column <= row:
                sketch.box(Box(middle, size, BLUE, 0.45, "✓"))
            elif column == row + 1:
                sketch.box(Box(middle, size, ORANGE, 0.3, tr("answer")))
            else:
                sketch.box(Box(middle, size, GREY, 0.12))
    return sketch.figure(len(words) + 1.6, len(words) + 1.7)


def bag_of_words() -> go.Figure:
    """Two sentences of the same words, without positions and with them."""
    words = tr("dog bites man").split()
    colours = dict(zip(words, (BLUE, GREY, GREEN), strict=True))
    sketch = Sketch()
    sketch.text((0.05, 0.5), tr("<b>Words alone</b>: the same three vectors"), "left")
    sketch.text((0.05, 4.9), tr("<b>Words plus positions</b>: different vectors"), "left")
    sketch.text((4, 2.3), "=", size=30)
    sketch.text((4, 7.6), "≠", size=30)
    for left, sentence in ((0.65, words), (5.05, words[::-1])):
        for position, word in enumerate(sentence):
            x = left + 1.15 * position
            for y in (2.3, 6.6):
                sketch.box(Box((x, y), (1.08, 1.3), colours[word], 0.3, word))
            sketch.text((x, 7.65), "+")
            sketch.box(Box((x, 8.7), (1.08, 1.3), ORANGE, 0.15 + 0.2 * position, f"PE({position})"))
    return sketch.figure(8, 10)


def smoothed_target() -> go.Figure:
    """What the model is told to predict, without smoothing and with the paper's."""
    right = best_confidence(TrainSettings().label_smoothing, BASE.vocab_size)
    names = (tr("right token"), tr("all others"))
    sketch = Sketch()
    panels = {1.3: (tr("No smoothing"), 1.0, ORANGE), 6.5: (tr("Label smoothing"), right, BLUE)}
    for left, (title, share, colour) in panels.items():
        sketch.text((left + 1.1, 0.4), f"<b>{title}</b>")
        sketch.line((left - 1, 8.8), (left + 3.2, 8.8), colour=FAINT, width=1)
        for x, name, height in zip((left, left + 2.2), names, (share, 1 - share), strict=True):
            sketch.box(Box((x, 8.8 - 3.4 * height), (1.2, 6.8 * height), colour, 0.85))
            sketch.text((x, 8.3 - 6.8 * height), f"{height:.0%}")
            sketch.text((x, 9.4), name, size=13)
    return sketch.figure(10, 10)


def path_lengths() -> go.Figure:
    """The steps from a sentence's first word to its last, in each kind of layer."""
    sketch, words = Sketch(), 9
    kinds = (("RNN", 1, ORANGE), (tr("Convolution"), 2, GREEN), (tr("Self-attention"), words - 1, BLUE))
    for row, (kind, reach, colour) in enumerate(kinds):
        top, visited = 3.4 * row, range(0, words, reach)
        steps = trn("{count} step", "{count} steps", len(visited) - 1)
        sketch.text((0.05, top + 0.4), tr("<b>{kind}</b>: {steps}", kind=kind, steps=steps), "left")
        for at in range(words):
            on_path, opacity = at in visited, 0.85 if at in (0, words - 1) else 0.3
            sketch.box(Box((at + 0.5, top + 2.4), (0.7, 0.8), colour if on_path else GREY, opacity))
        for start, end in pairwise(visited):
            left, right, low, high = start + 0.62, end + 0.38, top + 2, top + 1.1
            sketch.arrow((left, low), (left, high), (right, high), (right, low), colour=colour, width=2)
    return sketch.figure(words, 10)


def assumptions() -> go.Figure:
    """An RNN's fading memory, against untrained attention's even weights."""
    sketch, words = Sketch(), 8
    titles = (tr("<b>RNN</b><br>near words count more"), tr("<b>Self-attention</b><br>all words count alike"))
    for left, title in zip((1.5, 11.5), titles, strict=True):
        sketch.text((left + 3.5, 1), title)
    for row, column in product(range(words), repeat=2):
        y, size = row + 2.8, (0.9, 0.9)
        if column <= row:
            sketch.box(Box((1.5 + column, y), size, ORANGE, 0.06 + 0.85 * 0.55 ** (row - column)))
        sketch.box(Box((11.5 + column, y), size, BLUE, 0.3))
    return sketch.figure(20, 10.5)


def growing_cache() -> go.Figure:
    """What each pass of the decoder computes, without a cache and with one."""
    sketch, passes = Sketch(), 6
    for left, title, keeps in ((2.5, tr("No cache"), False), (9.5, tr("With a cache"), True)):
        computed = 0
        for row in range(passes):
            for column in range(row + 1):
                kept = keeps and column < row
                computed += not kept
                look = (BLUE, 0.3) if kept else (ORANGE, 0.8)
                sketch.box(Box((left + column, row + 2.4), (0.88, 0.86), *look))
        sketch.text((left + 2.5, 0.8), f"<b>{title}</b><br>" + tr("{count} computed", count=computed))
    for row in range(passes):
        sketch.text((1.9, row + 2.4), tr("pass {number}", number=row + 1), "right", size=13)
    for left, colour, opacity, meaning in ((5, ORANGE, 0.8, tr("computed now")), (11, BLUE, 0.3, tr("kept"))):
        sketch.box(Box((left, 8.7), (0.4, 0.4), colour, opacity))
        sketch.text((left + 0.3, 8.7), meaning, "left", size=13)
    return sketch.figure(15.2, 9.2)


def shared_runs() -> go.Figure:
    """The runs of one to four words in a translation, and which of them a reference has too."""
    reference, words = tr("the cat sat on the mat").split(), tr("the cat sat on a mat").split()
    sketch, left = Sketch(), 2.6
    for y, whose, sentence in ((0.6, tr("Person"), reference), (1.9, tr("Model"), words)):
        sketch.text((0.05, y), f"<b>{whose}</b>", "left")
        for at, word in enumerate(sentence):
            sketch.box(Box((left + at, y), (0.94, 1), GREY, 0.18, word))
    y = 3.2
    for length in range(1, 5):
        known = [reference[at : at + length] for at in range(len(reference))]
        found = [words[at : at + length] in known for at in range(len(words) - length + 1)]
        middle = y + 0.4 * (length - 1) / 2
        for at, shared in enumerate(found):
            place = (left + at + (length - 1) / 2, y + 0.4 * (at % length))
            sketch.box(Box(place, (length - 0.1, 0.26), *((BLUE, 0.85) if shared else (GREY, 0.3))))
        sketch.text((0.05, middle), trn("{count} word", "{count} words", length), "left", size=13)
        sketch.text((left + len(words) + 0.2, middle), f"<b>{sum(found)}/{len(found)}</b>", color=BLUE)
        y += 0.4 * length + 0.7
    return sketch.figure(left + len(words) + 1, 9.4)
