"""Large matrix products on AMD's CPUs with AVX-512.

torch gives single-precision products to MKL, which uses AVX-512 on Intel's CPUs alone. oneDNN, which
torch also contains, uses it on AMD's too, and is twice as fast there. On Intel's it is slower than MKL.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

_ONEDNN_IS_FASTER = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and "AMD" in torch.cpu.get_capabilities()["cpu_name"]
)
_SMALLEST = 2**23  # multiplications: oneDNN compiles a kernel for each new shape, in half a millisecond
_torch_linear = F.linear


def quick_products(device: torch.device) -> AbstractContextManager[object]:
    """Within it, this thread's linear layers use `linear`."""
    return _QuickProducts() if _ONEDNN_IS_FASTER and device.type == "cpu" else nullcontext()


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`, whose names it keeps."""
    if weight.dim() == 2 and _pays(input, len(weight)):
        return _Linear.apply(input, weight, bias)
    return _torch_linear(input, weight, bias)


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` for two matrices, where no gradient is needed."""
    if not _pays(left, right.size(1)):
        return left @ right
    if not left.is_contiguous() and right.numel() < left.numel():  # oneDNN would copy the larger one
        return _onednn(right.T, left).T
    return _onednn(left, right.T)


def _pays(rows: Tensor, columns: int) -> bool:
    single_on_cpu = rows.is_cpu and rows.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return _ONEDNN_IS_FASTER and single_on_cpu and rows.numel() * columns >= _SMALLEST


def _onednn(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _onednn(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        x, weight = ctx.saved_tensors
        grad = grads[0].reshape(-1, len(weight))
        bias_grad = grad.sum(0) if ctx.needs_input_grad[2] else None
        return product(grad, weight).reshape(x.shape), product(grad.T, x.reshape(len(grad), -1)), bias_grad


class _QuickProducts(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return (linear if func is _torch_linear else func)(*args, **kwargs or {})
