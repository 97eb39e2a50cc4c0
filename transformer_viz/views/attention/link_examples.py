"""Model-written sentences with the effects of the paper's Figures 3 to 5. Their heads are computed."""

from typing import NamedTuple

from transformer_viz.views.attention.links import Link, find_word
from transformer_viz.views.shared.maps import AttentionMap


class Example(NamedTuple):
    text: str
    links: tuple[tuple[str, str], ...] = ()  # that would show the effect, as `find_word` takes their ends

    def link(self, maps: AttentionMap) -> Link:
        """Whichever of its links this model draws most strongly. With none, the whole sentence."""
        ends = [(find_word(maps.queries, word), find_word(maps.keys, to)) for word, to in self.links]
        found = [Link(maps, word, to) for word, to in ends if word is not None and to is not None]
        return max(found, key=lambda link: float(link.strengths.max()), default=Link(maps))


_CITY = "The city has lost its old bridge, but its people remember it."
_SISTER = "妹妹丢了她的新手表，所以她去问老师。"
EXAMPLES = {
    "en": {
        "distant": Example(
            "The rain is making the long walk to the station more difficult.",
            (("making", "difficult"), ("difficult", "making")),
        ),
        "pronoun": Example(_CITY, (("its old", "city"), ("its people", "city"), ("it.", "bridge"))),
        "structure": Example(_CITY),
    },
    "zh": {
        "distant": Example(
            "虽然今天早上下了很大的雨，但是我们还是去了车站。", (("虽然", "但是"), ("但是", "虽然"))
        ),
        "pronoun": Example(_SISTER, (("她的", "妹妹"), ("她去", "妹妹"))),
        "structure": Example(_SISTER),
    },
}
