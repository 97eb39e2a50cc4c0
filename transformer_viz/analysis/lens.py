"""The logit lens, following chosen tokens: what the model would give them if it stopped after a sub-layer."""

import pandas as pd
import torch

from transformer_viz.analysis.question import Question


@torch.inference_mode()
def follow(question: Question) -> pd.DataFrame:
    """By `layer` and `sublayer`: each contender's `probability` and `rank`, from 1, and the `leader`."""
    model, stack, sites = question.model, question.stack, question.trace().sites
    places = [
        (layer, part) for layer in range(model.info.layers(stack)) for part in model.info.sublayers(stack)
    ]
    stream = torch.stack([sites[f"{stack}.{at}.{part}.residual"][question.position] for at, part in places])
    chances = model.read_out(stream).softmax(-1).cpu()
    table = pd.DataFrame(places, columns=["layer", "sublayer"])
    leaders, ids = model.output_tokens(chances.argmax(-1).tolist()), question.contenders
    followed = [
        table.assign(id=id_, token=token, probability=chances[:, id_].numpy(), leader=leaders).assign(
            rank=(chances > chances[:, [id_]]).sum(-1).numpy() + 1
        )
        for id_, token in zip(ids, model.output_tokens(ids), strict=True)
    ]
    return pd.concat(followed, ignore_index=True)
