"""Which rows of a table's body are samples, as against totals, means and footnotes."""

import re
from functools import lru_cache

import numpy as np

from xl_tobnn.analysis.cells import plain, to_number
from xl_tobnn.files.reading.grid import Grid, Kind
from xl_tobnn.numerics.arrays import Mask

_TOTALS = r"平均[值数數]?|均值|[合小总總共累][计計]|[汇匯][总總]|[总總]和|求和"
# These cannot be the name of a sample or the level of a factor, wherever they stand.
_ALWAYS_SUMMARY = re.compile(
    rf"[总總]?(?:{_TOTALS})|[标標][准準](?:偏?差|[误誤]差?)|[变變][异異]系[数數]|最[大小]值|[极極]差|中位[数數]"
    r"|(?:sub|grand)?totals?|mean"
)
# Excel's Subtotal command puts the group first: 云烟 平均值.
_GROUP_SUMMARY = re.compile(rf".+(?:{_TOTALS})|.+total")
# These can, so they count only under the last sample.
_CLOSING_SUMMARY = re.compile(
    r"最[大小高低]值?|方差|中值|[众眾][数數]|[峰偏]度|[变變]幅|[范範][围圍]|[上下]限|[样樣]本[数數量]|[计計个個][数數]|相[对對][标標][准準]偏差"
    r"|averages?|avg|sum|median|min(?:imum)?|max(?:imum)?|range|count|variance|r?sd|cv|sem?|std|stde?v|standarddeviation"
)
_FOOTNOTE = re.compile(
    r"[#*※]|(?:[备備附]?[注註]|[说說]明|notes?|source)\b|.*:$|[^\d:]{1,12}:.", re.IGNORECASE
)
_CLOSING_ROWS = 30


@lru_cache(maxsize=4096)
def _key(label: str) -> str:
    """Without spaces, a unit, a colon or "± SD"."""
    return re.sub(r"\(.*\)|±.*|[\s:%.]", "", plain(label).casefold())


def _first_filled(grid: Grid, row: int, columns: range) -> int:
    return columns.start + int(np.argmax(grid.kinds[row, columns.start : columns.stop] > Kind.MARK))


def last_sample(grid: Grid, rows: range, columns: range) -> int:
    """The last row that is not a footnote. A footnote may hold a date or a count."""
    kinds = grid.kinds[rows.start : rows.stop, columns.start : columns.stop]
    values = kinds >= Kind.DATE
    data = np.flatnonzero(values.any(axis=1))
    usual = values[data[:1000]].mean(axis=0) >= 0.5 if len(data) else np.zeros(len(columns), bool)
    for row in data[:0:-1].tolist():
        first = _first_filled(grid, rows.start + row, columns)
        if grid.kinds[rows.start + row, first] != Kind.TEXT or (values[row] | ~usual).all():
            return rows.start + row
        sparse = 2 * (kinds[row, usual] > Kind.TEXT).sum() < usual.sum()
        worded = _FOOTNOTE.match(plain(str(grid.cells[rows.start + row, first])))
        set_apart = not kinds[row - 1].any() and (kinds[row, usual] == Kind.TEXT).any()
        if not (worded or (sparse and (usual[first - columns.start] or set_apart))):
            return rows.start + row
    return rows.start + int(data[0]) if len(data) else rows.stop - 1


def summary_rows(grid: Grid, rows: np.ndarray, columns: range) -> dict[int, str]:
    """The rows that hold statistics of the others, each with its label."""
    kinds = grid.kinds[rows, columns.start : columns.stop]
    cells = grid.cells[rows, columns.start : columns.stop]
    found: dict[int, str] = {}
    # A label stands left of the measurements; on their right, 平均 is a remark about a sample.
    is_label = (kinds == Kind.TEXT) & (
        np.cumsum(kinds >= Kind.UNUSABLE, axis=1) <= (kinds[:, :1] == Kind.NUMBER)
    )
    for column in np.flatnonzero(is_label.any(axis=0)).tolist():
        labels = cells[:, column]
        for label in _possible_summaries(set(labels[is_label[:, column]].tolist())):
            for at in np.flatnonzero((labels == label) & is_label[:, column]).tolist():
                leads = not kinds[at, :column].any()
                if _ALWAYS_SUMMARY.fullmatch(_key(label)) or (
                    leads and _GROUP_SUMMARY.fullmatch(_key(label))
                ):
                    found[at] = label
    if 2 * sum(not _ALWAYS_SUMMARY.fullmatch(_key(label)) for label in found.values()) > len(rows):
        # Too many to be subtotals: the samples themselves are means, of a year or a site.
        found = {at: label for at, label in found.items() if _ALWAYS_SUMMARY.fullmatch(_key(label))}
    found |= _closing_rows(cells, kinds, is_label, found)
    return {} if len(found) == len(rows) else {int(rows[at]): found[at] for at in sorted(found)}


def _possible_summaries(labels: set[object]) -> list[str]:
    """A cheap sieve, since a column of ids has as many labels as rows."""
    sieve = re.compile("[均计計总總和差数數值]|total|mean", re.IGNORECASE)
    return [label for label in labels if isinstance(label, str) and sieve.search(label)]


def _closing_rows(
    cells: np.ndarray, kinds: np.ndarray, is_label: Mask, known: dict[int, str]
) -> dict[int, str]:
    found = {}
    numbered = (kinds[:, 0] == Kind.NUMBER).mean() > 0.5
    for at in range(len(cells) - 1, max(0, len(cells) - _CLOSING_ROWS), -1):
        column = int(np.argmax(is_label[at]))
        label = str(cells[at, column]) if is_label[at, column] else ""
        once = (cells[:, column] == label).sum() == 1
        follows_summary = (
            any(0 < at - other < 10 for other in known) and numbered and kinds[at, 0] == Kind.TEXT
        )
        if (once and _CLOSING_SUMMARY.fullmatch(_key(label))) or follows_summary:
            found[at] = label
        elif not label and _is_unlabelled_summary(cells, kinds, at, known):
            found[at] = ""
        elif at not in known and (kinds[at] >= Kind.DATE).any():
            break
    return found


def _is_unlabelled_summary(cells: np.ndarray, kinds: np.ndarray, at: int, known: dict[int, str]) -> bool:
    """AutoSum leaves no label. Such a row's numbers are the sums or means of their columns."""
    columns = np.flatnonzero(kinds[at] == Kind.NUMBER)
    if at < 3 or len(columns) < 2:
        return False
    samples = np.setdiff1d(np.arange(at), list(known))
    sums = means = True
    for column in columns:
        above = cells[samples, column][kinds[samples, column] == Kind.NUMBER].tolist()
        numbers = np.array([cell if type(cell) is float else to_number(cell) for cell in above], float)
        shown = to_number(cells[at, column]) or 0.0
        if len(numbers) < 3:
            return False
        rounding = 0.51 * 10.0 ** -len(f"{shown:.10g}".partition(".")[2])
        sums &= abs(shown - numbers.sum()) <= rounding < np.abs(numbers).mean()
        means &= abs(shown - numbers.mean()) <= rounding
        if not (sums or means):
            return False
    # The centre point of a designed experiment is also a mean, but it has an id.
    return sums or bool(not kinds[at, 0] and kinds[samples, 0].all())
