"""The Transformer of "Attention Is All You Need", really trained and opened up.

>>> import transformer_viz as tv
>>> trace = tv.load("en-de").trace("A dog runs.")
>>> trace.attention["cross"].shape[:2]
torch.Size([6, 8])
"""

from importlib import import_module
from typing import TYPE_CHECKING

from transformer_viz.core.version import __version__ as __version__

if TYPE_CHECKING:
    from transformer_viz import figures as figures
    from transformer_viz.analysis.alignment import align
    from transformer_viz.analysis.attribution import attribute
    from transformer_viz.analysis.decomposition import contributions
    from transformer_viz.analysis.flow import flow
    from transformer_viz.analysis.link_scores import alignment_error
    from transformer_viz.analysis.patching import patch
    from transformer_viz.core.edits import AblateHead, AblateNeuron, CutEdge, Hook, ScaleScores
    from transformer_viz.core.errors import InputError
    from transformer_viz.core.patches import MeanHead, Patch
    from transformer_viz.core.trace import Trace
    from transformer_viz.generate.classifier import Classifier
    from transformer_viz.generate.filler import Filler
    from transformer_viz.generate.generator import Generator
    from transformer_viz.generate.loading import load
    from transformer_viz.generate.translator import Translation, Translator
    from transformer_viz.views.build.report import check
    from transformer_viz.views.shared.watched import AttentionMaps, watch

__all__ = [
    "AblateHead",
    "AblateNeuron",
    "AttentionMaps",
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
    "check",
    "contributions",
    "flow",
    "load",
    "patch",
    "watch",
]
_ON_FIRST_USE = {  # or `transformer-viz --help` would wait for torch
    "AblateHead": "core.edits",
    "AblateNeuron": "core.edits",
    "CutEdge": "core.edits",
    "Hook": "core.edits",
    "ScaleScores": "core.edits",
    "InputError": "core.errors",
    "MeanHead": "core.patches",
    "Patch": "core.patches",
    "Trace": "core.trace",
    "Classifier": "generate.classifier",
    "Filler": "generate.filler",
    "Generator": "generate.generator",
    "load": "generate.loading",
    "Translation": "generate.translator",
    "Translator": "generate.translator",
    "AttentionMaps": "views.shared.watched",
    "align": "analysis.alignment",
    "alignment_error": "analysis.link_scores",
    "attribute": "analysis.attribution",
    "check": "views.build.report",
    "contributions": "analysis.decomposition",
    "flow": "analysis.flow",
    "patch": "analysis.patching",
    "watch": "views.shared.watched",
}


def __getattr__(name: str) -> object:
    if name == "figures":
        return import_module(f"{__name__}.figures")
    if name in _ON_FIRST_USE:
        return getattr(import_module(f"{__name__}.{_ON_FIRST_USE[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *_ON_FIRST_USE, "figures"]
