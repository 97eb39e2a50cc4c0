import gc
import weakref

import pandas as pd
import plotly.graph_objects as go
import torch

import transformer_viz as tv
from transformer_viz.app.cache import cached, drawn, size_of
from transformer_viz.core.language import speaking


def test_a_cache_drops_its_oldest_results_past_its_bytes():
    computed = []

    @cached(megabytes=1)
    def block(number):
        computed.append(number)
        return {"values": [torch.zeros(100_000)]}  # 0.4 MB

    for number in (1, 2, 1, 3, 1, 2):
        block(number)
    assert computed == [1, 2, 3, 2]


def test_a_key_does_not_keep_a_model_alive(tiny_folder):
    name = cached(megabytes=1)(lambda model: model.name)
    model = tv.load(tiny_folder)
    alive = weakref.ref(model)
    assert name(model) == str(tiny_folder)
    del model
    gc.collect()
    assert alive() is None


def test_a_trace_counts_for_at_least_its_tensors(tiny):
    trace = tiny.trace("the cat", "die Katze")
    assert size_of(trace) >= sum(t.nbytes for t in [*trace.sites.values(), *trace.attention.values()])


def test_a_figure_is_built_again_only_for_other_contents_another_model_or_another_language(tiny, tiny_folder):
    def build(model, table, values):
        return go.Figure()

    def figure(model=tiny, cell=1.0, value=1.0):
        return drawn(build, model, pd.DataFrame({"x": [cell]}), values=torch.tensor([value]))

    first = figure()
    assert figure() is first
    with speaking("zh"):
        others = [figure()]
    others += [figure(cell=2.0), figure(value=2.0), figure(tv.load(tiny_folder))]
    assert not any(other is first for other in others)
