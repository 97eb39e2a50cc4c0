"""The Circuits page's first tab: the route to the token, and one edge or feed-forward block opened."""

import math

import streamlit as st

from transformer_viz.analysis.neurons import Excitement
from transformer_viz.analysis.question import Outcome
from transformer_viz.app import url, widgets
from transformer_viz.app.cache import drawn
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.edits import UrlEdit
from transformer_viz.app.frame import contained_errors, look_at, page_link
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.edits import AblateNeuron, CutEdge
from transformer_viz.core.language import tr
from transformer_viz.core.spec import ATTENTION, Stack
from transformer_viz.core.wording import decimal, percent
from transformer_viz.core.words import token_label
from transformer_viz.generate.model import Model
from transformer_viz.views.circuits import page_results as results
from transformer_viz.views.circuits import parts
from transformer_viz.views.circuits.asked import Asked
from transformer_viz.views.circuits.names import head_title, labels, title_of
from transformer_viz.views.circuits.page_question import edit
from transformer_viz.views.circuits.parts import Block, Edge, Part
from transformer_viz.views.circuits.route_chart import route_chart

_EDGE_COUNTS, _USUAL_COUNT = (5, 10, 20, 40, 80, 160), 20
_NOTABLE = 0.1  # the least fall in a probability that makes an edge worth naming as a cause
_SLIGHT = 0.01  # a smaller fall hardly shows in whole percents
_LISTED = 5


def show_route(view: View, asked: Asked) -> None:
    model, chances = view.model, results.chances(view.model, asked)
    leading = asked if chances[0] >= chances[-1] else asked.turned()
    trace, route = results.trace(model, asked), results.route(model, asked)
    decisive = results.decisive_edges(model, leading)
    tokens = {stack: dict(enumerate(stream.tokens)) for stack, stream in trace.streams.items()}
    look_at(
        _about_the_cause(model, leading, decisive, tokens),
        tr(
            "A gradient estimates every single cut. The {count} most promising are then really made.",
            count=len(decisive),
        ),
    )
    shown = results.strongest_parts(model, asked, url.choice("edges", _EDGE_COUNTS, _USUAL_COUNT))
    opened = parts.parse(url.text("open"), model.info, trace) or next(
        iter([*map(Edge.of, decisive), *shown]), None
    )
    if opened and opened not in shown:
        shown = shown | {opened: parts.flow_of(route, opened)}

    picture, panel = st.columns([5, 3], gap="medium")
    with picture:
        answer = leading.labels(model)[0]
        figure = drawn(route_chart, route, shown, opened, answer)
        show_figure(
            figure, "route", route, options=[f"“{answer}”"], on_select=_open_clicked, selection_mode="points"
        )
        _explain(model, leading, answer)
    with panel, contained_errors():
        titles = {parts.spell(part): title_of(part, tokens) for part in shown}
        if opened:
            widgets.select(
                tr("Open an edge or a block, here or in the picture"), "open", titles, parts.spell(opened)
            )
        if isinstance(opened, Edge):
            _show_edge(
                view,
                asked,
                leading,
                opened,
                [cut.head for cut in list(decisive)[:_LISTED] if Edge.of(cut) == opened],
            )
        elif opened:
            _show_block(view, asked, leading, opened)
        _list_decisive(model, leading, decisive, tokens)


def _about_the_cause(
    model: Model, asked: Asked, decisive: dict[CutEdge, Outcome], tokens: dict[Stack, dict[int, str]]
) -> str:
    answer, before = literal(asked.labels(model)[0]), results.chances(model, asked)[0]
    cut, outcome = next(iter(decisive.items()), (None, None))
    if cut is None or outcome is None or before - outcome.chances[0] < _NOTABLE:
        return tr(
            "No single edge was found to decide for “{answer}”. The picture shows what reaches it.",
            answer=answer,
        )
    place = ATTENTION[cut.kind]
    return tr(
        "“{answer}” owes most to one edge: **{head}** looks from “{query}” at “**{key}**”. "
        "If it is cut: {after}.",
        answer=answer,
        head=head_title(cut.kind, cut.layer, cut.head),
        query=literal(token_label(tokens[place.queries][cut.query])),
        key=literal(token_label(tokens[place.keys][cut.key])),
        after=_chances(model, asked, outcome),
    )


def _explain(model: Model, asked: Asked, answer: str) -> None:
    widgets.select_slider(tr("Edges drawn"), "edges", _EDGE_COUNTS, _USUAL_COUNT, width=320)
    legend = tr(
        "Information rises from the tokens. A blue line is an edge: one token attends to another. Green "
        "squares are feed-forward blocks, and grey bands are each token's own stream. The wider, the more it "
        "carries. Orange marks the one that is open."
    )
    test, before = results.route_test(model, asked), results.chances(model, asked)[0]
    if test.edges:
        legend += " " + tr(
            "**A test:** cutting the {count} strongest edges takes “{answer}” from {before} to "
            "**{strongest}**. Cutting {count} others at random leaves {others}.",
            count=test.edges,
            answer=literal(answer),
            before=literal(percent(before, 1)),
            strongest=literal(percent(before * math.exp(test.strongest), 1)),
            others=literal(percent(before * math.exp(test.others), 1)),
        )
    st.caption(legend)


def _open_clicked() -> None:
    for point in st.session_state["chart-route"].selection.points:
        if isinstance(spelling := point.get("customdata"), str):
            url.write(open=spelling)


def _show_edge(view: View, asked: Asked, leading: Asked, edge: Edge, decisive: list[int]) -> None:
    model = view.model
    heads = results.heads_of(model, leading, edge, tuple(decisive))
    for cut in view.edits:
        if isinstance(cut, CutEdge) and Edge.of(cut) == edge:
            _row(view, asked, edge, cut, tr("In **head {head}** it is cut.", head=cut.head), tr("Restore"))
    for head, (weight, outcome) in heads.items():
        said = tr(
            "**Head {head}** gives it {weight} of its attention.  \nIf cut: {after}",
            head=head,
            weight=literal(percent(weight)),
            after=_chances(model, leading, outcome),
        )
        _row(view, asked, edge, edge.cut(head), said, tr("Cut"), first=head == next(iter(heads)))
    if not heads:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        every = list(dict.fromkeys([*view.edits, *map(edge.cut, range(model.info.heads))]))
        st.button(
            tr("Cut it in every head"),
            key="cut-all",
            type="tertiary",
            on_click=edit,
            args=(asked, every),
            kwargs={"open": parts.spell(edge)},
        )
        page_link(
            "attention", tr("See it in Attention"), kind=edge.kind, layer=edge.layer, head=next(iter(heads))
        )


def _show_block(view: View, asked: Asked, leading: Asked, block: Block) -> None:
    model, answer = view.model, literal(leading.labels(view.model)[0])
    for switch in view.edits:
        if isinstance(switch, AblateNeuron) and (switch.stack, switch.layer) == block[:2]:
            said = tr("**Neuron {neuron}** is off.", neuron=switch.neuron)
            _row(view, asked, block, switch, said, tr("Restore"))
    neurons = results.pushing_neurons(model, leading, *block)
    if not neurons:
        st.caption(tr("No neuron was found to push towards “{answer}” here.", answer=answer))
        return
    before = results.chances(model, leading)[0]
    if all(before - neuron.without.chances[0] < _SLIGHT for neuron in neurons):
        st.caption(tr("No neuron found here matters much to “{answer}” alone. The strongest:", answer=answer))
    else:
        st.caption(tr("The neurons that push most towards “{answer}”:", answer=answer))
    for neuron in neurons:
        said = tr(
            "**Neuron {neuron}** writes towards {words}  \nIf off: {after}",
            neuron=neuron.switch.neuron,
            words=" ".join(
                f":gray-background[{literal(word) or '↵'}]" for word in labels(model, neuron.writes)
            ),
            after=_chances(model, leading, neuron.without),
        )
        _row(view, asked, block, neuron.switch, said, tr("Turn off"), first=neuron is neurons[0])
        title = tr("Its activation here is {value}. What excites it most?", value=decimal(neuron.activation))
        with st.expander(title, type="compact"):
            lines = [_excitement(model, each) for each in neuron.excited_by]
            st.caption("  \n".join(lines) or tr("None of the built-in sentences."))
    st.caption(
        tr(
            "A neuron's words are those that the output layer reads in its vector. "
            "Later layers may use it otherwise."
        )
    )


def _row(
    view: View, asked: Asked, part: Part, switch: UrlEdit, said: str, label: str, first: bool = False
) -> None:
    """A line about an edit, and the button that makes it or takes it back."""
    edits = [each for each in view.edits if each != switch] + [switch] * (switch not in view.edits)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(said, width="stretch")
        st.button(
            label,
            key=f"toggle-{switch.head if isinstance(switch, CutEdge) else getattr(switch, 'neuron', '')}",
            type="primary" if first else "secondary",
            on_click=edit,
            args=(asked, edits),
            kwargs={"open": parts.spell(part)},
        )


def _list_decisive(
    model: Model, asked: Asked, decisive: dict[CutEdge, Outcome], tokens: dict[Stack, dict[int, str]]
) -> None:
    answer = literal(asked.labels(model)[0])
    with st.expander(tr("The cuts that cost “{answer}” most", answer=answer)):
        for rank, (cut, outcome) in enumerate(list(decisive.items())[:_LISTED]):
            title = " · ".join([title_of(Edge.of(cut), tokens), tr("Head {head}", head=cut.head)])
            st.button(
                f"{literal(title)} · **{literal(percent(outcome.chances[0]))}**",
                key=f"decisive-{rank}",
                type="tertiary",
                on_click=url.write,
                kwargs={"open": parts.spell(Edge.of(cut))},
            )


def _chances(model: Model, asked: Asked, outcome: Outcome) -> str:
    named = zip(asked.labels(model), outcome.chances, strict=True)
    return " · ".join(f"“{literal(name)}” **{literal(percent(chance))}**" for name, chance in named)


def _excitement(model: Model, excitement: Excitement) -> str:
    ids, at = excitement.ids, excitement.position
    before, after = (literal(model.vocabulary.decode(part)) for part in (ids[:at], ids[at + 1 :]))
    word = literal(token_label(model.vocabulary.tokens([ids[at]])[0]))
    return f"{decimal(excitement.activation)} · {before} :orange-background[**{word}**] {after}"
