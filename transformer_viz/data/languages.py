"""The languages that corpus names and table headers may mention, and their names."""

# By two-letter code: the three-letter code that Tatoeba uses, the English name, then others for headers.
LANGUAGES = {
    "ar": ("ara", "arabic"),
    "cs": ("ces", "czech"),
    "da": ("dan", "danish", "dansk"),
    "de": ("deu", "german", "deutsch"),
    "el": ("ell", "greek"),
    "en": ("eng", "english", "englisch", "anglais", "英文", "英语"),
    "es": ("spa", "spanish", "español"),
    "fi": ("fin", "finnish", "suomi"),
    "fr": ("fra", "french", "français", "französisch"),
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
    "zh": ("cmn", "chinese", "mandarin", "中文"),
}


def language_name(code: str, unknown: str = "") -> str:
    """`"de"` is "German". Any other code stands for itself, and a blank one gives `unknown`."""
    return LANGUAGES[code][1].capitalize() if code in LANGUAGES else code or unknown
