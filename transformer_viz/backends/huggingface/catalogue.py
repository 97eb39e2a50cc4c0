"""The Hugging Face models that the app offers by name."""

from dataclasses import dataclass
from typing import Literal

from transformer_viz.core.spec import Shape

Group = Shape | Literal["chat", "classifier"]  # of the model list


@dataclass(frozen=True)
class Listed:
    label: str
    megabytes: int  # of the download
    source_language: str = ""
    target_languages: tuple[str, ...] = ()
    group: Group = "encoder-decoder"


CATALOGUE = {
    "hf:google-t5/t5-small": Listed("t5-small", 242, "en", ("de", "fr", "ro")),
    "hf:Helsinki-NLP/opus-mt-en-de": Listed("OPUS-MT en-de", 298, "en", ("de",)),
    "hf:Helsinki-NLP/opus-mt-en-fr": Listed("OPUS-MT en-fr", 301, "en", ("fr",)),
    "hf:Helsinki-NLP/opus-mt-zh-en": Listed("OPUS-MT zh-en", 312, "zh", ("en",)),
    "hf:Helsinki-NLP/opus-mt-en-zh": Listed("OPUS-MT en-zh", 312, "en", ("zh",)),
    "hf:openai-community/gpt2": Listed("GPT-2", 548, group="decoder"),
    "hf:HuggingFaceTB/SmolLM2-135M-Instruct": Listed("SmolLM2 (Llama)", 269, group="chat"),
    "hf:google-bert/bert-base-uncased": Listed("BERT", 440, group="encoder"),
    "hf:google-bert/bert-base-chinese": Listed("bert-base-chinese", 412, "zh", group="encoder"),
    "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english": Listed(
        "DistilBERT, SST-2", 268, group="classifier"
    ),
}
_PICKLED_BY_THEIR_MAKERS = ("facebook/m2m100_418M", "facebook/nllb-200-distilled-600M")


def may_unpickle(model_id: str) -> bool:
    """Several of OPUS-MT's come only as a pickle, which torch's weights-only loader reads."""
    return f"hf:{model_id}" in CATALOGUE or model_id in _PICKLED_BY_THEIR_MAKERS
