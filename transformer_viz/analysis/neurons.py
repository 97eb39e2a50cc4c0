"""Inside a feed-forward block: which neurons push a choice, what each writes, and what excites it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import torch
from torch import Tensor

from transformer_viz.analysis.corpus import built_in_sentences
from transformer_viz.analysis.question import Outcome, Question
from transformer_viz.analysis.rerun import PASS_TOKENS
from transformer_viz.backends.passes import Example, batches
from transformer_viz.core.edits import AblateNeuron, Hook
from transformer_viz.core.errors import InputError
from transformer_viz.core.spec import Stack
from transformer_viz.generate.model import Model

_WORDS, _SENTENCES = 5, 3


@dataclass(frozen=True)
class Excitement:
    ids: list[int]  # one sentence, as the neuron's stack read it, without special tokens
    position: int
    activation: float


@dataclass(frozen=True)
class Neuron:
    switch: AblateNeuron
    activation: float
    without: Outcome  # with the neuron off at every position
    writes: list[int]  # the output's ids that it raises most, read directly
    excited_by: list[Excitement]


def pushing_neurons(
    question: Question, stack: Stack, layer: int, position: int, count: int = 4
) -> list[Neuron]:
    """Those that raise the measure most. Gradient × activation at `position` proposes, and a pass decides."""
    site = f"{stack}.{layer}.feed_forward.hidden"
    hidden, slope = (each[position] for each in question.slopes(site)[site])
    likely = (hidden * slope).topk(min(3 * count, len(hidden)))
    switches = [AblateNeuron(stack, layer, at) for at in likely.indices[likely.values > 0].tolist()]
    tried = zip(switches, question.outcomes([switch] for switch in switches), strict=True)
    best = sorted((each for each in tried if each[1].change < 0), key=lambda each: each[1].change)[:count]
    if not (chosen := [switch.neuron for switch, _ in best]):
        return []
    signs = hidden[chosen].sign()  # a gated neuron may act below zero
    words = _writes(question.model, f"{stack}.{layer}.feed_forward.contract", chosen, signs)
    excited = _excitements(question.model, stack, site, chosen, signs)
    return [
        Neuron(switch, hidden[switch.neuron].item(), outcome, writes, sentences)
        for (switch, outcome), writes, sentences in zip(best, words, excited, strict=True)
    ]


@torch.inference_mode()
def _writes(model: Model, contract: str, neurons: list[int], signs: Tensor) -> list[list[int]]:
    vectors = model.parts[contract].weight[:, neurons].T * signs[:, None].to(model.device)
    raised = model.read_out(vectors) - model.read_out(-vectors)  # the biases cancel
    return raised.topk(min(_WORDS, raised.size(1) // 2)).indices.tolist()


@torch.inference_mode()
def _excitements(
    model: Model, stack: Stack, site: str, neurons: list[int], signs: Tensor
) -> list[list[Excitement]]:
    examples, seen = _built_in(model), list[Tensor]()
    found: list[list[Excitement]] = [[] for _ in neurons]
    watch = Hook(site, lambda hidden, _: seen.append(hidden[..., neurons].cpu()))
    for batch in batches(list(map(len, examples)), PASS_TOKENS, in_order=False):
        model.forward(model.batch(examples, batch), [watch])
        for index, activations in zip(batch, seen.pop(), strict=True):
            ids = examples[index].ids[stack]
            special = model.vocabulary.special(ids, "source" if stack == model.info.stacks[0] else "target")
            words = [at for at, id_ in enumerate(ids) if not special[at] and id_ != model.vocabulary.pad_id]
            if not words:
                continue
            peaks = (activations[words] * signs).max(0)
            for own, peak, at, sign in zip(found, peaks.values, peaks.indices, signs, strict=True):
                if peak > 0:
                    own.append(Excitement([ids[word] for word in words], int(at), float(peak * sign)))
    return [sorted(own, key=lambda each: -abs(each.activation))[:_SENTENCES] for own in found]


def _built_in(model: Model) -> Sequence[Example]:
    """In the model's language, or else in English. A translator reads their references, or its own output."""
    sentences, info, examples = built_in_sentences(), model.info, []
    references = sentences.get(info.target_language)
    for index, source in enumerate(sentences.get(info.source_language, sentences["en"])):
        with suppress(InputError):  # too long for a tiny model
            target = (
                None if len(info.stacks) == 1 else references[index] if references else model.predict(source)
            )
            examples.append(model.task.join(source, target))
    return examples
