"""Model-written checks of the basics, by kind. Each is a text and a pattern that its translation must hold.

`python -m tests.basics.checks en-de runs/new` sets new weights against the shipped ones, and fails if
they lose a kind. With `--record` it then notes which checks they fail.
"""

import csv
import json
import re
import sys
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import transformer_viz as tv
from transformer_viz.generate.beam_search import BEAM, LENGTH_PENALTY
from transformer_viz.generate.text_translation import translate_texts

FOLDER = Path(__file__).parent
RECORD = FOLDER / "failing.json"
FAILING = json.loads(RECORD.read_text("utf-8"))  # by model, the texts that its shipped weights get wrong


class Check(NamedTuple):
    kind: str
    text: str
    pattern: str

    def holds(self, translation):
        return bool(re.search(self.pattern, translation, re.IGNORECASE))


def checks_of(name):
    source, target = name.split("-")
    with (FOLDER / {"en": "english.tsv", "zh": "chinese.tsv"}[source]).open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [Check(row["kind"], row["text"], row[target]) for row in rows]


def translations(name, weights):
    checks = checks_of(name)
    found = translate_texts(tv.load(weights), [check.text for check in checks], BEAM, (), LENGTH_PENALTY)
    return {check: each.text for check, each in zip(checks, found, strict=True)}


def lost_kinds(name, failing):
    """The kinds in which the texts `failing` outnumber those that the shipped weights fail."""
    new, old = (
        Counter(check.kind for check in checks_of(name) if check.text in texts)
        for texts in (failing, FAILING.get(name, failing))
    )
    return sorted(new - old)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("weights")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    found = translations(options.name, options.weights)
    failing = [check for check, translation in found.items() if not check.holds(translation)]
    for check in failing:
        print(f"{check.kind}: {check.text} → {found[check]}")
    wrong = Counter(check.kind for check in failing)
    print(", ".join(f"{kind} {n - wrong[kind]}/{n}" for kind, n in Counter(c.kind for c in found).items()))
    if lost := lost_kinds(options.name, texts := [check.text for check in failing]):
        sys.exit(f"These weights are worse than the shipped ones at: {', '.join(lost)}.")
    if options.record:
        record = json.dumps(FAILING | {options.name: texts}, ensure_ascii=False, indent=1, sort_keys=True)
        RECORD.write_text(record + "\n", "utf-8")
