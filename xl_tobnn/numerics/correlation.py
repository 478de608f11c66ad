"""Pearson and Spearman correlations of every input with every output.

x is (rows, inputs), y is (rows, outputs) and results are (inputs, outputs). NaN marks a blank, which drops
that row from the pairs it touches. A result is NaN where either column is constant on the pair's rows.
"""

import numpy as np

from xl_tobnn import progress
from xl_tobnn.numerics.arrays import Floats, Ints, varies
from xl_tobnn.numerics.ranks import blocks, centred_ranks, ranks_within, tie_groups
from xl_tobnn.numerics.regression import unit_columns
from xl_tobnn.text import Text

_RANKING = Text("Ranking pairs", "计算秩相关")


def pair_counts(x: Floats, y: Floats) -> Ints:
    """The rows where both columns are filled."""
    x_blank, y_blank = np.isnan(x), np.isnan(y)
    if not (x_blank.any() or y_blank.any()):
        return np.full((x.shape[1], y.shape[1]), len(x))
    x_bits, y_bits = np.packbits(~x_blank.T, axis=1), np.packbits(~y_blank.T, axis=1)
    return np.column_stack([np.bitwise_count(x_bits & bits).sum(axis=1, dtype=np.intp) for bits in y_bits])


def pearson_matrix(x: Floats, y: Floats) -> Floats:
    """r = Σab / √(Σa²·Σb²), where a and b are the deviations from the pair's own means."""
    if len(x) < 2:
        return np.full((x.shape[1], y.shape[1]), np.nan)
    if np.isnan(x).any() or np.isnan(y).any():
        return _pearson_with_blanks(x, y)
    return _cosines(unit_columns(x)[0], unit_columns(y)[0])


def spearman_matrix(x: Floats, y: Floats) -> Floats:
    """Pearson's r of average ranks, which are taken afresh on each pair's rows."""
    r = np.full((x.shape[1], y.shape[1]), np.nan)
    if len(x) < 2:
        return r
    symmetric = y is x or (
        np.array_equal(x[:2], y[:2], equal_nan=True) and np.array_equal(x, y, equal_nan=True)
    )
    if not (np.isnan(x).any() or np.isnan(y).any()):
        x_ranks = centred_ranks(x)
        return _cosines(x_ranks, x_ranks if symmetric else centred_ranks(y))
    x_groups, x_filled = tie_groups(x), np.ascontiguousarray(~np.isnan(x).T)
    y_groups, y_filled = (x_groups, x_filled) if symmetric else (tie_groups(y), ~np.isnan(y).T)
    for output in progress.track(range(y.shape[1]), _RANKING):
        filled = np.ascontiguousarray(y_filled[output])
        for block in blocks(output + 1 if symmetric else x.shape[1], len(x)):
            kept = x_filled[block] & filled
            a, b = ranks_within(x_groups[block], kept), ranks_within(y_groups[output], kept)
            r[block, output] = _ratio(np.vecdot(a, b), np.vecdot(a, a) * np.vecdot(b, b))
    return np.fmax(r, r.T) if symmetric else r


def _ratio(products: Floats, squares: Floats) -> Floats:
    r = products / np.sqrt(np.where(squares > 0, squares, np.nan))
    # A perfect line is exactly ±1, whichever way the last bits fell.
    return np.where(np.abs(r) > 1 - 1e-15, np.sign(r), r)


def _cosines(a: Floats, b: Floats) -> Floats:
    return _ratio(a.T @ b, np.outer(np.vecdot(a.T, a.T), np.vecdot(b.T, b.T)))


class _Gappy:
    """Columns with blanks, shifted and scaled so that sums of their powers keep their digits."""

    def __init__(self, columns: Floats) -> None:
        self._series = columns.T
        ends = np.array([np.fmin.reduce(columns), np.fmax.reduce(columns)])
        self.varying = varies(ends)
        self._scale = np.where(self.varying, ends[1] - ends[0], np.inf)[:, None]
        # Any of a column's own values is near enough to its mean.
        self._shift = np.take_along_axis(self._series, np.isnan(self._series).argmin(axis=1)[:, None], axis=1)

    def powers(self, rows: slice) -> Floats:
        """(3, columns, rows): 1, a and a² for each rescaled value a, and 0 for a blank."""
        powers = np.empty((3, len(self._series), rows.stop - rows.start))
        values = np.subtract(self._series[:, rows], self._shift, out=powers[1])
        values /= self._scale
        blank = np.isnan(values)
        values[blank] = 0
        powers[0] = ~blank
        np.square(values, out=powers[2])
        return powers


def _pearson_with_blanks(x: Floats, y: Floats) -> Floats:
    left = _Gappy(x)
    right = left if y is x else _Gappy(y)
    sums = np.zeros((6, x.shape[1], y.shape[1]))
    for rows in blocks(len(x), 64):
        a = left.powers(rows)
        b = a if y is x else right.powers(rows)
        of_inputs = a @ b[0].T
        sums[:3] += of_inputs
        sums[3:5] += (of_inputs[1:] if y is x else b[1:] @ a[0].T).mT
        sums[5] += a[1] @ b[1].T
    count, a_sum, a_squares, b_sum, b_squares, products = sums
    n = np.maximum(count, 1)
    a_spread, b_spread = a_squares - a_sum**2 / n, b_squares - b_sum**2 / n
    r = _ratio(products - a_sum * b_sum / n, a_spread * b_spread)
    # These sums cancel when a pair's rows lie far from the shift, so such pairs are done singly.
    doubtful = (a_spread <= 1e-3 * a_squares + 1e-9) | (b_spread <= 1e-3 * b_squares + 1e-9)
    r[doubtful] = np.nan
    for i, j in np.argwhere(doubtful & (n > 1) & np.outer(left.varying, right.varying)):
        both = ~np.isnan(x[:, i] + y[:, j])
        r[i, j] = pearson_matrix(x[both, i, None], y[both, j, None])[0, 0]
    return r
