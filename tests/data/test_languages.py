from transformer_viz.core.language import speaking
from transformer_viz.data.languages import LANGUAGES, language_name, script_language


def test_a_code_gives_its_name_or_stands_for_itself():
    names = [language_name(code, "Source") for code in ("de", "vi", "xx", "")]
    assert names == ["German", "Vietnamese", "xx", "Source"]


def test_every_language_has_a_chinese_name():
    with speaking("zh"):
        assert language_name("de") == "德语"
        assert {script_language(language_name(code)) for code in LANGUAGES} == {"zh"}
