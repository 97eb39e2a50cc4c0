"""The attention inside any PyTorch code, read from the torch functions that it calls."""

import inspect
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from transformer_viz.analysis.written_attention import WrittenAttention

_HEAD_COUNTS = ("num_heads", "n_heads", "n_head", "nhead", "heads", "h", "num_attention_heads")


def record(run: Callable[..., Any], /, *args: Any, **kwargs: Any) -> tuple[dict[str, Tensor], Any]:
    """Call `run`. Gives each `[batch, head, query, key]` map by its module's name, and the call's result."""
    first = next(
        (each for each in (*args, *kwargs.values()) if isinstance(each, Tensor) and each.dim()), None
    )
    watcher = _Watcher(batch=None if first is None else first.size(0))
    with ExitStack() as hooks:
        for module in run.modules() if isinstance(run, nn.Module) else ():
            if type(module) is nn.TransformerEncoder:
                hooks.enter_context(module.register_forward_hook(watcher.as_unwatched, with_kwargs=True))
        with watcher:
            output = run(*args, **kwargs)
    return watcher.maps, output


class _Watcher(TorchFunctionMode):
    """A mode belongs to its thread. Under one, `nn.MultiheadAttention` leaves its fast path by itself."""

    def __init__(self, batch: int | None) -> None:
        super().__init__()
        self.maps: dict[str, Tensor] = {}
        self._batch, self._thread = batch, threading.get_ident()
        self._written = WrittenAttention()

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        output = func(*args, **kwargs)
        weights: Tensor | None
        with torch.no_grad():
            if func is F.scaled_dot_product_attention:
                weights = _fused_weights(*args, **kwargs)
            elif func is F.multi_head_attention_forward:
                weights = _multi_head_weights(*args, **kwargs)
            else:
                weights = self._written.follow(func, args, kwargs, output)
            if weights is not None:
                self._keep(weights)
        return output

    def as_unwatched(self, encoder: nn.Module, args: Any, kwargs: Any, output: Tensor) -> Tensor:
        """Only `nn.TransformerEncoder`'s fast path gives zeros for padding, so it must supply the output."""
        if threading.get_ident() != self._thread or output.requires_grad:
            return output
        if any(module.training for module in encoder.modules()):
            return output
        self.__exit__(None, None, None)
        try:
            return encoder.forward(*args, **kwargs)
        finally:
            self.__enter__()

    def _keep(self, weights: Tensor) -> None:
        running = list(_running_modules())
        name = "attention"
        if running:
            paths = {module: path for path, module in running[-1].named_modules()}
            name = next(paths[module] for module in running if module in paths) or type(running[-1]).__name__
        names = (name if call == 1 else f"{name}#{call}" for call in count(1))
        if weights.dim() == 3:
            weights = weights.unflatten(0, (-1, self._heads_among(len(weights), running[:1])))
        weights = weights[(None,) * (4 - weights.dim())].flatten(1, -3)
        self.maps[next(each for each in names if each not in self.maps)] = weights.to("cpu", torch.float32)

    def _heads_among(self, maps: int, owners: list[nn.Module]) -> int:
        """Code that uses `bmm` folds its heads into the batch."""
        if maps == self._batch:
            return 1
        counts = (getattr(owner, name, None) for owner in owners for name in _HEAD_COUNTS)
        stated = (heads for heads in counts if isinstance(heads, int) and heads > 0 and maps % heads == 0)
        return next(stated, maps if self._batch == 1 else 1)


def _running_modules() -> Iterator[nn.Module]:
    """Innermost first. Read from the call stack, since hooks on a shared module would see other threads."""
    frame = inspect.currentframe()
    while frame and frame.f_code is not record.__code__:
        if "self" in frame.f_code.co_varnames and isinstance(owner := frame.f_locals.get("self"), nn.Module):
            yield owner
        frame = frame.f_back


def _fused_weights(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """The map that `scaled_dot_product_attention` never stores."""
    if enable_gqa:
        key = key.repeat_interleave(query.size(-3) // key.size(-3), dim=-3)
    scores = query.float() @ key.float().mT * (query.size(-1) ** -0.5 if scale is None else scale)
    if is_causal:
        scores = scores.masked_fill(_future(query.size(-2), key.size(-2), scores.device), -torch.inf)
    if attn_mask is not None:
        scores = scores.where(attn_mask, -torch.inf) if attn_mask.dtype == torch.bool else scores + attn_mask
    return scores.softmax(-1).masked_fill(scores.isneginf(), 0)  # a query that sees no key gives zeros


def _multi_head_weights(*args: Any, **kwargs: Any) -> Tensor:
    """The same call again, asking for each head's weights. Without dropout it draws no random number."""
    given = inspect.signature(F.multi_head_attention_forward).bind(*args, **kwargs).arguments
    fused = not given.get("need_weights", True)
    if (
        fused and given.get("is_causal") and given.get("key_padding_mask") is None
    ):  # the hint replaces the mask
        given["attn_mask"] = _future(len(given["query"]), len(given["key"]), given["query"].device)
    given |= {"dropout_p": 0.0, "need_weights": True, "average_attn_weights": False}
    weights = F.multi_head_attention_forward(**given)[1]
    assert weights is not None
    weights = weights if weights.dim() == 4 else weights[None]
    return weights.nan_to_num() if fused else weights


def _future(queries: int, keys: int, device: torch.device) -> Tensor:
    return torch.ones(queries, keys, dtype=torch.bool, device=device).triu(1)
