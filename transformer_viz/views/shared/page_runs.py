"""The runs that a visitor may look at."""

from pathlib import Path

from transformer_viz.app import serving
from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.views.shared.run_logs import find_runs


def saved_runs() -> dict[str, Path]:
    """The user's runs and the shipped ones, with single runs before twins."""
    found = find_runs([SHIPPED_CHECKPOINTS, *serving.checkpoint_folders()])
    return {name: found[name] for name in sorted(found, key=lambda name: "/" in name)}
