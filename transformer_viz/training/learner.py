"""One optimiser step (§5.3), the same on a CPU, on a GPU and over many processes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.nn.utils import clip_grad_norm_, get_total_norm

from transformer_viz.data.batches import Batch
from transformer_viz.model import Transformer
from transformer_viz.model.fast.products import quick_products
from transformer_viz.training.loss import projected_loss
from transformer_viz.training.muon import Muon
from transformer_viz.training.processes import Processes
from transformer_viz.training.sampled_loss import sampled_loss
from transformer_viz.training.settings import TrainSettings

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_CPU_PASS = 2048  # tokens per thread: a pass of this size keeps its activations in the CPU's cache


class Learner:
    """A model with its optimiser. `step` never waits for the device; reading its figures does."""

    def __init__(
        self, model: Transformer, settings: TrainSettings, processes: Processes, chances: Tensor | None = None
    ) -> None:
        """With `chances`, one a piece, the loss is estimated from a sample of the vocabulary."""
        self.model, self.settings, self.processes = model.to(processes.device), settings, processes
        device = processes.device
        self.precision = _best_precision(device) if settings.precision == "auto" else settings.precision
        if device.type == "cuda":
            torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every batch shape
        if settings.compile:
            for layer in (*model.encoder, *model.decoder):  # alike layers share one compilation
                layer.compile(dynamic=True)

        loss = projected_loss if chances is None else partial(sampled_loss, chances=chances.to(device))
        self.objective: nn.Module = _Objective(
            model, partial(loss, smoothing=settings.label_smoothing)
        ).train()
        if processes.count > 1:
            self.objective = DistributedDataParallel(self.objective)
        self.parameters = list(model.parameters())
        self.optimizers = _optimizers(model, settings.optimizer, self.precision)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.precision == "fp16")
        self.totals = torch.zeros(2, device=device)  # loss and NLL, summed since they were last reset
        self.gradient_norms: dict[str, Tensor] = {}

    def step(self, step: int, batches: Sequence[Batch], tokens: int, measure: bool = False) -> None:
        """Learn from this process's `batches`. `tokens` counts the step's target tokens in all processes."""
        processes = self.processes
        # Dropout depends on the seed, the step and the process alone, so no random state needs saving.
        torch.manual_seed(hash((self.settings.seed, step, processes.rank)))
        if processes.device.type == "cpu":
            batches = cpu_passes(batches)
        for parameter in self.parameters:
            parameter.grad = None
        for index, batch in enumerate(batches):
            wait = isinstance(self.objective, DistributedDataParallel) and index < len(batches) - 1
            with self.objective.no_sync() if wait else nullcontext():  # type: ignore[operator]
                with self._arithmetic():
                    loss, nll = self.objective(batch.source, batch.target, batch.scored)
                # Every token weighs the same, wherever it is; DDP divides by the number of processes.
                self.scaler.scale(loss * (processes.count / tokens)).backward()
            self.totals += torch.stack([loss.detach(), nll])

        for optimizer in self.optimizers.values():
            self.scaler.unscale_(optimizer)
        if measure:
            named = self.model.named_parameters()
            self.gradient_norms = {
                "grad_norm": _gradient_norm(self.model.parameters()),
                "qk_grad_norm": _gradient_norm(
                    p for n, p in named if n.endswith(("query.weight", "key.weight"))
                ),
            }
        if self.settings.clip_norm:
            clip_grad_norm_(self.parameters, self.settings.clip_norm)
        rate = self.settings.rate(step)
        if self.settings.weight_decay:
            matrices = [parameter.data for parameter in self.parameters if parameter.dim() == 2]
            torch._foreach_mul_(matrices, 1 - rate * self.settings.weight_decay)
        for optimizer in self.optimizers.values():
            optimizer.param_groups[0]["lr"] = rate
            self.scaler.step(optimizer)
        self.scaler.update()

    def _arithmetic(self) -> AbstractContextManager[object]:
        device = self.processes.device
        if self.precision != "fp32":
            return torch.autocast(device.type, _DTYPES[self.precision])
        return nullcontext() if self.settings.compile else quick_products(device)

    def is_finite(self) -> bool:
        return bool(get_total_norm([self.totals, *self.model.parameters()]).isfinite())

    def state(self) -> dict[str, Tensor]:
        state = {f"model/{name}": tensor for name, tensor in self.model.state_dict().items()}
        for kind, optimizer in self.optimizers.items():
            for index, moments in optimizer.state_dict()["state"].items():
                state |= {f"{kind}/{index}/{name}": tensor for name, tensor in moments.items()}
        steady_steps = torch.tensor(self.scaler.state_dict().get("_growth_tracker", 0))
        return state | {"loss_scale": torch.tensor(self.scaler.get_scale()), "loss_scale_age": steady_steps}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        def under(prefix: str) -> dict[str, Tensor]:
            return {
                name.removeprefix(prefix): value for name, value in state.items() if name.startswith(prefix)
            }

        self.model.load_state_dict(under("model/"))
        for kind, optimizer in self.optimizers.items():
            saved = optimizer.state_dict()
            saved["state"] = {i: under(f"{kind}/{i}/") for i in saved["param_groups"][0]["params"]}
            optimizer.load_state_dict(saved)
        # A scale of 1 was saved without fp16. In fp16 it would round the small gradients to zero.
        if (scale := state["loss_scale"].item()) != 1:
            scaling = {"scale": scale, "_growth_tracker": int(state.get("loss_scale_age", 0))}
            self.scaler.load_state_dict(self.scaler.state_dict() | scaling)


def cpu_passes(batches: Iterable[Batch]) -> list[Batch]:
    return [part for batch in batches for part in batch.split(_CPU_PASS * torch.get_num_threads())]


class _Objective(nn.Module):
    """The loss as a module, so that DDP sees every use of the weights."""

    def __init__(self, model: Transformer, loss: Callable[..., tuple[Tensor, Tensor]]) -> None:
        super().__init__()
        self.model, self.loss = model, loss

    def forward(self, source: Tensor, target: Tensor, scored: Tensor) -> tuple[Tensor, Tensor]:
        states = self.model.states(source, target).flatten(0, 1).index_select(0, scored)
        return self.loss(states, self.model.embeddings.tokens.weight, target.flatten()[scored])


def _optimizers(model: Transformer, name: str, precision: str) -> dict[str, torch.optim.Optimizer]:
    """Muon takes the layers' matrices alone. Adam keeps the embeddings, biases and norms."""
    linear = [module.weight for module in model.modules() if isinstance(module, nn.Linear)]
    by_muon = set(linear) if name == "muon" else set()
    by_adam = [parameter for parameter in model.parameters() if parameter not in by_muon]
    adam = torch.optim.Adam(by_adam, betas=(0.9, 0.98), eps=1e-9, fused=True)
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    return {"adam": adam, "muon": Muon(linear, dtype)} if by_muon else {"adam": adam}


def _best_precision(device: torch.device) -> str:
    if device.type != "cuda":
        return "fp32"
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"


def _gradient_norm(parameters: Iterable[Tensor]) -> Tensor:
    return get_total_norm([parameter.grad for parameter in parameters if parameter.grad is not None])
