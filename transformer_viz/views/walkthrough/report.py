"""The walkthrough and every head of a sentence, as one HTML file that fetches nothing."""

import html
import json
from pathlib import Path

from transformer_viz.core.language import current_language, tr
from transformer_viz.views.walkthrough.arrays import every_head
from transformer_viz.views.walkthrough.lesson import lesson, script, style
from transformer_viz.views.walkthrough.tour import Tour

_PAGE = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{text} · transformer-viz</title>
<style>{style}</style>
<header><h1>{text}</h1><p>{model} · transformer-viz</p><a href="#every-head">{every_head} ↓</a></header>
<div class="walkthrough"></div>
<section id="every-head"></section>
<script type="application/json" id="lesson">{data}</script>
<script type="module">{script}</script>
</html>
"""


def report(tour: Tour) -> str:
    """In the current language."""
    data = json.dumps(lesson(tour) | {"everyHead": every_head(tour.trace)}, separators=(",", ":"))
    return _PAGE.format(
        language=current_language(),
        text=html.escape(tour.trace.source_text),
        model=html.escape(_public_name(tour)),
        every_head=html.escape(tr("Every head")),
        style=style("report"),
        data=data.replace("<", "\\u003c"),  # so that no text can close the element
        script=script("every_head", "report"),
    )


def _public_name(tour: Tour) -> str:
    """The file gets passed around, so it does not say where on a disk the model lay."""
    name = tour.model.name.removeprefix("hf:")
    folder = Path(name).expanduser()
    return folder.resolve().name if folder.is_dir() else name
