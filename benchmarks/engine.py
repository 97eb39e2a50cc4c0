"""`transformer-viz evaluate` on each engine, timed whole as a user waits for it, start-up and all.

The cache starts empty, so CTranslate2's time includes the conversion. Both use every core.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from transformer_viz.core.settings import DataConfig
from transformer_viz.data.corpora import read_pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", help="as --data takes it, such as multi30k:test or A.en,A.de")
    parser.add_argument("--model", default="en-de")
    parser.add_argument("--lines", type=int, default=3000, help="at most")
    options = parser.parse_args()
    corpora = (read_pairs(data, DataConfig(), "test") for data in options.data)
    pairs = list(itertools.islice(itertools.chain(*corpora), options.lines))

    print("| Engine | Lines | Seconds | Times torch's speed | BLEU | chrF |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "transformer_viz", "evaluate", "--json", "--model", options.model]
        for side, lines in zip(("source", "reference"), zip(*pairs, strict=True), strict=True):
            Path(folder, side).write_text("".join(f"{line}\n" for line in lines), "utf-8")
            command += [f"--{side}", str(Path(folder, side))]
        environment, seconds = os.environ | {"TRANSFORMER_VIZ_CACHE": folder}, {}
        for engine in ("torch", "ctranslate2"):
            start = time.perf_counter()
            scores = json.loads(subprocess.check_output([*command, "--engine", engine], env=environment))
            seconds[engine] = time.perf_counter() - start
            speed = f"{seconds[engine]:.1f} | {seconds['torch'] / seconds[engine]:.2f}"
            print(f"| {engine} | {len(pairs):,} | {speed} | {scores['bleu']:.2f} | {scores['chrf']:.2f} |")


if __name__ == "__main__":
    main()
