"""The command line of a run that takes a moment, and still logs, validates, saves and averages."""

QUICK = (
    "encoder_layers=1 decoder_layers=1 batch_tokens=128 warmup=10 log_every=4 valid_every=20 valid_pairs=4"
)
SAVING = "save_every=3 average_last=3 average_every=5"


def arguments(out, *more, settings=""):
    assignments = [part for each in f"{QUICK} {SAVING} {settings}".split() for part in ("--set", each)]
    return ["train", "--out", str(out), "--device", "cpu", "--steps", "40", *assignments, *more]
