"""The view that the address describes. Its outputs are computed in turn, and remembered."""

from collections.abc import Sequence
from dataclasses import replace

from transformer_viz.app import outputs, url
from transformer_viz.app.edits import parse_edits
from transformer_viz.app.plain_view import PlainView
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.core.trace import Trace
from transformer_viz.data.reading import Sentence
from transformer_viz.data.sentences import list_items, split_lines, split_sentences
from transformer_viz.generate.beam_search import LENGTH_PENALTY
from transformer_viz.generate.model import Model, Target
from transformer_viz.generate.search import Output, Search

MAX_APP_BEAM = 8
MAX_ALPHA = 2.0
OF_ONE_SENTENCE = ("prefix", "target", *url.FORK)  # parameters that another sentence makes meaningless
OF_ONE_TEXT = ("sentence", *OF_ONE_SENTENCE)
# Each setting's name in the URL, its lowest and highest value, and its default.
TEMPERATURE = ("temperature", 0.0, 2.0, 0.0)
TOP_K = ("top_k", 0, 50, 0)
TOP_P = ("top_p", 0.05, 1.0, 1.0)
SEED = ("seed", 0, 10**6, 0)


class View(PlainView):
    @classmethod
    def from_url(cls, model: Model, reading: tuple[Sentence, ...] = (), chosen: int = 0) -> "View":
        """`chosen` is an index into the sentences that the model reads."""
        view = cls(model, "", parse_edits(url.text("edits"), model.info), _read_search(model), "", reading)
        if not view.sentences:
            return view
        targets = view.typed_targets()
        target = (
            targets[chosen]
            if len(targets) == len(view.sentences)
            else targets[0]
            if len(targets) == 1
            else ""
        )
        return replace(view, text=view.sentences[chosen], target=target)

    def typed_targets(self) -> list[str]:
        """The visitor's own output. Where the text has several sentences, it is cut into its own."""
        if not (typed := url.text("target").rstrip()):
            return []
        if len(self.sentences) == 1:
            spaced = self.task.continues and self.reading[0].typed.endswith(" ")  # which reading leaves out
            return [f" {typed.lstrip(' ')}" if spaced else typed]
        language = self.model.info.target_language
        items = [item for line in split_lines(typed) for _, item in list_items(line, language)]
        return [sentence for item in items for sentence in split_sentences(item, language)]

    def _predict(self, search: Search) -> Output:
        return outputs.predict(self.model, self.text, search, self.edits)

    def _trace(self, target: Target) -> Trace:
        return outputs.trace(self.model, self.text, target, self.edits)


def length_setting(model: Model) -> tuple[str, int, int, int]:
    """How many tokens a decoder writes after any forced ones."""
    default = model.default_search.new_tokens
    return "new_tokens", 1, max(40, 2 * default), default


def spell_prefix(ids: Sequence[int]) -> str | None:
    return ".".join(map(str, ids)) or None


def _read_search(model: Model) -> Search:
    search = replace(
        model.default_search,
        beam=url.number("beam", 1, MAX_APP_BEAM, model.default_search.beam),
        length_penalty=url.number("alpha", 0.0, MAX_ALPHA, LENGTH_PENALTY),
        prefix=read_ids(model, "prefix"),
    )
    if not model.task.continues:
        return search
    return replace(
        search,
        new_tokens=len(search.prefix) + url.number(*length_setting(model)),
        temperature=url.number(*TEMPERATURE),
        top_k=url.number(*TOP_K),
        top_p=url.number(*TOP_P),
        seed=url.number(*SEED),
    )


def read_ids(model: Model, name: str) -> tuple[int, ...]:
    """Of tokens in the output, as `spell_prefix` writes them."""
    try:
        ids = tuple(int(part) for part in url.text(name).split("."))
    except ValueError:
        return ()
    known = all(map(model.can_predict, ids))
    return ids if known and len(ids) <= MAX_APP_TOKENS else ()
