from transformer_viz.core.wording import counted, decimal, percent, signed


def test_one_is_singular():
    assert [counted(n, "pair") for n in (0, 1, 2000)] == ["0 pairs", "1 pair", "2,000 pairs"]


def test_what_rounds_to_zero_has_no_sign():
    assert [signed(x, 3) for x in (-0.0004, 0.0004, -0.25, 0.25)] == ["0.000", "0.000", "−0.250", "+0.250"]
    assert [decimal(x) for x in (-0.004, -1, 1)] == ["0.00", "−1.00", "1.00"]


def test_only_nothing_is_zero_percent():
    assert [percent(x, 2) for x in (0, 0.00003, 0.5)] == ["0.00%", "<0.01%", "50.00%"]
    assert percent(0.004) == "<1%"
