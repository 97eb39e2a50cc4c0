"""The models on offer, and who may open what."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from transformer_viz.app import serving
from transformer_viz.backends.huggingface.catalogue import CATALOGUE, Group
from transformer_viz.backends.huggingface.families import read_config, read_json
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr
from transformer_viz.data.languages import language_name
from transformer_viz.generate.loading import DEFAULT_MODEL, HUGGING_FACE_PREFIX, shipped_models
from transformer_viz.store.checkpoint import CONFIG_FILE, WEIGHTS_FILE, is_checkpoint

GROUPS: dict[Group, str] = {
    "encoder-decoder": marked("Translator"),
    "decoder": marked("Decoder"),
    "chat": marked("Chat model"),
    "encoder": marked("Encoder"),
    "classifier": marked("Classifier"),
}
_TWINS = {
    "baseline": marked("Twin: baseline"),
    "no-positions": marked("Twin: no-positions"),
    "unscaled": marked("Twin: unscaled"),
}


class Offer(NamedTuple):
    label: str
    group: Group | None = "encoder-decoder"  # None until it is open

    @property
    def label_in_group(self) -> str:
        return f"{tr(GROUPS[self.group])} · {self.label}" if self.group else self.label


def offered_models() -> dict[str, Offer]:
    """By name, and in groups."""
    shipped = sorted(shipped_models(), key=lambda name: (name != DEFAULT_MODEL, name.startswith("twin")))
    offers = {name: Offer(_shipped_label(name)) for name in shipped} | _listed_folders(shipped)
    for name in serving.allowed_models():
        offers.setdefault(name, Offer(name, None))
    local = serving.on_loopback()
    for name, entry in CATALOGUE.items():
        if local or name in offers:
            offers[name] = Offer(f"{entry.label}, {entry.megabytes} MB", entry.group)
    return dict(sorted(offers.items(), key=lambda item: [*GROUPS, None].index(item[1].group)))


def listed_models() -> dict[str, str]:
    """Each model on offer, by name, with its label."""
    return {name: offer.label for name, offer in offered_models().items()}


def may_open(name: str) -> bool:
    """A listed model; or, on loopback, any folder or Hugging Face id."""
    if name in shipped_models() or name in offered_models():
        return True
    try:
        own = name.startswith(HUGGING_FACE_PREFIX) or (bool(name) and Path(name).expanduser().is_dir())
    except (OSError, RuntimeError):  # no folder could have that name
        return False
    return own and serving.on_loopback()


def model_meant(typed: str, labels: dict[str, str]) -> str | None:
    """What Enter in the model list stands for: a model by its name, or else the first label that fits."""
    if typed in labels:
        return typed
    typed = typed.strip()
    own = typed if may_open(typed) else None
    if own and (own.startswith(HUGGING_FACE_PREFIX) or is_checkpoint(Path(own).expanduser())):
        return own
    words = typed.casefold()
    fitting = (name for name, label in labels.items() if words and words in f"{label} {name}".casefold())
    return next(fitting, own)


def _listed_folders(shipped: list[str]) -> dict[str, Offer]:
    """The models under the operator's folders, each once. Those whose labels clash go by their paths."""
    found: dict[Path, tuple[str, Offer]] = {}
    for root in serving.checkpoint_folders():
        folders = (weights.parent for depth in range(3) for weights in root.glob("*/" * depth + WEIGHTS_FILE))
        for folder in sorted(filter(is_checkpoint, folders)):
            name, group = _name_and_group(folder, shipped)
            label = str(root.resolve().name / folder.relative_to(root))
            found.setdefault(folder.resolve(), (name, Offer(label, group)))
    uses = Counter(offer.label for _, offer in found.values())
    return {
        name: offer if uses[offer.label] == 1 else Offer(name, offer.group) for name, offer in found.values()
    }


def _name_and_group(folder: Path, shipped: list[str]) -> tuple[str, Group | None]:
    """The name is what `load` opens the folder by."""
    name = f"./{folder}" if str(folder) in shipped else str(folder)
    with suppress(InputError):  # opening it will say what is wrong
        if "model_type" not in read_json(folder / CONFIG_FILE):
            return name, "encoder-decoder"
        name = f"{HUGGING_FACE_PREFIX}{folder}"
        spec = read_config(folder, name)[1]
        if spec.shape == "decoder" and not spec.labels and _has_chat_template(folder):
            return name, "chat"
        return name, "classifier" if spec.labels else spec.shape
    return name, None


def _has_chat_template(folder: Path) -> bool:
    """Told from the files, since opening each listed folder's tokenizer would take seconds."""
    settings = folder / "tokenizer_config.json"
    return (folder / "chat_template.jinja").is_file() or (
        settings.is_file() and bool(read_json(settings).get("chat_template"))
    )


def _shipped_label(name: str) -> str:
    source, _, target = name.partition("-")
    if source == "twin":
        return tr(_TWINS.get(target, name))
    return f"{language_name(source)} → {language_name(target)}"
