"""Where the tables are on a sheet, among titles, legends and footnotes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from xl_tobnn.analysis.names import is_among, name_and_unit
from xl_tobnn.files.reading.grid import Area, Grid, Kind
from xl_tobnn.files.reading.header import column_names, find_header, texts
from xl_tobnn.files.reading.samples import last_sample
from xl_tobnn.numerics.arrays import Ints, Mask

# No header is taller than this, with the blank rows and section labels under it.
_HEADER_REACH = 8


@dataclass(frozen=True)
class Block:
    """A table: its header rows, and the rows and columns of its body."""

    grid: Grid
    header: list[int]
    rows: range
    columns: range

    @property
    def area(self) -> Area:
        return Area(
            min([*self.header, self.rows.start]), self.columns.start, self.rows.stop, self.columns.stop
        )

    @cached_property
    def names(self) -> list[str]:
        return column_names(self.grid, self.header, self.columns) if self.header else []

    @cached_property
    def values(self) -> Mask:
        return self.grid.kinds[self.area._replace(top=self.rows.start).slices] >= Kind.DATE

    def holds(self, wanted: Sequence[str]) -> int:
        return sum(is_among(name, self.names) for name in wanted)


def find_blocks(grid: Grid, wanted: Sequence[str]) -> list[Block]:
    """Every table on the sheet. Empty columns part them sideways, and header rows part them downwards."""
    filled = grid.kinds > Kind.EMPTY
    values = grid.kinds >= Kind.DATE
    # Titles and footnotes hold no values, so they cannot bridge the gap to a legend.
    in_use = filled[values.any(axis=1)].any(axis=0)
    edges = np.flatnonzero(np.diff(in_use, prepend=False, append=False)).reshape(-1, 2).tolist()
    panes = [range(left, right) for left, right in edges]
    blocks = [block for pane in panes for block in _stacked(grid, pane, wanted)]
    joined: list[Block] = []
    for block in sorted(blocks, key=lambda block: block.columns.start):
        partner = next((i for i, left in enumerate(joined) if _continues(left, block, wanted)), None)
        if partner is None:
            joined.append(block)
        else:
            joined[partner] = _joined(joined[partner], block)
    return [_widened(block, joined) for block in sorted(joined, key=lambda block: block.area)]


def block_in(grid: Grid, area: Area, header_rows: int | None, wanted: Sequence[str]) -> Block | None:
    """The one table in an area that the user has chosen."""
    used = grid.kinds[area.slices] > Kind.EMPTY
    if not used.any():
        return None
    rows, columns = np.flatnonzero(used.any(axis=1)) + area.top, np.flatnonzero(used.any(axis=0)) + area.left
    top, bottom, pane = int(rows[0]), int(rows[-1]) + 1, range(columns[0], columns[-1] + 1)
    if header_rows is None:
        blocks = _stacked(grid, pane, wanted, range(top, bottom))
        headed = [block for block in blocks if block.header] or blocks
        if not headed:
            return None
        header, top = headed[0].header, headed[0].rows.start
    else:
        header, top = list(range(top, min(bottom, top + header_rows))), top + header_rows
    if top >= bottom:
        return None
    return Block(grid, header, range(top, last_sample(grid, range(top, bottom), pane) + 1), pane)


def _stacked(grid: Grid, pane: range, wanted: Sequence[str], rows: range | None = None) -> list[Block]:
    rows = rows or range(len(grid.kinds))
    kinds = np.zeros((rows.stop, len(pane)), np.uint8)
    kinds[rows.start :] = grid.kinds[rows.start : rows.stop, pane.start : pane.stop]
    data = np.flatnonzero((kinds >= Kind.DATE).any(axis=1))
    starts = _starts(grid, kinds, data, pane, wanted)
    blocks = []
    for (header, first), (next_header, next_first) in pairwise([*starts, ([], rows.stop)]):
        body = range(header[-1] + 1 if header else first, min([*next_header, next_first]))
        if body and (kinds[body.start : body.stop] >= Kind.DATE).any():
            blocks.append(Block(grid, header, range(body.start, last_sample(grid, body, pane) + 1), pane))
    return blocks


def _starts(
    grid: Grid, kinds: np.ndarray, data: Ints, pane: range, wanted: Sequence[str]
) -> list[tuple[list[int], int]]:
    """The header rows and the first row with values, for each table of a pane from the top."""
    starts: list[tuple[list[int], int]] = []
    previous = np.concatenate([[-1], data[:-1]])
    after_break = np.flatnonzero((data - previous > 1) | (previous < 0))
    has_text = (kinds == Kind.TEXT).any(axis=1) | (kinds == Kind.MARK).any(axis=1)
    for row, floor in zip(data[after_break].tolist(), previous[after_break].tolist(), strict=True):
        above = [r for r in range(max(floor + 1, row - _HEADER_REACH), row) if has_text[r]]
        opening = not any(header for header, _ in starts)
        if not above and not opening:
            continue
        header = find_header(grid, above, pane, wanted)
        heads = (kinds[header] == Kind.TEXT).any(axis=0) & (kinds[row : row + 3] >= Kind.DATE).any(axis=0)
        if header and _is_numbered_subheader(grid, kinds, header[-1], row, pane):
            starts.append(([*header, row], row + 1))
        elif _covers(heads, kinds[row], kinds[header]) and (
            opening or _is_new_header(grid, header, floor, pane)
        ):
            starts.append((header, row))
        elif opening and _is_header_with_numbers(kinds, row):
            starts.append(([row], row + 1))
        elif not starts:
            starts.append(([], row))
    return starts


def _covers(heads: Mask, first_row: np.ndarray, header: np.ndarray) -> bool:
    """Names stand over values, and they are more than a title in the first column."""
    names = np.count_nonzero((header == Kind.TEXT).any(axis=0))
    return bool(heads.any()) and (names > 1 or np.count_nonzero(first_row) == 1)


def _is_new_header(grid: Grid, header: list[int], last_data: int, pane: range) -> bool:
    """Below a table's first rows, text over numbers could also be a sample marked "lost" throughout."""
    names = [name for name in column_names(grid, header, pane) if name]
    return len(set(names)) == len(names) and (
        len(names) > 2 or header[0] > last_data + 1 or _seen_above(grid, header, pane)
    )


def _seen_above(grid: Grid, header: list[int], pane: range) -> bool:
    cells = grid.cells[:, pane.start : pane.stop]
    return bool((cells[: header[0]] == cells[header[0]]).all(axis=1).any())


def _is_header_with_numbers(kinds: np.ndarray, row: int) -> bool:
    """Some names are years or wavelengths, and the others stand over numbers."""
    below = kinds[row + 1 : row + 2]
    over_numbers = (kinds[row] == Kind.TEXT) & (below >= Kind.NUMERAL).any(axis=0)
    return bool(over_numbers.any()) and np.count_nonzero(kinds[row]) >= np.count_nonzero(below)


def _is_numbered_subheader(grid: Grid, kinds: np.ndarray, upper: int, row: int, pane: range) -> bool:
    """Years or replicate numbers under merged names, with nothing in the column of ids."""
    if row != upper + 1 or row + 1 == len(kinds):
        return False
    if any(area.top == upper and area.bottom == row + 1 and area.left in pane for area in grid.merged):
        return True
    numbers = kinds[row] == Kind.NUMBER
    return bool(
        (numbers[1:] & (kinds[upper, 1:] == Kind.EMPTY)).any()
        and kinds[upper, 0]
        and not kinds[row, 0]
        and all(text.isdecimal() for text in np.array(texts(grid, row, pane))[numbers])
    )


def _continues(left: Block, right: Block, wanted: Sequence[str]) -> bool:
    """Whether only a spacer column parts the two, as between inputs and outputs."""
    if left.columns.stop > right.columns.start or bool(left.header) != bool(right.header):
        return False
    if not (set(left.header) & set(right.header) if left.header else left.rows == right.rows):
        return False
    shared = _keys(left) & _keys(right)
    if 2 * len(shared) >= max(1, min(len(_keys(left)), len(_keys(right)))):
        return False
    shorter, longer = sorted((left, right), key=lambda block: len(block.rows))
    return 5 * len(shorter.rows) >= 4 * len(longer.rows) or shorter.holds(wanted) > 0


def _keys(block: Block) -> set[str]:
    return {name_and_unit(name)[0] for name in block.names if name}


def _joined(left: Block, right: Block) -> Block:
    header = sorted({*left.header, *right.header})
    rows = range(max(left.rows.start, right.rows.start), max(left.rows.stop, right.rows.stop))
    return Block(left.grid, header, rows, range(left.columns.start, right.columns.stop))


def _widened(block: Block, blocks: list[Block]) -> Block:
    """With the named columns beside it that hold no values: empty ones, and labels past a spacer."""
    kinds, rows = block.grid.kinds, block.rows
    taken = {
        c
        for other in blocks
        if other is not block and set(other.header) & set(block.header)
        for c in other.columns
    }
    named = (kinds[block.header] == Kind.TEXT).any(axis=0)
    in_samples = kinds[rows.start : rows.stop][block.values.any(axis=1)] > Kind.EMPTY
    fill = in_samples.mean(axis=0) if len(in_samples) else np.zeros(len(named))

    def reach(edge: int, step: int) -> int:
        while True:
            near, far = edge + step, edge + 2 * step
            if 0 <= near < len(named) and named[near] and near not in taken:
                edge = near
            elif 0 <= far < len(named) and named[far] and far not in taken and fill[far] > 0.8:
                edge = far
            else:
                return edge

    return replace(block, columns=range(reach(block.columns.start, -1), reach(block.columns[-1], 1) + 1))


def is_minor(block: Block, largest: Block) -> bool:
    """Too slight beside the largest table to be what the user means: a legend, or details of the report."""
    if not block.header and largest.header:
        return 2 * block.values.any(axis=0).sum() <= largest.values.any(axis=0).sum() or (
            4 * block.values.sum() <= largest.values.sum()
            and block.values.any(axis=0).sum() < largest.values.any(axis=0).sum()
        )
    beside = block.grid is largest.grid and not set(block.columns) & set(largest.columns)
    narrow = block.values.any(axis=0).sum() == 1
    alike = 2 * len(_keys(block) & _keys(largest)) > len(_keys(block))
    return bool((beside or narrow) and not alike and 4 * block.values.sum() <= largest.values.sum())
