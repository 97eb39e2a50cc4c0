"""The languages that corpus names and table headers may mention, and their names."""

import re

from transformer_viz.core.language import marked, tr

# By two-letter code: the three-letter code that Tatoeba uses, the English name, then others for headers.
LANGUAGES = {
    "ar": ("ara", "arabic"),
    "cs": ("ces", "czech"),
    "da": ("dan", "danish", "dansk"),
    "de": ("deu", "german", "deutsch"),
    "el": ("ell", "greek"),
    "en": ("eng", "english", "英語"),
    "es": ("spa", "spanish", "español"),
    "fi": ("fin", "finnish", "suomi"),
    "fr": ("fra", "french", "français"),
    "he": ("heb", "hebrew"),
    "hi": ("hin", "hindi"),
    "hu": ("hun", "hungarian"),
    "it": ("ita", "italian", "italiano"),
    "ja": ("jpn", "japanese", "日本語"),
    "ko": ("kor", "korean"),
    "nl": ("nld", "dutch", "nederlands"),
    "pl": ("pol", "polish", "polski"),
    "pt": ("por", "portuguese", "português"),
    "ro": ("ron", "romanian"),
    "ru": ("rus", "russian", "русский"),
    "sv": ("swe", "swedish", "svenska"),
    "tr": ("tur", "turkish"),
    "uk": ("ukr", "ukrainian"),
    "vi": ("vie", "vietnamese"),
    "zh": ("cmn", "chinese", "mandarin", "中文", "汉语", "漢語", "简体中文"),
}
NAMES = {
    "ar": marked("Arabic"),
    "cs": marked("Czech"),
    "da": marked("Danish"),
    "de": marked("German"),
    "el": marked("Greek"),
    "en": marked("English"),
    "es": marked("Spanish"),
    "fi": marked("Finnish"),
    "fr": marked("French"),
    "he": marked("Hebrew"),
    "hi": marked("Hindi"),
    "hu": marked("Hungarian"),
    "it": marked("Italian"),
    "ja": marked("Japanese"),
    "ko": marked("Korean"),
    "nl": marked("Dutch"),
    "pl": marked("Polish"),
    "pt": marked("Portuguese"),
    "ro": marked("Romanian"),
    "ru": marked("Russian"),
    "sv": marked("Swedish"),
    "tr": marked("Turkish"),
    "uk": marked("Ukrainian"),
    "vi": marked("Vietnamese"),
    "zh": marked("Chinese"),
}

_HAN = re.compile(r"[\u4e00-\u9fff]")
_KANA = re.compile(r"[\u3040-\u30ff]")
_LATIN_WORD = re.compile(r"[A-Za-z]+")


def language_name(code: str, unknown: str = "") -> str:
    """`"de"` is "German", or 德语. Any other code stands for itself, and a blank one gives `unknown`."""
    return tr(NAMES[code]) if code in NAMES else code or unknown


def script_language(text: str) -> str:
    """By its characters alone: "zh" for Chinese, "en" for any Latin letters, and otherwise blank."""
    characters, words = len(_HAN.findall(text)), len(_LATIN_WORD.findall(text))
    if characters:
        return "zh" if characters > words and not _KANA.search(text) else ""
    return "en" if words else ""
