"""RNNs against the Transformer, by the length of the source."""

from pathlib import Path

from transformer_viz.core.language import tr
from transformer_viz.views.questions.findings.parts import Chart, Finding, Results, seed_lines, seeds
from transformer_viz.views.shared.theme import BLUE, GREY, ORANGE
from transformer_viz.views.shared.twin_comparison import judge


def finding(folder: Path) -> Finding:
    results = Results.of("rnn", folder)
    runs = results.runs[results.runs["pairs"] == results.trials["pairs"].max()]
    table = runs[["model", "seed", "rate", "words", "bleu"]].explode(["words", "bleu"]).infer_objects()
    bleu = table.pivot_table("bleu", "words", "model")
    short, long = bleu.iloc[0], bleu.iloc[-1]
    overall = table.groupby(["model", "seed"])["bleu"].mean().reset_index()
    ours, theirs = (seeds(overall, "bleu", model=model) for model in ("transformer", "rnn-attention"))
    scores = {"transformer": bleu["transformer"].mean(), "rnn": bleu["rnn-attention"].mean()}

    said = tr(
        "From the shortest input to the longest, BLEU goes from {plain_short:.1f} to **{plain_long:.1f}** "
        "for the RNN without attention, from {rnn_short:.1f} to **{rnn_long:.1f}** for the RNN with it, and "
        "from {short:.1f} to **{long:.1f}** for the Transformer.",
        plain_short=short["rnn"],
        plain_long=long["rnn"],
        rnn_short=short["rnn-attention"],
        rnn_long=long["rnn-attention"],
        short=short["transformer"],
        long=long["transformer"],
    )
    if (
        judge(seeds(overall, "bleu", model="rnn"), theirs)
        == judge(seeds(overall, "bleu", model="rnn"), ours)
        == "lower"
    ):
        said = tr("**Both models with attention beat the one without.**") + " " + said
    disagreement = None
    if judge(ours, theirs) != "higher":
        disagreement = tr(
            "In the paper the Transformer beats RNNs with attention. In our small test it does not: "
            "{transformer:.1f} BLEU against {rnn:.1f}. The likely reason is scale: an RNN has word order "
            "built in, while the Transformer must learn it, here in minutes from {pairs:,} pairs, there in "
            "hours from 4.5 million.",
            pairs=int(runs["pairs"].max()),
            **scores,
        )
    figure = seed_lines(
        table,
        "model",
        "words",
        "bleu",
        looks(),
        xaxis={"title": tr("Words in the source, on average"), "tickvals": list(bleu.index)},
        yaxis={"title": "BLEU", "rangemode": "tozero"},
    )
    caption = tr(
        "The same test captions, given singly or several in a row, so that only the length changes. Without "
        "attention, the whole source must pass through one vector."
    )
    return Finding(
        said,
        [Chart("rnn", tr("BLEU by length"), figure, table, caption)],
        method(results),
        ("rnn",),
        disagreement,
    )


def looks() -> dict[str, tuple[str, ...]]:
    return {
        "transformer": ("Transformer", BLUE),
        "rnn-attention": (tr("RNN with attention"), ORANGE),
        "rnn": (tr("RNN without attention"), GREY),
    }


def method(results: Results) -> str:
    said = tr(
        "English → French on Multi30k's photo captions: singly at first, then up to {most_joined} in a row. "
        "Each model has about "
        "{parameters:,} parameters, and trains for {steps:,} steps of {batch_tokens:,} tokens. The RNNs are "
        "LSTM encoder-decoders. BLEU is lower-cased, of greedy translations of the test set.",
        parameters=int(round(results.runs["parameters"].mean(), -4)),
        **results.setup,
    )
    trials = tr(
        "The rates were tried for {trial_steps} steps, and all were lowered alike for the longer runs. Runs "
        "this short cannot tell slower learning from a lower ceiling.",
        **results.setup,
    )
    return f"{said}\n\n{results.fairness} {trials}"
