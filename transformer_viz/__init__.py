"""The Transformer of "Attention Is All You Need", really trained and opened up.

>>> import transformer_viz as tv
>>> trace = tv.load("en-de").trace("A dog runs.")
>>> trace.attention["cross"].shape[:2]
torch.Size([6, 8])
"""

from importlib import import_module
from typing import TYPE_CHECKING

from transformer_viz.core.edits import AblateHead, AblateNeuron, CutEdge, Hook, ScaleScores
from transformer_viz.core.errors import InputError
from transformer_viz.core.patches import MeanHead, Patch
from transformer_viz.core.trace import Trace
from transformer_viz.core.version import __version__ as __version__
from transformer_viz.generate.classifier import Classifier
from transformer_viz.generate.filler import Filler
from transformer_viz.generate.generator import Generator
from transformer_viz.generate.loading import load
from transformer_viz.generate.translator import Translation, Translator

if TYPE_CHECKING:
    from transformer_viz import figures as figures
    from transformer_viz.analysis.alignment import align
    from transformer_viz.analysis.attribution import attribute
    from transformer_viz.analysis.decomposition import contributions
    from transformer_viz.analysis.link_scores import alignment_error
    from transformer_viz.analysis.patching import patch

__all__ = [
    "AblateHead",
    "AblateNeuron",
    "Classifier",
    "CutEdge",
    "Filler",
    "Generator",
    "Hook",
    "InputError",
    "MeanHead",
    "Patch",
    "ScaleScores",
    "Trace",
    "Translation",
    "Translator",
    "align",
    "alignment_error",
    "attribute",
    "contributions",
    "load",
    "patch",
]
_ON_FIRST_USE = {  # these bring pandas with them
    "align": "analysis.alignment",
    "alignment_error": "analysis.link_scores",
    "attribute": "analysis.attribution",
    "contributions": "analysis.decomposition",
    "patch": "analysis.patching",
}


def _draw(trace: Trace) -> str:
    from transformer_viz.views.shared.notebook import trace_html  # plotly and pandas load only in a notebook

    return trace_html(trace)


Trace.draw = _draw


def __getattr__(name: str) -> object:
    """`tv.figures` brings plotly and pandas with it, so it loads on first use."""
    if name == "figures":
        return import_module(f"{__name__}.figures")
    if name in _ON_FIRST_USE:
        return getattr(import_module(f"{__name__}.{_ON_FIRST_USE[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
