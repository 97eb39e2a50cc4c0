"""The Transformer of "Attention Is All You Need", really trained and opened up.

>>> import transformer_viz as tv
>>> trace = tv.load("en-de").trace("A dog runs.")
>>> trace.attention["cross"].shape[:2]
torch.Size([6, 8])
"""

from transformer_viz.backends import load
from transformer_viz.backends.translator import Translation, Translator
from transformer_viz.errors import InputError
from transformer_viz.probe import AblateHead, Hook, ScaleScores
from transformer_viz.trace import Trace

__version__ = "1.0.0"
__all__ = ["AblateHead", "Hook", "InputError", "ScaleScores", "Trace", "Translation", "Translator", "load"]
