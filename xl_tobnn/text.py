"""Words for users. A `Text` cannot be made without both languages, so neither can be forgotten."""

import locale
import os
import re
from collections.abc import Iterable
from typing import Literal

Lang = Literal["en", "zh"]

_CHINESE = re.compile("[\u3400-\u9fff]")


class Text:
    """One message in English and Simplified Chinese.

    Keyword values fill `{placeholders}` in both halves; a value that is a `Text` follows the language.
    """

    __slots__ = ("en", "zh")

    def __init__(self, en: str, zh: str, /, **values: object) -> None:
        self.en = _filled(en, values, "en")
        self.zh = _filled(zh, values, "zh")

    def say(self, lang: Lang) -> str:
        return self.zh if lang == "zh" else self.en

    def __add__(self, other: "Text") -> "Text":
        """Two sentences, one after the other."""
        return Text(f"{self.en} {other.en}", self.zh + other.zh)

    def __repr__(self) -> str:
        return f"Text({self.en!r}, {self.zh!r})"


def _filled(template: str, values: dict[str, object], lang: Lang) -> str:
    if not values:
        return template
    return template.format_map({k: v.say(lang) if isinstance(v, Text) else v for k, v in values.items()})


def say(words: object, lang: Lang) -> str:
    return words.say(lang) if isinstance(words, Text) else str(words)


def listed(items: Iterable[object], en: str = ", ", zh: str = "、") -> Text:
    items = list(items)
    return Text(en.join(say(item, "en") for item in items), zh.join(say(item, "zh") for item in items))


def some(items: Iterable[object], most: int = 8) -> Text:
    """The first `most` as a list, with an ellipsis if there are more."""
    items = list(items)
    return listed(items if len(items) <= most else [*items[:most], "…"])


def language_of(names: Iterable[object]) -> Lang:
    """Chinese when any of the names is."""
    return "zh" if any(isinstance(name, str) and _CHINESE.search(name) for name in names) else "en"


def system_language() -> Lang:
    """The language for words that no header decides, such as help. TOBNN_LANG overrides the locale."""
    setting = os.environ.get("TOBNN_LANG") or locale.setlocale(locale.LC_CTYPE)
    return "zh" if setting.lower().startswith(("zh", "chinese")) else "en"


def shortened(words: str, limit: int) -> str:
    """At most `limit` characters, cut after a word or a Chinese punctuation mark, with an ellipsis."""
    if len(words) <= limit:
        return words
    cut = max(words.rfind(mark, 0, limit) for mark in " ，。；、")
    return words[: cut if cut > limit // 2 else limit - 1] + "…"
