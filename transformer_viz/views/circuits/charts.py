"""Contributions as a waterfall, attribution as bars or a map, the logit lens, and the deletion test."""

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.core.wording import decimal, percent, signed
from transformer_viz.core.words import token_label
from transformer_viz.views.circuits.names import METHOD_NAMES, SUBLAYER_NAMES, part_title
from transformer_viz.views.shared.theme import (
    BLUE,
    DIVERGING_SCALE,
    GREEN,
    GREY,
    GRID,
    ORANGE,
    PALETTE,
    escape,
    styled,
    token_axis,
    translucent,
)

_SIDES = {"source": marked("The sentence"), "target": marked("Output so far")}
_RIVALS = {"attention": marked("Attention"), "random": marked("Random order")}


def waterfall(table: pd.DataFrame, largest: int) -> go.Figure:
    """The `largest` parts in the order computed, then the rest by kind, then the sum."""
    named = table.index.isin(table["value"].abs().nlargest(largest).index)
    steps = [(part_title(row), row["value"]) for row in table[named].to_dict("records")]
    heads = table["head"].notna()
    for title, rest in ((marked("Other heads ({count})"), heads), (marked("Other parts ({count})"), ~heads)):
        if len(others := table.loc[rest & ~named, "value"]):
            steps.append((tr(title, count=len(others)), others.sum()))
    labels, values = map(list, zip(*steps, (tr("All together"), table["value"].sum()), strict=True))
    bars = go.Waterfall(
        orientation="h",
        y=list(range(len(labels))),
        x=values,
        measure=[*["relative"] * len(steps), "total"],
        text=[signed(value) for value in values],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
        increasing_marker_color=BLUE,
        decreasing_marker_color=ORANGE,
        totals_marker_color=GREY,
        connector_line={"color": GRID, "width": 1},
    )
    reached = [0, *pd.Series(values[:-1]).cumsum()]
    room = 0.08 * (max(reached) - min(reached)) or 1
    return styled(
        go.Figure(bars),
        height=60 + 24 * len(labels),
        margin_t=8,
        xaxis={"title": tr("Contribution"), "range": [min(reached) - room, max(reached) + room]},
        yaxis=token_axis(labels, range=[len(labels) - 0.5, -0.5]),
        dragmode=False,
    )


def token_bars(table: pd.DataFrame) -> go.Figure:
    """Scores above attention, with a column for each side. Special tokens are pale."""
    sides = dict(list(table.groupby("side", sort=False)))
    if len(sides) > 1 and sides["target"]["special"].all():  # the start token alone says nothing
        del sides["target"]
    figure = make_subplots(
        rows=2,
        cols=len(sides),
        shared_xaxes=True,
        shared_yaxes=True,
        vertical_spacing=0.07,
        horizontal_spacing=0.03,
        column_widths=[len(tokens) + 1 for tokens in sides.values()],
        column_titles=[tr(_SIDES[str(side)]) for side in sides] if len(sides) > 1 else None,
    )
    for column, tokens in enumerate(sides.values(), start=1):
        labels = [token_label(token) for token in tokens["token"]]
        colours = {
            "score": [BLUE if score > 0 else ORANGE for score in tokens["score"]],
            "attention": [GREEN] * len(labels),
        }
        for row, (measure, own) in enumerate(colours.items(), start=1):
            bars = go.Bar(
                x=tokens["position"],
                y=tokens[measure],
                width=0.7,
                marker_color=[
                    translucent(each, 0.35 if pale else 1)
                    for each, pale in zip(own, tokens["special"], strict=True)
                ],
                hovertext=[
                    f"{escape(label)} <b>{decimal(value)}</b>"
                    for label, value in zip(labels, tokens[measure], strict=True)
                ],
                hoverinfo="text",
            )
            figure.add_trace(bars, row=row, col=column)
            figure.update_xaxes(token_axis(labels, range=[-0.6, len(labels) - 0.4]), row=row, col=column)
    figure.update_yaxes(title=tr("Effect"), row=1, col=1)
    figure.update_yaxes(title=tr("Attention"), tickformat=".0%", row=2, col=1)
    return styled(figure, height=330, margin_t=30 if len(sides) > 1 else 8, showlegend=False, dragmode=False)


def output_map(table: pd.DataFrame) -> go.Figure:
    """A row for each token of the output, and a column for each token read."""
    read = table.drop_duplicates(["side", "position"]).sort_values(["side", "position"])
    scores = table.pivot(index="output_position", columns=["side", "position"], values="score").sort_index(
        axis=1
    )
    across = [token_label(token) for token in read["token"]]
    down = [token_label(token) for token in table.drop_duplicates("output_position")["output_token"]]
    top = max(float(table["score"].abs().quantile(0.99)), 1e-6)
    heat = go.Heatmap(
        z=scores.to_numpy(),
        text=[[escape(f"{row} ← {column}") for column in across] for row in down],
        hovertemplate="%{text} <b>%{z:.2f}</b><extra></extra>",
        hoverongaps=False,
        colorscale=DIVERGING_SCALE,
        zmin=-top,
        zmax=top,
        colorbar_title=tr("Effect"),
        xgap=1,
        ygap=1,
    )
    figure = go.Figure(heat)
    if (sources := (read["side"] == "source").sum()) < len(read):
        figure.add_vline(sources - 0.5, line={"color": GREY, "width": 1})
    return styled(
        figure,
        height=min(150 + 24 * len(down), 720),
        margin_t=8,
        xaxis=token_axis(across, tr("Token read"), tickangle=-45),
        yaxis=token_axis(down, tr("Token of the output"), autorange="reversed"),
        dragmode=False,
    )


def lens_curves(table: pd.DataFrame) -> go.Figure:
    """Each followed token's rank after every block, with first place at the top."""
    figure = go.Figure()
    for (_, rows), colour in zip(table.groupby("id", sort=False), PALETTE, strict=False):
        name = escape(token_label(rows["token"].iloc[0]))
        figure.add_scatter(
            x=rows["layer"] + rows.groupby("layer").cumcount() / rows["sublayer"].nunique(),
            y=rows["rank"],
            name=name,
            mode="lines+markers",
            line_color=colour,
            hoverinfo="text",
            hovertext=[
                tr("{block}, layer {layer}", block=tr(SUBLAYER_NAMES[row["sublayer"]]), layer=row["layer"])
                + f"<br><b>{name}</b> #{row['rank']} · {escape(percent(row['probability'], 1))}<br>"
                + tr("In the lead: {token}", token=escape(token_label(row["leader"])))
                for row in rows.to_dict("records")
            ],
        )
    return styled(
        figure,
        height=340,
        showlegend=True,
        xaxis={"title": tr("Layer, a point for each of its blocks"), "dtick": 1 + table["layer"].max() // 20},
        yaxis={
            "title": tr("Rank among all candidates"),
            "type": "log",
            "autorange": "reversed",
            "tickvals": [1, 3, 10, 100, 1000, 10_000, 100_000],
        },
        dragmode=False,
    )


def deletion_curves(table: pd.DataFrame) -> go.Figure:
    figure, names = go.Figure(), tr_labels(METHOD_NAMES | _RIVALS)
    for (method, rows), colour in zip(table.groupby("method", sort=False), PALETTE, strict=False):
        line = {
            "color": GREY if method == "random" else colour,
            "dash": "dash" if method in _RIVALS else "solid",
        }
        figure.add_scatter(
            x=rows["deleted"],
            y=rows["difference"],
            name=names[str(method)],
            line=line,
            hovertemplate="%{y:.2f}",
        )
    return styled(
        figure,
        height=320,
        hovermode="x unified",
        xaxis={"title": tr("Tokens deleted, highest score first"), "dtick": 1},
        yaxis_title=tr("Logit difference left"),
    )
