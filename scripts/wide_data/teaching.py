"""German and French for English that has none, model-written by T5: greedy, in int8."""

from collections.abc import Sequence
from tempfile import TemporaryDirectory

import ctranslate2
from transformers import AutoTokenizer

QUICK_TEACHER, CAREFUL_TEACHER = "google-t5/t5-small", "google-t5/t5-base"
_LANGUAGES = {"de": "German", "fr": "French"}


def taught(sentences: Sequence[str], language: str, name: str) -> list[tuple[str, str]]:
    tokenizer = AutoTokenizer.from_pretrained(name)
    with TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(name).convert(folder, quantization="int8", force=True)
        teacher = ctranslate2.Translator(folder)
    asked = tokenizer([f"translate English to {_LANGUAGES[language]}: {each}" for each in sentences])
    pieces = [tokenizer.convert_ids_to_tokens(ids) for ids in asked.input_ids]
    results = teacher.translate_batch(pieces, beam_size=1, max_batch_size=128, max_decoding_length=70)
    written = [tokenizer.convert_tokens_to_string(result.hypotheses[0]) for result in results]
    return [
        (english, other)
        for english, other in zip(sentences, written, strict=True)
        if "<unk>" not in other and english != other and 0.7 < (len(other) + 10) / (len(english) + 10) < 1.7
    ]
