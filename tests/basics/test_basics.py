"""The gate for the shipped translators. What they get wrong stays here, as a strict expected failure."""

from functools import cache

import pytest

from tests.basics.checks import FAILING, checks_of, lost_kinds, translations
from transformer_viz.generate.loading import shipped_models

TRANSLATORS = [name for name in shipped_models() if not name.startswith("twin")]
translated = cache(translations)


def case(name, check):
    fails = pytest.mark.xfail(check.text in FAILING[name], reason="the weights get this wrong", strict=True)
    return pytest.param(name, check, marks=fails, id=f"{name}: {check.text}")


@pytest.mark.parametrize(("name", "check"), [case(name, c) for name in TRANSLATORS for c in checks_of(name)])
def test_a_shipped_translator_gets_the_basics_right(name, check):
    assert check.holds(translation := translated(name, name)[check]), translation


def test_weights_may_trade_checks_within_a_kind_but_not_lose_a_kind():
    passing = [check for check in checks_of("en-de") if check.text not in FAILING["en-de"]]
    mended = next(check for check in checks_of("en-de") if check.text in FAILING["en-de"])
    broken = next(check for check in passing if check.kind == mended.kind)
    failing = {*FAILING["en-de"], broken.text}
    assert lost_kinds("en-de", failing) == [broken.kind]
    assert lost_kinds("en-de", failing - {mended.text}) == []
