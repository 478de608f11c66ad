"""Which rows are held out together."""

import numpy as np

from xl_tobnn.numerics.arrays import Floats, Ints


def row_units(x: Floats, groups: Ints | None = None) -> Ints:
    """A unit number per row, in order of first appearance. No split may divide a unit.

    Rows with identical inputs are one unit, or a model would be tested on what it has seen.
    Given `groups`, each group is one unit instead.
    """
    rows = np.ascontiguousarray(x + 0.0)  # adding zero makes -0.0 equal to 0.0 in bytes
    keys = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel() if groups is None else groups
    _, first, unit = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[unit])


def random_folds(units: Ints, count: int, rng: np.random.Generator) -> Ints:
    """A fold number per row: whole units dealt at random into `count` folds, or one each if fewer."""
    distinct, unit = np.unique(units, return_inverse=True)
    return np.asarray((rng.permutation(len(distinct)) % count)[unit])
