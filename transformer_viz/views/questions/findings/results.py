"""The paper's Table 2, BLEU against training cost, with the shipped translators beside it."""

import json
import re
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go

from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.core.language import marked, tr
from transformer_viz.core.settings import ModelConfig
from transformer_viz.training.flops import TRAINING_PASSES, forward_flops
from transformer_viz.views.questions.findings.parts import Chart, Finding
from transformer_viz.views.shared.theme import BLUE, GREEN, ORANGE, PINK, styled

TABLE_2 = pd.DataFrame(  # without ByteNet, for which it gives no cost
    [
        ("en-de", "GNMT + RL", "recurrent", False, 24.6, 2.3e19),
        ("en-de", "ConvS2S", "convolutional", False, 25.16, 9.6e18),
        ("en-de", "MoE", "recurrent", False, 26.03, 2.0e19),
        ("en-de", "GNMT + RL", "recurrent", True, 26.30, 1.8e20),
        ("en-de", "ConvS2S", "convolutional", True, 26.36, 7.7e19),
        ("en-de", "base", "transformer", False, 27.3, 3.3e18),
        ("en-de", "big", "transformer", False, 28.4, 2.3e19),
        ("en-fr", "Deep-Att + PosUnk", "recurrent", False, 39.2, 1.0e20),
        ("en-fr", "GNMT + RL", "recurrent", False, 39.92, 1.4e20),
        ("en-fr", "ConvS2S", "convolutional", False, 40.46, 1.5e20),
        ("en-fr", "MoE", "recurrent", False, 40.56, 1.2e20),
        ("en-fr", "Deep-Att + PosUnk", "recurrent", True, 40.4, 8.0e20),
        ("en-fr", "GNMT + RL", "recurrent", True, 41.16, 1.1e21),
        ("en-fr", "ConvS2S", "convolutional", True, 41.29, 1.2e21),
        ("en-fr", "base", "transformer", False, 38.1, 3.3e18),
        ("en-fr", "big", "transformer", False, 41.8, 2.3e19),
    ],
    columns=["pair", "model", "kind", "ensemble", "bleu", "flops"],
)
_KINDS = {
    "transformer": ("Transformer", BLUE),
    "recurrent": (marked("Recurrent"), ORANGE),
    "convolutional": (marked("Convolutional"), GREEN),
    "ours": (marked("Ours, by another measure"), PINK),
}
_PAIRS = {"en-de": marked("English → German"), "en-fr": marked("English → French")}
_SENTENCE = 20  # tokens a side. The cost of a token hardly depends on it


def finding(folder: Path) -> Finding:
    table = pd.concat([TABLE_2, pd.DataFrame(map(shipped_row, _PAIRS))], ignore_index=True)
    said = tr(
        "Higher and further left is better. Ours are the same design, smaller and trained on less. They are "
        "placed by **their own measure**, so the gap is only rough: their sacreBLEU reads lower than the "
        "paper's BLEU, and their cost is counted where the paper's is estimated."
    )
    method = tr(
        "All scores are on newstest2014. The paper's are tokenised BLEU, and its costs are the training time "
        "times an estimate of what its GPUs sustain. Ours are cased sacreBLEU, from each model's card, and "
        "the arithmetic of its matrix products over all the tokens that it trained on. That leaves out the "
        "larger models that wrote part of our data. ByteNet is not drawn, since Table 2 gives no cost for it."
    )
    return Finding(said, [_chart(table[table["pair"] == pair], pair) for pair in _PAIRS], method, commands=())


def shipped_row(name: str) -> dict[str, object]:
    """From the model's card, since its logs hold neither its test score nor every stage of its training."""
    card = (SHIPPED_CHECKPOINTS / name / "README.md").read_text("utf-8")
    bleu = re.findall(r"\| newstest2014 \| [\d,]+ \| ([\d.]+)", card)[0]
    millions = re.findall(r"([\d.]+)M target tokens in all", card)[0]
    config = ModelConfig(**json.loads((SHIPPED_CHECKPOINTS / name / "config.json").read_bytes())["model"])
    a_token = TRAINING_PASSES * sum(forward_flops(config, _SENTENCE, _SENTENCE).values()) / _SENTENCE
    flops = a_token * float(millions) * 1e6
    return {
        "pair": name,
        "model": name,
        "kind": "ours",
        "ensemble": False,
        "bleu": float(bleu),
        "flops": flops,
    }


def _chart(table: pd.DataFrame, pair: str) -> Chart:
    traces = []
    for kind, (name, colour) in _KINDS.items():
        own = table[table["kind"] == kind]
        points = go.Scatter(
            x=own["flops"],
            y=own["bleu"],
            text=own["model"],
            name=tr(name),
            mode="markers+text" if kind in ("transformer", "ours") else "markers",
            textposition="top center",
            marker={
                "color": colour,
                "size": 10,
                "symbol": ["diamond" if many else "circle" for many in own["ensemble"]],
            },
            hovertemplate="%{text}: <b>%{y}</b> BLEU, %{x:.1e} FLOPs<extra></extra>",
        )
        traces.append(points)
    figure = styled(
        go.Figure(traces),
        height=380,
        dragmode=False,
        xaxis={"title": tr("Training cost (FLOPs)"), "type": "log", "dtick": 1, "exponentformat": "power"},
        yaxis={"title": "BLEU", "range": [table["bleu"].min() - 1.5, table["bleu"].max() + 2.5]},
    )
    ours, base = (table[table["model"] == model].iloc[0] for model in (pair, "base"))
    caption = tr(
        "Our {model} scores {ours:.1f} against base's {base:.1f}, for about 1/{share:,.0f} of its cost. "
        "Diamonds are ensembles: several models together.",
        model=pair,
        ours=ours["bleu"],
        base=base["bleu"],
        share=round(base["flops"] / ours["flops"], -1),
    )
    return Chart(f"table-2-{pair}", tr(_PAIRS[pair]), figure, table, caption)
