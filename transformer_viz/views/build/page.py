"""Train it: write the paper's parts yourself, and learn to tell a bug by its symptoms."""

from transformer_viz.app import widgets
from transformer_viz.app.frame import draw_title
from transformer_viz.app.router import ensure_routed
from transformer_viz.core.language import tr
from transformer_viz.views.build.page_bugs import show_bugs
from transformer_viz.views.build.page_exercises import show_exercises


def show() -> None:
    ensure_routed()
    draw_title(tr("Build"), tr("Write the Transformer yourself, and find out whether it is right."))

    match widgets.tabs({"exercises": tr("Exercises"), "bugs": tr("Find the bug")}):
        case "exercises":
            show_exercises()
        case "bugs":
            show_bugs()
