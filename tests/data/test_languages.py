from transformer_viz.data.languages import language_name


def test_a_code_gives_its_name_or_stands_for_itself():
    assert [language_name(code, "Source") for code in ("de", "vi", "xx", "")] == [
        "German",
        "Vietnamese",
        "xx",
        "Source",
    ]
