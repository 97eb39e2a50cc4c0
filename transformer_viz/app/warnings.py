"""Every warning about a text or its output, as plain text. Pages, lessons and commands all say these."""

from collections.abc import Iterable

from transformer_viz.core.language import tr
from transformer_viz.data.languages import language_name, script_language
from transformer_viz.generate.model import Model
from transformer_viz.generate.text_translation import TextWarning


def describe_warnings(warnings: Iterable[TextWarning]) -> list[str]:
    """Each thing once."""
    return list(dict.fromkeys(filter(None, map(describe_warning, warnings))))


def describe_warning(warning: TextWarning) -> str:
    match warning.kind:
        case "unseen":
            unseen = shortened(" ".join(filter(str.strip, warning.values)), 24)
            return unseen and tr(
                "This model never saw {characters} in training, so expect a poor result.", characters=unseen
            )
        case "number" | "address":
            return tr("The translation changes or drops {lost}.", lost=" · ".join(warning.values[:5]))
        case "unknown-token":
            return tr("{token} stands for a character that this model's vocabulary lacks.", token="<unk>")
        case "cut":
            return tr("This is cut short: the length limit came before the model had finished.")
        case "doubt":
            return tr("This translation is doubtful: check “{words}”.", words=" · ".join(warning.values))


def other_language(model: Model, text: str) -> str:
    """The text's language, if it is Chinese typed into an English model or the reverse."""
    typed = script_language(text)
    return typed if {model.info.source_language, typed} == {"en", "zh"} else ""


def describe_other_language(model: Model, typed: str) -> str:
    names = {"typed": language_name(typed), "expected": language_name(model.info.source_language)}
    return tr("This looks like {typed}, but the model reads {expected}.", **names)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"
