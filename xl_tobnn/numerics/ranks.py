"""Average ranks. Series lie along the last axis here, so that each is contiguous for sorting."""

import numpy as np

from xl_tobnn.numerics.arrays import Floats, Ints, Mask

# Values that agree to 13 digits tie, so that =24.3-22 and a typed 2.3 get one rank.
_SAME = 1e-13
# Numbers handled at a time: few enough to stay in the processor's cache.
BLOCK = 2**16


def blocks(count: int, size: int) -> list[slice]:
    """Slices that divide `count` items of `size` numbers each into cache-sized groups."""
    step = max(1, BLOCK // max(1, size))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def _sorted(series: Floats) -> tuple[Ints, Mask]:
    """The flat positions that sort each series, and which sorted values start a group of ties."""
    order = np.argsort(series, axis=1)
    order += np.arange(len(series))[:, None] * series.shape[1]
    values = series.take(order)
    starts = np.ones(series.shape, dtype=bool)
    starts[:, 1:] = values[:, 1:] > values[:, :-1] + _SAME * np.abs(values[:, :-1])
    return order.ravel(), starts.ravel()


def centred_ranks(columns: Floats) -> Floats:
    """Each finite column's average ranks less their mean, (rows + 1) / 2. The shape stays (rows, columns)."""
    rows, width = columns.shape
    ranks = np.empty((width, rows))
    untied = np.arange(rows) - (rows - 1) / 2
    for block in blocks(width, rows):
        order, starts = _sorted(np.ascontiguousarray(columns.T[block]))
        ascending = np.tile(untied, block.stop - block.start)
        if not starts.all():
            first = np.flatnonzero(starts)
            sizes = np.diff(first, append=len(starts))
            ascending = np.repeat(ascending[first] + (sizes - 1) / 2, sizes)
        ranks[block].ravel()[order] = ascending
    return ranks.T


def tie_groups(columns: Floats) -> Ints:
    """(columns, rows): each value's place among its column's distinct values, from 0. Blanks come last."""
    rows, width = columns.shape
    groups = np.empty((width, rows), dtype=np.intp)
    for block in blocks(width, rows):
        series = np.ascontiguousarray(columns.T[block])
        # numpy's fast sort gives way to a slow one when it meets NaN.
        order, starts = _sorted(np.where(np.isnan(series), np.inf, series))
        groups[block].ravel()[order] = (np.cumsum(starts.reshape(-1, rows), axis=1) - 1).ravel()
    return groups


def ranks_within(groups: Ints, kept: Mask) -> Floats:
    """Centred ranks among the `kept` values alone, without sorting again; the others get 0.

    `kept` is (series, rows), and `groups`, from `tie_groups`, is that shape or (rows,).
    """
    count, rows = kept.shape
    flat = groups + np.arange(count)[:, None] * rows
    sizes = np.bincount(flat.ravel(), kept.ravel(), kept.size).reshape(kept.shape)
    below = np.cumsum(sizes, axis=1)
    middles = below - (sizes + below[:, -1:]) / 2
    return np.asarray(middles.take(flat) * kept)
