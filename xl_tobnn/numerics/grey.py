"""Deng's grey relational grades."""

import numpy as np

from xl_tobnn import progress
from xl_tobnn.numerics.arrays import Floats, varies
from xl_tobnn.numerics.ranks import blocks
from xl_tobnn.numerics.regression import unit_columns
from xl_tobnn.text import Text

_SHUFFLING = Text("Shuffling rows", "随机打乱数据")


def scaled_series(columns: Floats, scaling: str) -> Floats:
    """(columns, rows): each column without its unit, or all NaN where that would divide by zero."""
    series = np.ascontiguousarray(columns.T)
    if scaling == "none":
        return series
    if scaling == "zscore":
        series, divisor = unit_columns(series.T)[0].T, varies(series.T) / np.sqrt(max(1, len(columns) - 1))
    elif scaling == "range":
        series, divisor = (
            series - series.min(axis=1, keepdims=True),
            varies(series.T) * np.ptp(series, axis=1),
        )
    else:
        divisor = series.mean(axis=1) if scaling == "mean" else series[:, 0]
        divisor = divisor * (np.abs(divisor) > 1e-13 * np.abs(series).max(axis=1))
    return np.asarray(series / np.where(divisor == 0, np.nan, divisor)[:, None])


def grade_matrix(x: Floats, y: Floats, scaling: str = "zscore", rho: float = 0.5) -> Floats:
    """(inputs, outputs): the mean over rows of (dmin + ρ·dmax) / (d + ρ·dmax), d = |scaled x − scaled y|.

    dmin and dmax run over all inputs and rows, separately for each output. A column that cannot be
    scaled gets NaN and takes no part in them.
    """
    return np.asarray(_grades(x, y, scaling, rho, 0, 0)[0])


def shuffled_reference(
    x: Floats, y: Floats, scaling: str, rho: float, shuffles: int, seed: int
) -> tuple[Floats, Floats]:
    """What chance gives: the mean grade with the output's rows shuffled, and a one-tailed p.

    p = (1 + shuffles that grade as high) / (1 + shuffles). dmin and dmax keep their observed values. Were
    they taken afresh, a close fit and pure noise would be measured on different scales and grade alike.
    """
    _, reference, p = _grades(x, y, scaling, rho, shuffles, seed)
    return reference, p


def _grades(x: Floats, y: Floats, scaling: str, rho: float, shuffles: int, seed: int) -> Floats:
    """(3, inputs, outputs): the grades, their shuffled reference and p."""
    result = np.full((3, x.shape[1], y.shape[1]), np.nan)
    if not len(x):
        return result
    inputs = scaled_series(x, scaling)
    usable = ~np.isnan(inputs[:, 0])
    inputs = inputs[usable]
    for column, output in enumerate(scaled_series(y, scaling)):
        if np.isnan(output[0]) or not usable.any():
            continue
        low, high = np.inf, 0.0
        for block in blocks(*inputs.shape):
            distances = np.abs(inputs[block] - output)
            low, high = min(low, distances.min()), max(high, distances.max())
        noise = 1e-11 * np.abs(output).max() + 1e-200
        # Series that differ by rounding error alone are identical, and grade 1.
        softening = max(rho * max(high, noise), 1e-250)
        closeness = _closeness(inputs, output[None], softening)[0]
        result[0, usable, column] = np.minimum((low + softening) * closeness, 1) if high > noise else 1
        if shuffles:
            by_chance = _shuffled_closeness(inputs, output, softening, shuffles, seed)
            result[1, usable, column] = np.minimum((low + softening) * by_chance.mean(axis=0), 1)
            result[2, usable, column] = (1 + (by_chance >= closeness * (1 - 1e-12)).sum(axis=0)) / (
                1 + shuffles
            )
    return result


def _closeness(inputs: Floats, outputs: Floats, softening: float) -> Floats:
    """(outputs, inputs): the mean of 1 / (d + softening)."""
    means = np.empty((len(outputs), len(inputs)))
    for block in blocks(len(inputs), outputs.size):
        work = inputs[block] - outputs[:, None]
        np.abs(work, out=work)
        work += softening
        means[:, block] = np.reciprocal(work, out=work).mean(axis=2)
    return means


def _shuffled_closeness(inputs: Floats, output: Floats, softening: float, shuffles: int, seed: int) -> Floats:
    # A generator per output, so that its result does not depend on the outputs beside it.
    rng = np.random.default_rng(seed)
    means = np.empty((shuffles, len(inputs)))
    for block in progress.track(blocks(shuffles, len(output)), _SHUFFLING):
        shuffled = rng.permuted(np.tile(output, (block.stop - block.start, 1)), axis=1)
        means[block] = _closeness(inputs, shuffled, softening)
    return means
