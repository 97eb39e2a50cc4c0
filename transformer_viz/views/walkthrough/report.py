"""The walkthrough and every head of a sentence, as one HTML file that fetches nothing."""

import json
from dataclasses import dataclass
from html import escape
from pathlib import Path

from transformer_viz.app.plain_view import PlainView
from transformer_viz.core.language import current_language, speaking, tr
from transformer_viz.generate.model import Model
from transformer_viz.views.walkthrough.arrays import every_head
from transformer_viz.views.walkthrough.lesson import lesson, script, style
from transformer_viz.views.walkthrough.tour import Tour, plan_tour

_PAGE = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{text} · transformer-viz</title>
<style>{style}</style>
<header><h1>{text}</h1><p>{model} · transformer-viz</p><a href="#every-head">{every_head} ↓</a></header>
<aside>{notices}</aside>
<div class="walkthrough"></div>
<section id="every-head"></section>
<script type="application/json" id="lesson">{data}</script>
<script type="module">{script}</script>
</html>
"""


@dataclass(frozen=True, eq=False)
class Report:
    """All that the file says of a view. It is written later, on a click that is served outside the page."""

    tour: Tour
    changes: list[str]
    warnings: list[str]
    language: str

    @classmethod
    def of(cls, view: PlainView) -> "Report":
        return cls(plan_tour(view.model, view.trace()), view.changes(), view.warnings(), current_language())

    def html(self) -> str:
        trace = self.tour.trace
        with speaking(self.language):
            data = json.dumps(lesson(self.tour) | {"everyHead": every_head(trace)}, separators=(",", ":"))
            edited = [tr("Edited: {changes}", changes=" · ".join(self.changes))] if self.changes else []
            return _PAGE.format(
                language=self.language,
                text=escape(trace.source_text),
                model=escape(_public_name(self.tour.model)),
                notices="".join(f"<p>{escape(notice)}</p>" for notice in (*edited, *self.warnings)),
                every_head=escape(tr("Every head")),
                style=style("report"),
                data=data.replace("<", "\\u003c"),  # so that no text can close the element
                script=script("every_head", "report"),
            )


def _public_name(model: Model) -> str:
    """The file gets passed around, so it does not say where on a disk the model lay."""
    name = model.name.removeprefix("hf:")
    folder = Path(name).expanduser()
    return folder.resolve().name if folder.is_dir() else name
