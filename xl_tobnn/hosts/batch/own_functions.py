"""Ordinary functions that formualizer lacks, answers differently from Excel, or would only slow down.

Arguments arrive converted as `signatures` says; the numbers of an M argument are in ascending order.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import Any

import numpy as np

from xl_tobnn import limits
from xl_tobnn.analysis.cells import Cell, Grid
from xl_tobnn.errors import CellError
from xl_tobnn.hosts.batch import gathering
from xl_tobnn.hosts.batch.board import Value
from xl_tobnn.hosts.batch.tree import OMITTED
from xl_tobnn.hosts.batch.values import LONGEST_TEXT, NA, NUM, VALUE, ErrorValue, checked, power, to_number

_ERROR_TYPES = {"#NULL!": 1, "#DIV/0!": 2, "#VALUE!": 3, "#REF!": 4, "#NAME?": 5, "#NUM!": 6, "#N/A": 7}
_ERROR_TYPES |= {"#SPILL!": 9, "#CALC!": 14}


def _rank(number: float, ordered: list[float], ascending: float = 0, *, tie_share: float = 0) -> Cell:
    below, through = bisect_left(ordered, number), bisect_right(ordered, number)
    if below == through:
        return NA
    return (below if ascending else len(ordered) - through) + 1 + tie_share * (through - below - 1)


def _smallest(ordered: list[float], place: float) -> Cell:
    return ordered[int(place) - 1] if 1 <= place <= len(ordered) else NUM


def _largest(ordered: list[float], place: float) -> Cell:
    return ordered[-math.ceil(place)] if 1 <= place <= len(ordered) else NUM


def _frequency(ordered: list[float], bins: Value) -> Grid:
    edges = gathering.numbers([bins])
    counts: dict[float, int] = {}
    counted = 0
    for edge in sorted(set(edges)):
        counts[edge] = bisect_right(ordered, edge) - counted
        counted += counts[edge]
    return [[float(counts.pop(edge, 0))] for edge in edges] + [[float(len(ordered) - counted)]]


def _sum_of_products(*arrays: Value) -> Cell:
    grids = [gathering.grid_of(array) for array in arrays]
    columns = [[c if type(checked(c)) is float else 0.0 for row in grid for c in row] for grid in grids]
    if len({(len(grid), len(grid[0])) for grid in grids}) > 1:
        return VALUE
    factors: Any = zip(*columns, strict=True)
    return math.fsum(map(math.prod, factors))


def _matrix(value: Value, square: bool = False) -> Any:
    rows = gathering.grid_of(value)
    if {type(checked(cell)) for row in rows for cell in row} != {float} or (
        square and len(rows) != len(rows[0])
    ):
        raise ErrorValue(VALUE)
    return np.array(rows)


def _cells(matrix: Any) -> Cell | Grid:
    return matrix.tolist() if np.isfinite(matrix).all() else NUM


def _matrix_product(first: Value, second: Value) -> Cell | Grid:
    a, b = _matrix(first), _matrix(second)
    limits.CELLS.check(len(a) * b.shape[1])
    return _cells(a @ b) if a.shape[1] == len(b) else VALUE


def _sequence(*given: Any) -> Cell | Grid:
    rows, columns, start, step = (1.0 if value is OMITTED else value for value in (*given, 1.0, 1.0, 1.0)[:4])
    if rows < 1 or columns < 1:
        return VALUE if min(rows, columns) < 0 else CellError("#CALC!")
    limits.CELLS.check(rows * columns)
    return _cells(start + step * np.arange(int(rows) * int(columns)).reshape(int(rows), -1))


def _repeated(text: str, times: float) -> Cell:
    return text * int(times) if 0 <= times * max(len(text), 1) <= LONGEST_TEXT else VALUE


def _joined(separator: str, skip_empty: bool, *texts: list[str]) -> Cell:
    parts = [text for group in texts for text in group if text or not skip_empty]
    too_long = sum(map(len, parts)) + len(separator) * (len(parts) - 1) > LONGEST_TEXT
    return VALUE if too_long else separator.join(parts)


OWN_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "NA": lambda: NA,
    "TRUE": lambda: True,
    "FALSE": lambda: False,
    "NOT": lambda value: not value,
    "AND": all,
    "OR": any,
    "XOR": lambda values: sum(values) % 2 == 1,
    "ISBLANK": lambda value: value is None,
    "ISNUMBER": lambda value: type(value) is float,
    "ISTEXT": lambda value: isinstance(value, str),
    "ISNONTEXT": lambda value: not isinstance(value, str),
    "ISLOGICAL": lambda value: isinstance(value, bool),
    "ISERROR": lambda value: isinstance(value, CellError),
    "ISERR": lambda value: isinstance(value, CellError) and value != NA,
    "ISNA": lambda value: value == NA,
    "ERROR.TYPE": lambda value: _ERROR_TYPES.get(value.code, NA) if isinstance(value, CellError) else NA,
    "N": lambda value: 0.0 if isinstance(value, str) else to_number(value),
    "T": lambda value: value if isinstance(value, str) else "",
    "VALUE": lambda value: VALUE if isinstance(value, bool) else to_number(value),
    "ABS": abs,
    "SQRT": math.sqrt,
    "LN": math.log,
    "EXP": math.exp,
    "POWER": power,
    "SUM": math.fsum,
    "AVERAGE": lambda numbers: math.fsum(numbers) / len(numbers),
    "MIN": lambda numbers: min(numbers, default=0.0),
    "MAX": lambda numbers: max(numbers, default=0.0),
    "PRODUCT": lambda numbers: math.prod(numbers) if numbers else 0.0,
    "SUMSQ": lambda numbers: math.fsum(number * number for number in numbers),
    "COUNT": gathering.count_numbers,
    "COUNTA": gathering.count_filled,
    "SMALL": _smallest,
    "LARGE": _largest,
    "RANK": _rank,
    "RANK.EQ": _rank,
    "RANK.AVG": lambda *arguments: _rank(*arguments, tie_share=0.5),
    "FREQUENCY": _frequency,
    "SUMPRODUCT": _sum_of_products,
    "TRANSPOSE": lambda array: list(map(list, zip(*gathering.grid_of(array), strict=True))),
    "MMULT": _matrix_product,
    "MINVERSE": lambda array: _cells(np.linalg.inv(_matrix(array, square=True))),
    "MDETERM": lambda array: float(np.linalg.det(_matrix(array, square=True))),
    "SEQUENCE": _sequence,
    "TIME": lambda h, m, s: (h * 3600 + m * 60 + s) % 86_400 / 86_400 if h * 3600 + m * 60 + s >= 0 else NUM,
    "LEN": len,
    "REPLACE": lambda old, at, n, new: old[: at - 1] + new + old[at - 1 + n :] if at > 0 <= n else VALUE,
    "REPT": _repeated,
    "CONCATENATE": lambda *texts: "".join(texts),
    "CONCAT": lambda *texts: _joined("", True, *texts),
    "TEXTJOIN": _joined,
}
