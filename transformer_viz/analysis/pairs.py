"""One question about two sentences, and which of their positions answer to each other."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from transformer_viz.analysis.question import Question
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.patches import Patch
from transformer_viz.core.spec import Stack, site_stacks
from transformer_viz.core.trace import Stream, Trace
from transformer_viz.core.words import WORD_START


@dataclass(frozen=True)
class Pair:
    clean: Question
    corrupted: Question
    traces: tuple[Trace, Trace]
    origins: dict[Stack, dict[int, int]]  # `line_up` of each stack

    @classmethod
    def of(cls, clean: Question, corrupted: Question, traces: tuple[Trace, Trace] | None = None) -> "Pair":
        """Where lengths differ, the positions that answer always meet."""
        traces = traces or (clean.trace(), corrupted.trace())
        ours, theirs = (trace.streams for trace in traces)
        origins = {stack: line_up(ours[stack], theirs[stack]) for stack in theirs}
        if len(ours[clean.stack].ids) != len(theirs[clean.stack].ids):
            origins[clean.stack] |= dict(zip(corrupted.rows[::-1], clean.rows[::-1], strict=False))
        return cls(clean, corrupted, traces, origins)

    def patch(self, site: str, head: int | None = None, position: int | None = None) -> Patch:
        """The edit that gives the corrupted run the clean one's value, or one head's or token's part."""
        origins = self.origins[site_stacks(site)[0]]
        places = origins if position is None else {position: origins[position]}
        return Patch(self.traces[0], site, None if head is None else [head], places)

    def unpartnered(self) -> tuple[list[str], list[str]]:
        """The clean run's tokens that are patched nowhere, and the corrupted run's that get no patch."""
        clean, corrupted = list[str](), list[str]()
        for stack, origins in self.origins.items():
            ours, theirs = (trace.streams[stack].tokens for trace in self.traces)
            clean += [token for at, token in enumerate(ours) if at not in origins.values()]
            corrupted += [token for at, token in enumerate(theirs) if at not in origins]
        return clean, corrupted


def line_up(clean: Stream, corrupted: Stream) -> dict[int, int]:
    """For each corrupted position, the clean one that it is patched from.

    Words of unequal length meet at their last pieces. A word that the clean sentence lacks is left alone.
    """
    if len(clean.ids) == len(corrupted.ids):
        return {position: position for position in range(len(clean.ids))}
    runs = SequenceMatcher(None, corrupted.ids, clean.ids, autojunk=False).get_opcodes()
    if sum(tag != "equal" for tag, *_ in runs) > 3:
        raise InputError(
            tr(
                "The two sentences differ in length, and in too many places to be lined up. "
                "They read as {clean} and {corrupted}",
                clean=_listing(clean),
                corrupted=_listing(corrupted),
            )
        )
    origins = {}
    for tag, start, end, first, last in runs:
        for position in reversed(range(start, end) if tag != "delete" else ()):
            origin = last - (end - position)
            if origin < first and corrupted.tokens[position + 1].startswith(WORD_START):
                break  # a whole word is left over
            origins[position] = max(first, origin)
    return origins


def _listing(stream: Stream) -> str:
    return f"{' '.join(stream.tokens)} ({len(stream.ids)})"
