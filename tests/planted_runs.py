"""Run folders and twins whose logs hold whatever a test plants in them."""

import json

SETTINGS = {
    "encoder_layers": 2,
    "decoder_layers": 2,
    "d_model": 16,
    "batch_tokens": 2048,
    "steps": 100,
    "warmup": 10,
}
HEALTHY = {"entropy": 0.6, "top_weight": 0.5, "saturated": 0.05, "score_spread": 2.0, "jacobian_norm": 0.3}


def blocks(**cross_layer_1):
    """Healthy saturation figures for 2+2 layers, but for any given for cross attention's layer 1."""
    figures = {kind: {m: [v, v] for m, v in HEALTHY.items()} for kind in ("encoder", "decoder", "cross")}
    for measure, value in cross_layer_1.items():
        figures["cross"][measure][1] = value
    return figures


def plant_run(folder, rows=({"step": 100, "loss": 2.0},), status="finished", **settings):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "run.json").write_text(json.dumps({"settings": SETTINGS | settings, "status": status}))
    (folder / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def plant_twins(folder, bleu_by_variant, references=None, titles=None):
    """A run for each score; one of None diverged. Its log ends on a loss of a tenth of its score."""
    runs = []
    for variant, scores in bleu_by_variant.items():
        for seed, bleu in enumerate(scores, start=1):
            name, status = f"{variant}-seed{seed}", "diverged" if bleu is None else "finished"
            rows = [{"step": 50, "loss": 9.0}, *([{"step": 100, "loss": bleu / 10}] if bleu else [])]
            plant_run(folder / name, rows, status)
            runs.append(
                {
                    "variant": variant,
                    "title": (titles or {}).get(variant, variant.capitalize()),
                    "seed": seed,
                    "folder": name,
                    "changes": {},
                    "reference": (references or {}).get(variant, "baseline"),
                    "status": status,
                    **({"valid_bleu": bleu, "valid_nll": 1.0} if bleu else {}),
                }
            )
    (folder / "twins.json").write_text(json.dumps({"settings": SETTINGS, "runs": runs}))
    return folder
