"""The Hugging Face models that the app offers by name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Listed:
    label: str
    megabytes: int  # of the download
    source_language: str = ""
    target_languages: tuple[str, ...] = ()


CATALOGUE = {
    "hf:google-t5/t5-small": Listed("t5-small", 242, "en", ("de", "fr", "ro")),
    "hf:Helsinki-NLP/opus-mt-en-de": Listed("OPUS-MT en-de", 298, "en", ("de",)),
    "hf:Helsinki-NLP/opus-mt-en-fr": Listed("OPUS-MT en-fr", 301, "en", ("fr",)),
    "hf:Helsinki-NLP/opus-mt-zh-en": Listed("OPUS-MT zh-en", 312, "zh", ("en",)),
    "hf:Helsinki-NLP/opus-mt-en-zh": Listed("OPUS-MT en-zh", 312, "en", ("zh",)),
}
