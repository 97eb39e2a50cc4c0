"""What `translate` and `evaluate` share: their options, and translating numbered sentences."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence

from transformer_viz.backends import DEFAULT_MODEL, load
from transformer_viz.decoding import BEAM, LENGTH_PENALTY
from transformer_viz.errors import InputError

_WARNINGS_OF_A_KIND = 5


def add_model_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default=DEFAULT_MODEL,
        metavar="M",
        help="a shipped name, a checkpoint folder or hf:ID_OR_FOLDER (default: %(default)s)",
    )
    parser.add_argument(
        "--beam", type=int, default=BEAM, metavar="N", help="1 is greedy (default: %(default)s)"
    )
    parser.add_argument(
        "--length-penalty",
        type=float,
        default=LENGTH_PENALTY,
        metavar="ALPHA",
        help="higher favours longer translations (default: %(default)s)",
    )
    parser.add_argument("--target-language", metavar="CODE", help="such as fr, for a model that has several")
    parser.add_argument("--device", default="cpu", metavar="D", help="cpu, cuda, mps or auto (default: cpu)")


class NumberedTranslator:
    """Translates one input's sentences in order, naming each one's place in errors and warnings."""

    def __init__(self, arguments: Namespace, place: str) -> None:
        """`place` is what a number follows, as in "notes.txt, line"."""
        self.model = load(arguments.model, target_language=arguments.target_language, device=arguments.device)
        self._beam, self._length_penalty, self._place = arguments.beam, arguments.length_penalty, place
        self._done = 0
        self._warnings: Counter[str] = Counter()
        self.translate([])  # refuses a bad beam before any input is waited for

    def check(self, sentence: str, number: int) -> None:
        try:
            self.model.source_ids(sentence)
        except InputError as error:
            raise InputError(f"{self._place} {number}: {error}") from error

    def translate(self, sentences: Sequence[str]) -> list[str]:
        translations = self.model.translate_many(sentences, self._beam, length_penalty=self._length_penalty)
        for sentence, translation in zip(sentences, translations, strict=True):
            self._done += 1
            if unseen := self.model.backend.unseen_characters(sentence):
                self._warn(
                    "unseen", f"the model never saw {unseen[:20]!r}, so the translation is unreliable."
                )
            if not translation.complete:
                self._warn("cut", "the translation was cut at the length limit.")
        return [translation.text for translation in translations]

    def _warn(self, kind: str, message: str) -> None:
        self._warnings[kind] += 1
        if self._warnings[kind] <= _WARNINGS_OF_A_KIND:
            last = " No more of these are shown." if self._warnings[kind] == _WARNINGS_OF_A_KIND else ""
            print(f"warning: {self._place} {self._done}: {message}{last}", file=sys.stderr)
