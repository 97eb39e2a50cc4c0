"""An upload stays when the model changes, so its sentences must be fitted to whichever model reads them."""

import simplemma
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.data.languages import language_name, script_language
from transformer_viz.generate.model import Model
from transformer_viz.views.heads.sentences import MAX_SENTENCES, Sentences

_KNOWN_SHARE = 0.6  # a language's dictionary knows over 0.95 of its words, and up to 0.45 of a neighbour's
_FEWEST_BYTES, _SAMPLE = 12, 4000  # a word or two may be a name


def fitted(sentences: Sentences, model: Model) -> tuple[Sentences, list[str]]:
    """As the model reads them on every page, with references only in its language; and what was changed."""
    sources, references, notes = sentences.sources, sentences.references, []
    reads, writes = model.info.source_language, model.info.target_language
    names = {"source": language_name(reads), "target": language_name(writes)}
    if not model.task.translates:
        if references:
            notes.append(tr("This model does not translate, so it reads the source column alone."))
        return Sentences(sources), notes
    if _foreign(sources, reads):
        if not references or _foreign(references, reads):
            raise InputError(
                tr(
                    "These sentences are not in {source}, which this model reads. Choose another model, or "
                    "other sentences.",
                    **names,
                )
            )
        sources, references = references, sources
        notes.append(tr("This model reads {source}, so the two columns change places.", **names))
    if _foreign(references, writes):
        references = ()
        notes.append(tr("The translations are left out: they are not in {target}.", **names))
    read = sources if len(sources) > MAX_SENTENCES else tuple(_as_read(model, each) for each in sources)
    if respelled := [new for old, new in zip(sources, read, strict=True) if old.split() != new.split()]:
        notes.append(tr("Some are respelled as on Translate, such as “{text}”", text=respelled[0][:60]))
    return Sentences(read, references), notes


def _as_read(model: Model, source: str) -> str:
    between = "" if model.info.source_language in ("zh", "ja") else " "
    try:
        return between.join(model.task.sentences(source)) or source
    except InputError:
        return source  # the survey refuses it, and gives its number


def _foreign(texts: tuple[str, ...], language: str) -> bool:
    """Whether they are plainly not in `language`."""
    text = " ".join(texts)[:_SAMPLE]
    if len("".join(filter(str.isalpha, text)).encode()) < _FEWEST_BYTES:
        return False
    if language == "zh":
        return script_language(text) == "en"
    return language in SUPPORTED_LANGUAGES and simplemma.in_target_language(text, language) < _KNOWN_SHARE
