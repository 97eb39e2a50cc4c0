"""What the manual of a release showed keeps working: its calls, fields, flags, routes and outputs.

`python -m tests.test_promises` prints what today's manual shows, for the next release's fixture.
"""

import argparse
import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import pytest
import torch

import transformer_viz as tv
from transformer_viz.cli import COMMANDS

ROOT = Path(__file__).parents[1]
RELEASE = ROOT / "tests" / "fixtures" / "release.json"
FIELDS = {
    "info": "family shape source_language target_language target_languages encoder_layers decoder_layers "
    "heads key_heads d_model d_ff d_k d_v vocab_size max_positions parameters score_divisor embedding_scale "
    "positions norm",
    "translation": "text tokens ids log_probs score complete",
    "trace": "source_text text source_tokens target_tokens read_tokens source_special target_special "
    "log_probs",
}


def manual():
    return "\n".join(page.read_text("utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))


def shown_calls():
    """The public names, and the methods of the public classes, that the manual calls."""
    names = [*tv.__all__, *(f"figures.{name}" for name in tv.figures.__all__)]
    for owner in ("Translator", "Generator", "Filler", "Classifier", "Trace", "AttentionMaps"):
        methods = inspect.getmembers(getattr(tv, owner, None), callable)
        names += [f"{owner}.{name}" for name, _ in methods if not name.startswith("_")]
    text = manual()
    return [name for name in names if re.search(rf"[`.]{name.rpartition('.')[2]}\(", text)]


def arguments(name):
    function = tv
    for part in name.split("."):
        function = getattr(function, part)
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name[:3] != "on_"]
    return [[each.name, each.kind.name, repr(each.default).replace(str(ROOT), ".")] for each in parameters]


def flags(command):
    parser = argparse.ArgumentParser()
    import_module(f"transformer_viz.cli.{command}").add_arguments(parser)
    return [flag for action in parser._actions for flag in action.option_strings]


def outputs():
    model, edits = tv.load("twin-baseline"), [tv.AblateHead("cross", 1, 0), tv.ScaleScores(1.5)]
    text = "A man in a blue hat reads."
    trace = model.trace(text, edits=edits)
    values = {"info": model.info, "translation": model.translate(text), "trace": trace}
    found = {f"{name}.{f}": getattr(values[name], f) for name in FIELDS for f in FIELDS[name].split()}
    found["sites"] = [f"{site} {list(value.shape)}" for site, value in trace.sites.items()]
    found["site norms"] = [value.norm().item() for value in trace.sites.values()]
    found["score"] = model.score([text, "A dog."], ["Ein Mann.", "Ein Hund läuft."], edits)
    found["columns"], found["bertviz"] = list(trace.to_frame()), sorted(trace.to_bertviz())
    return json.loads(json.dumps(found, default=torch.Tensor.tolist))


@pytest.fixture(scope="module")
def released():
    return json.loads(RELEASE.read_text("utf-8"))


def test_every_call_takes_its_old_arguments_and_needs_no_new_ones(released):
    for name, old in released["calls"].items():
        new = arguments(name)
        for each, was in zip(new, old, strict=False):
            if "_empty" in was[2]:
                each[2] = was[2]  # an argument may gain a default
        positional = [each for each in old if "POSITIONAL" in each[1]]
        assert new[: len(positional)] == positional, name
        assert all(each in new for each in old), name
        assert all("_empty" not in each[2] or "VAR" in each[1] for each in new if each not in old), name


def test_every_flag_and_route_is_still_there(released):
    for command, old in released["flags"].items():
        assert set(old) <= set(flags(command))
    assert set(released["routes"]) <= {page.stem for page in (ROOT / "pages").glob("*.py")}


def test_a_model_gives_what_it_gave(released):
    now = outputs()
    for name, old in released["outputs"].items():
        inexact = name.endswith(("log_probs", "score", "norms"))
        assert now[name] == (pytest.approx(old, rel=1e-3, abs=1e-4) if inexact else old), name


if __name__ == "__main__":
    shown = set(re.findall(r"--[\w-]+", manual()))
    surface = {
        "calls": {name: arguments(name) for name in shown_calls()},
        "flags": {command: sorted(shown.intersection(flags(command))) for command in ("app", *COMMANDS)},
        "routes": sorted(page.stem for page in (ROOT / "pages").glob("*.py")),
        "outputs": outputs(),
    }
    print(json.dumps(surface, ensure_ascii=False))
