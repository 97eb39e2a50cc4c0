"""Everything that one forward pass computed for one text."""

import json
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import save_as
from transformer_viz.core.language import tr
from transformer_viz.core.saturation import saturation
from transformer_viz.core.spec import ATTENTION, KINDS, Kind, Stack, attention_site
from transformer_viz.core.words import follows_break, token_label

if TYPE_CHECKING:
    import pandas as pd

START_TOKEN = "<start>"
FORMAT_VERSION = 2
# A decoder row reads one token and predicts the next, so either can label it.
Rows = Literal["predicted", "read"]


@dataclass(frozen=True)
class Stream:
    """A row of tokens: sub-word pieces, where `▁` opens a word."""

    ids: list[int]
    tokens: list[str]
    special: list[bool]  # true for a token that is no part of the text, such as </s> or a task prefix
    language: str = ""

    def shifted_right(self, start_id: int) -> "Stream":
        """What a translator's decoder reads while it predicts these."""
        ids, tokens, special = self.ids[:-1], self.tokens[:-1], self.special[:-1]
        return Stream([start_id, *ids], [START_TOKEN, *tokens], [True, *special], self.language)


@dataclass(frozen=True, eq=False)
class Trace:
    """One pass: what each stack read, what was predicted, and the value at every hook site.

    The target is a translation, a text's next tokens, or the words behind its masks. The last stack's
    position `target_rows[i]` predicts `target.tokens[i]`.
    """

    source_text: str
    text: str
    streams: dict[Stack, Stream] = field(repr=False)
    target: Stream = field(repr=False)
    target_rows: list[int] = field(repr=False)
    log_probs: Tensor = field(repr=False)  # of each target token
    sites: dict[str, Tensor] = field(repr=False)  # without the batch axis
    logits: Tensor | None = field(default=None, repr=False)  # [position, vocabulary], of the last stack
    score_factor: float = field(default=1.0, repr=False)  # of all ScaleScores edits together
    edited_sites: list[str] = field(default_factory=list, repr=False)  # where any other edit acted

    @property
    def source(self) -> Stream:
        """What the first stack read."""
        return next(iter(self.streams.values()))

    @property
    def read(self) -> Stream:
        """What the last stack read."""
        return next(reversed(self.streams.values()))

    source_ids = property(lambda self: self.source.ids)
    source_tokens = property(lambda self: self.source.tokens)
    source_special = property(lambda self: self.source.special)
    source_language = property(lambda self: self.source.language)
    target_ids = property(lambda self: self.target.ids)
    target_tokens = property(lambda self: self.target.tokens)
    target_special = property(lambda self: self.target.special)
    target_language = property(lambda self: self.target.language)
    read_tokens = property(lambda self: self.read.tokens)

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The kinds of attention that the model has."""
        return tuple(kind for kind in KINDS if attention_site(kind, 0, "weights") in self.sites)

    @cached_property
    def attention(self) -> dict[Kind, Tensor]:
        """The weights of each kind of attention that the model has, as `[layer, head, query, key]`."""
        return {kind: self.stack(kind, "weights") for kind in self.kinds}

    def stack(self, kind: Kind, name: str) -> Tensor:
        """One attention site, such as "q" or "scores", with the layers as the first axis."""
        if kind not in KINDS or attention_site(kind, 0, name) not in self.sites:
            raise InputError(
                tr(
                    "There is no site {name!r} in {kind!r} attention. Kinds: {kinds}.",
                    name=name,
                    kind=kind,
                    kinds=", ".join(self.kinds),
                )
            )
        layers: list[Tensor] = []
        while (site := attention_site(kind, len(layers), name)) in self.sites:
            layers.append(self.sites[site])
        return torch.stack(layers)

    def axes(self, kind: Kind, rows: Rows = "predicted") -> tuple[Stream, Stream]:
        """The tokens that label a map's queries and its keys. `rows` matters to a translator alone."""
        if kind not in self.kinds:
            raise InputError(
                tr(
                    "The kind of attention is one of {kinds}, not {kind!r}.",
                    kinds=", ".join(self.kinds),
                    kind=kind,
                )
            )
        if rows not in ("predicted", "read"):
            raise InputError(
                tr('Decoder rows are labelled by the token "predicted" or "read", not {rows!r}.', rows=rows)
            )
        queries, keys = self.streams[ATTENTION[kind].queries], self.streams[ATTENTION[kind].keys]
        return (self.target if rows == "predicted" and queries is not self.source else queries), keys

    def visible(self, kind: Kind) -> Tensor:
        """`[query, key]`: true where the mask lets a query see a key."""
        everything = torch.ones([len(axis.tokens) for axis in self.axes(kind)], dtype=torch.bool)
        return everything.tril() if ATTENTION[kind].causal else everything

    def saturation(self, kind: Kind) -> dict[str, Tensor]:
        """`entropy`, `top_weight`, `saturated`, `score_spread` and `jacobian_norm`, each `[layer, head]`."""
        return saturation(self.stack(kind, "weights"), self.stack(kind, "scores"), self.visible(kind))

    def to_frame(self, kind: Kind | None = None) -> "pd.DataFrame":
        """One row per attention weight, of one kind or all. A translator's queries are the tokens predicted.

        Columns: kind, layer, head, query_position, query, key_position, key, weight.
        """
        import pandas as pd  # slow to import, and tracing does without it

        def table(kind: Kind) -> pd.DataFrame:
            (queries, keys), weights = self.axes(kind), self.attention[kind]
            layer, head, query, key = torch.ones_like(weights).nonzero().T.numpy()
            return pd.DataFrame(
                {"kind": kind, "layer": layer, "head": head}
                | {"query_position": query, "query": pd.Index(queries.tokens).take(query)}
                | {"key_position": key, "key": pd.Index(keys.tokens).take(key)}
                | {"weight": weights.flatten().numpy()}
            )

        return pd.concat(map(table, self.kinds if kind is None else (kind,)), ignore_index=True)

    def to_bertviz(self, kind: Kind | None = None) -> dict[str, Any]:
        """Keyword arguments for BertViz, as in `bertviz.head_view(**trace.to_bertviz())`."""
        kinds = self.kinds if kind is None else (kind,)
        maps = {each: tuple(self.stack(each, "weights")[:, None]) for each in kinds}
        if len(set(map(len, maps.values()))) > 1:
            raise InputError(tr("BertViz cannot show stacks of different depths at once. Choose one kind."))
        if len(self.streams) == 1:
            return {
                "attention": maps[kinds[0]],
                "tokens": bertviz_labels(self.source),
                "prettify_tokens": False,
            }
        return (
            {f"{each}_attention": layers for each, layers in maps.items()}
            | {f"{stack}_tokens": bertviz_labels(stream) for stack, stream in self.streams.items()}
            | {"prettify_tokens": False}
        )

    def _repr_html_(self) -> str:
        # By name, since charts lie in a layer above, and only a notebook should pay for plotly and pandas.
        return import_module("transformer_viz.views.shared.notebook").trace_html(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one safetensors file, with the text and tokens as JSON in its header.

        It replaces a saved trace, and no other file.
        """
        about = {each.name: getattr(self, each.name) for each in fields(self)}
        tensors = {"log_probs": about.pop("log_probs"), "logits": about.pop("logits"), **self.sites}
        header = json.dumps(
            about | {"sites": list(self.sites), "format_version": FORMAT_VERSION}, default=asdict
        )
        unshared = {name: value.contiguous().clone() for name, value in tensors.items() if value is not None}
        save_as(Path(path).expanduser(), safetensors.torch.save(unshared, {"trace": header}), _is_trace)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Trace":
        """Read what `save` wrote. It needs no model, and nothing is unpickled."""
        try:
            with safe_open(Path(path).expanduser(), "pt") as file:
                about = json.loads(file.metadata()["trace"])
                if (version := about.pop("format_version")) in (1, FORMAT_VERSION):
                    tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                    about["sites"] = {site: tensors.pop(site) for site in about["sites"]}
                    return cls(**(_from_format_1 if version == 1 else _from_format_2)(about), **tensors)
        except (AttributeError, KeyError, OSError, SafetensorError, TypeError, ValueError) as error:
            raise InputError(tr("{path} is missing, damaged or not a saved trace.", path=path)) from error
        raise InputError(
            tr(
                "{path} has format version {version!r}, which needs a newer transformer-viz.",
                path=path,
                version=version,
            )
        )


def bertviz_labels(stream: Stream) -> list[str]:
    """BertViz pastes tokens into a script element. An invisible word joiner keeps `<` from opening a tag."""
    return [
        token_label(token, follows_break(stream.tokens, stream.special, at)).replace("<", "<\u2060")
        for at, token in enumerate(stream.tokens)
    ]


def _is_trace(start: bytes) -> bool:
    """A safetensors file opens with its header's length, in eight bytes, and the header with its metadata."""
    return start[8:].startswith(b'{"__metadata__":{"trace":')


def _from_format_2(about: dict[str, Any]) -> dict[str, Any]:
    streams = {stack: Stream(**stream) for stack, stream in about["streams"].items()}
    return about | {"streams": streams, "target": Stream(**about["target"])}


def _from_format_1(about: dict[str, Any]) -> dict[str, Any]:
    """It held a translator's source and target, with neither the logits nor the start token's id."""
    source, target = (
        Stream(**{each.name: about.pop(f"{side}_{each.name}") for each in fields(Stream)})
        for side in ("source", "target")
    )
    streams = {"encoder": source, "decoder": target.shifted_right(start_id=-1)}
    return about | {"streams": streams, "target": target, "target_rows": list(range(len(target.ids)))}
