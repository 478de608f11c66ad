"""Pearson and Spearman correlations of every input with every output.

x is (rows, inputs), y is (rows, outputs) and results are (inputs, outputs). NaN marks a blank, which drops
that row from the pairs it touches. A result is NaN where either column is constant on the pair's rows.
"""

import numpy as np

from xl_tobnn import progress
from xl_tobnn.numerics.arrays import Floats, Ints
from xl_tobnn.numerics.ranks import blocks, centred_ranks, ranks_within, tie_groups
from xl_tobnn.numerics.regression import unit_columns
from xl_tobnn.text import Text

_RANKING = Text("Ranking pairs", "计算秩相关")


def pair_counts(x: Floats, y: Floats) -> Ints:
    """The rows where both columns are filled."""
    x_blank, y_blank = np.isnan(x), np.isnan(y)
    if not (x_blank.any() and y_blank.any()):
        lost = np.add.outer(*(b.sum(0) if b.any() else np.zeros(b.shape[1], int) for b in (x_blank, y_blank)))
        return np.asarray(len(x) - lost, dtype=np.intp)
    return np.asarray((~x_blank).astype(float).T @ (~y_blank).astype(float), dtype=np.intp)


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
    symmetric = x.shape == y.shape and (x[0] == y[0]).any() and np.array_equal(x, y, equal_nan=True)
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


def _standardised_with_zeros(columns: Floats) -> tuple[Floats, Floats]:
    """Unit columns with 0 for each blank, and 1 or 0 for filled or blank."""
    filled = ~np.isnan(columns)
    mean = np.where(filled, columns, 0.0).sum(axis=0) / np.maximum(filled.sum(axis=0), 1)
    weights = filled.astype(float, order="F")
    return unit_columns(np.where(filled, columns, mean))[0] * weights, weights


def _pearson_with_blanks(x: Floats, y: Floats) -> Floats:
    (a, a_filled), (b, b_filled) = _standardised_with_zeros(x), _standardised_with_zeros(y)
    n = np.maximum(a_filled.T @ b_filled, 1)
    a_sum, a_squares = a.T @ b_filled, (a * a).T @ b_filled
    b_sum, b_squares = a_filled.T @ b, a_filled.T @ (b * b)
    a_spread, b_spread = a_squares - a_sum**2 / n, b_squares - b_sum**2 / n
    r = _ratio(a.T @ b - a_sum * b_sum / n, a_spread * b_spread)
    # These sums cancel when a pair's rows lie far from the column's mean, so such pairs are done singly.
    doubtful = (a_spread <= 1e-3 * a_squares + 1e-9) | (b_spread <= 1e-3 * b_squares + 1e-9)
    r[doubtful] = np.nan
    for i, j in np.argwhere(doubtful & (n > 1) & np.outer(a.any(axis=0), b.any(axis=0))):
        rows = a_filled[:, i] * b_filled[:, j] > 0
        r[i, j] = pearson_matrix(x[rows, i, None], y[rows, j, None])[0, 0]
    return r
