"""What `translate` and `evaluate` share: their options, and translating numbered sentences."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence

from transformer_viz.app.warnings import describe_warning
from transformer_viz.core.errors import InputError
from transformer_viz.data.reading import Sentence, pass_translated
from transformer_viz.generate.beam_search import BEAM, LENGTH_PENALTY
from transformer_viz.generate.engine import EngineTranslator
from transformer_viz.generate.loading import DEFAULT_MODEL, load_translator
from transformer_viz.generate.text_translation import read_text, translate_readings
from transformer_viz.generate.translator import Translator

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
    parser.add_argument(
        "--engine",
        choices=["torch", "ctranslate2"],
        default="torch",
        help="ctranslate2, an optional extra, is faster on a CPU and runs in int8 (default: %(default)s)",
    )


class NumberedTranslator:
    """Translates one input's sentences in order, naming each one's place in errors and warnings."""

    def __init__(self, arguments: Namespace, place: str) -> None:
        """`place` is what a number follows, as in "notes.txt, line"."""
        self.model = _open(arguments)
        self._beam, self._length_penalty, self._place = arguments.beam, arguments.length_penalty, place
        self._done = 0
        self._warnings: Counter[str] = Counter()
        self.translate([])  # refuses a bad beam before any input is waited for

    def read(self, line: str, number: int) -> list[Sentence]:
        """Raises for a line that `translate` would refuse."""
        try:
            for part in (reading := read_text(self.model, line)):
                self.model.source_ids(part.read)
        except InputError as error:
            raise InputError(f"{self._place} {number}: {error}") from error
        return pass_translated(reading, self.model.info.source_language, self.model.info.target_language)

    def translate(self, readings: Sequence[list[Sentence]]) -> list[str]:
        """One line for each, however many sentences it holds."""
        translations = translate_readings(self.model, readings, self._beam, (), self._length_penalty)
        for translation in translations:
            self._done += 1
            for message, kind in {describe_warning(one): one.kind for one in translation.warnings}.items():
                if message:
                    self._warn(kind, message)
        return [translation.text.replace("\n", " ") for translation in translations]

    def _warn(self, kind: str, message: str) -> None:
        self._warnings[kind] += 1
        if self._warnings[kind] <= _WARNINGS_OF_A_KIND:
            last = " No more of these are shown." if self._warnings[kind] == _WARNINGS_OF_A_KIND else ""
            print(f"warning: {self._place} {self._done}: {message}{last}", file=sys.stderr)


def _open(arguments: Namespace) -> Translator:
    name, language = arguments.model, arguments.target_language
    if arguments.engine == "torch":
        return load_translator(name, target_language=language, device=arguments.device)
    if arguments.device not in ("cpu", "auto"):
        raise InputError(f"--engine ctranslate2 runs on the CPU. For {arguments.device}, use --engine torch.")
    return EngineTranslator(load_translator(name, target_language=language))
