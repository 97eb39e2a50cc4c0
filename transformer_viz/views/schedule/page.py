"""Ask why: the learning rate that rises, then falls."""

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.core.language import tr
from transformer_viz.views.schedule import page_tabs as schedule


def show() -> None:
    view = open_page(
        tr("Schedule"), tr("Why does the learning rate warm up before it decays?"), sentence=False
    )

    match widgets.tabs({"formula": tr("The formula"), "warmup": tr("With and without warmup")}):
        case "formula":
            schedule.show_formula(view.model)
        case "warmup":
            schedule.show_warmup_twins()
