"""The kinds of value that an option can take. Each reads text, a cell or a Python value alike."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from xl_tobnn.analysis.cells import plain, to_label, to_number
from xl_tobnn.text import Text, listed


@dataclass(frozen=True)
class Kind:
    """`read` returns the value or raises ValueError; `expects` completes "must be …"."""

    read: Callable[[Any], Any]
    expects: Text
    accumulates: bool = False


def word(value: object) -> str:
    """A value as typed, without case, width or spaces."""
    return "".join(plain(str(value)).casefold().split())


def read_number(value: object) -> float:
    """A number; "5%" is 0.05."""
    text = word(value)
    percent = isinstance(value, str) and text.endswith("%")
    found = to_number(text[:-1] if percent else value)
    if found is None or math.isnan(found):
        raise ValueError(value)
    return found / 100 if percent else found


def number(low: float, high: float = math.inf, *, open_low: bool = False, open_high: bool = False) -> Kind:
    def read(value: object) -> float:
        found = read_number(value)
        if not low <= found <= high or (open_low and found == low) or (open_high and found == high):
            raise ValueError(value)
        return found

    bounds = f"{'>' if open_low else '≥'} {low:g}"
    upper = [f"{'<' if open_high else '≤'} {high:g}"] if high < math.inf else []
    return Kind(read, Text("a number {b}", "{b} 的数", b=listed([bounds, *upper], " and ", " 且 ")))


def whole(low: int, high: int = 2**32 - 1) -> Kind:
    def read(value: object) -> int:
        found = read_number(value)
        if not found.is_integer() or not low <= found <= high:
            raise ValueError(value)
        return int(found)

    return Kind(read, Text("a whole number from {a} to {b:,}", "{a} 到 {b:,} 的整数", a=low, b=high))


def choice(*choices: str, aliases: Mapping[str, str] | None = None) -> Kind:
    meanings = {**{name: name for name in choices}, **(aliases or {})}

    def read(value: object) -> str:
        if word(value) not in meanings:
            raise ValueError(value)
        return meanings[word(value)]

    return Kind(read, Text("one of {choices}", "{choices} 之一", choices=listed(choices)))


def _read_yes_no(value: object) -> bool:
    if word(value) in ("yes", "true", "1", "1.0", "on", "是"):
        return True
    if word(value) in ("no", "false", "0", "0.0", "off", "否"):
        return False
    raise ValueError(value)


def _read_label(value: object) -> str:
    label = to_label(value)
    if not label or len(label) > 100 or not label.isprintable():
        raise ValueError(value)
    return label


def split_list(value: object) -> list[str]:
    """Items separated by commas, but not by those inside brackets, as in `钾(干基,%)`."""
    if isinstance(value, list | tuple):
        return [str(item) for item in value]
    items = re.split(r"[,，、](?![^(（]*[)）])", to_label(value) or "")
    return [item.strip() for item in items if item.strip()]


YES_NO = Kind(_read_yes_no, Text("yes or no", "yes 或 no"))
LABEL = Kind(_read_label, Text("a name of up to 100 characters", "不超过 100 个字符的名称"))
NAMES = Kind(
    lambda value: tuple(map(_read_label, split_list(value))),
    Text("column names separated by commas", "以逗号分隔的列名"),
    accumulates=True,
)
