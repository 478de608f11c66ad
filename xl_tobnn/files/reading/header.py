"""Column names from the rows above the data: one row, two merged rows, a row of units."""

import re
from collections import Counter
from collections.abc import Sequence

from xl_tobnn.analysis.cells import plain, to_label
from xl_tobnn.analysis.names import is_among, name_and_unit, tidy
from xl_tobnn.files.reading.grid import Grid, Kind

# Case matters: Mg, K and S are elements, and mg, g and s are units.
_UNIT_WORD = (
    r"(?:[%‰]|°[CF]?|[kmμun]?g|[kcmμun]?m|[mμu]?[lL]|[cmμ]?mol|pp[mb]|[kM]?Pa|m?bar|[mμ]S|k?Hz|rpm|CU|min|ms|[sh]"
    r"|t|hm|ha|[毫千微厘]?[克米升]|公斤|摄氏度|[分度支秒天吨亩株个口级]|分钟|小时|points?|pts|cig)(?:\^?[-−]?[123])?"
)
_UNIT = re.compile(rf"\(.*\)|\[.*\]|(?:/|100 ?)?{_UNIT_WORD}(?:[/·⋅. ](?:100 ?)?{_UNIT_WORD})*(?:/\w+)?")
_NO_UNIT = re.compile(r"单位|單位|units?|无|無|无量纲|none", re.IGNORECASE)
_SPACE_IN_CHINESE = re.compile("(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff(（])")

Row = list[str]


def texts(grid: Grid, row: int, columns: range) -> Row:
    """A row as header text, with "" for blanks and blank marks."""
    return [
        _SPACE_IN_CHINESE.sub("", tidy(to_label(grid.cells[row, c]) or "")) if grid.kinds[row, c] else ""
        for c in columns
    ]


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_unit_row(row: Row, above: Sequence[Row]) -> bool:
    units = [i for i, text in enumerate(row) if text and not _NO_UNIT.fullmatch(plain(text).rstrip(":"))]
    known = sum(bool(_UNIT.fullmatch(plain(row[i]))) for i in units)
    named = all(any(other[i] for other in above) for i in units)
    return bool(above) and named and (2 * known >= len(units))


def _is_caption(row: Row) -> bool:
    """A title, or a line of details such as 检测人：张三."""
    return _filled(row) < 2 or any(re.search("[:：]", text) for text in row)


def _repeated(row: Row) -> set[tuple[str, str]]:
    return {key for key, count in Counter(name_and_unit(text) for text in row if text).items() if count > 1}


def find_header(grid: Grid, rows: Sequence[int], columns: range, wanted: Sequence[str]) -> list[int]:
    """Which of the text `rows` just above the data are its header: at most groups, names and units."""
    lines = {row: texts(grid, row, columns) for row in rows}
    rows = list(rows)
    # A lone label between the header and the data names a section or a sample.
    while len(rows) > 1 and _filled(lines[rows[-1]]) == 1 and lines[rows[-1]][0] and len(columns) > 1:
        rows.pop()
    units = []
    if rows and _is_unit_row(lines[rows[-1]], [lines[row] for row in rows[-3:-1]]):
        units = [rows.pop()]
    if len(rows) < 2 or rows[-2] != rows[-1] - 1:
        return rows[-1:] + units
    upper, lower = lines[rows[-2]], lines[rows[-1]]
    spans_both = any(a.top == rows[-2] and a.bottom > rows[-1] and a.left in columns for a in grid.merged)
    completes = not _is_caption(upper) and any(u and not low for u, low in zip(upper, lower, strict=True))
    if spans_both or completes or (_repeated(lower) and not _is_caption(upper)):
        return rows[-2:] + units
    # Two full rows, as in two languages: the one that holds the names asked for.
    if not _is_caption(upper) and _count_among(wanted, upper) > _count_among(wanted, lower):
        return [rows[-2], *units]
    return [rows[-1], *units]


def _count_among(wanted: Sequence[str], row: Row) -> int:
    return sum(is_among(name, row) for name in wanted)


def column_names(grid: Grid, rows: Sequence[int], columns: range) -> Row:
    """A name per column: its lowest header text, led by its group where that alone would not do."""
    lines = [texts(grid, row, columns) for row in rows]
    units = [""] * len(columns)
    if len(lines) > 1 and _is_unit_row(lines[-1], lines[:-1]):
        units = _spread(grid, rows[-1], lines.pop(), columns)
    names = [next(filter(None, column[::-1]), "") for column in zip(*lines, strict=True)]
    if len(lines) > 1:
        groups = _carried_right(lines[-2])
        repeated = _repeated([_with_unit(name, unit) for name, unit in zip(names, units, strict=True)])
        for i, lowest in enumerate(lines[-1]):
            is_number = grid.kinds[rows[len(lines) - 1], columns[i]] == Kind.NUMBER
            if (
                lowest
                and lowest != groups[i]
                and (is_number or name_and_unit(_with_unit(lowest, units[i])) in repeated)
            ):
                names[i] = _SPACE_IN_CHINESE.sub("", tidy(f"{groups[i]} {lowest}"))
            elif lowest and lines[-2][i] and _UNIT.fullmatch(plain(lowest)):
                names[i] = _with_unit(lines[-2][i], lowest)
    return [_with_unit(name, unit) for name, unit in zip(names, units, strict=True)]


def _spread(grid: Grid, row: int, line: Row, columns: range) -> Row:
    """The line with each merged cell's text in all its columns."""
    for area in grid.merged:
        if area.top == row and area.left in columns:
            for column in range(area.left, min(area.right, columns.stop)):
                line[column - columns.start] = line[area.left - columns.start]
    return line


def _carried_right(line: Row) -> Row:
    """A CSV keeps a merged cell's text in its first column only."""
    carried = list(line)
    for i in range(1, len(line)):
        carried[i] = carried[i] or carried[i - 1]
    return carried


def _with_unit(name: str, unit: str) -> str:
    unit = re.sub(r"^[(（\[](.*)[)）\]]$|^/(.*)", r"\1\2", unit)
    if not name or not unit or _NO_UNIT.fullmatch(plain(unit).rstrip(":")):
        return name
    return name if name_and_unit(name)[1] == name_and_unit(f"x({unit})")[1] else f"{name}({unit})"
