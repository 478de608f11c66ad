"""How far predictions are from measurements.

Both are (rows, outputs), with NaN for a blank. An error is predicted − measured, so a positive bias means
that predictions run high. Relative measures are in percent. Whatever is undefined is NaN.
"""

from dataclasses import dataclass

import numpy as np

from xl_tobnn.numerics.arrays import Floats, varies
from xl_tobnn.numerics.correlation import pearson_matrix


@dataclass(frozen=True)
class RowErrors:
    """Each measure for every row, in the shape of the arguments."""

    error: Floats
    relative: Floats  # |error| / |measured|
    signed_relative: Floats  # error / |measured|
    accuracy: Floats  # 100 − relative, which can be negative
    deviation: Floats  # |error| / |mean of the two|
    rsd: Floats  # sample SD of the two / |their mean|, which is deviation / √2


@dataclass(frozen=True)
class Scores:
    """Each (outputs,), over the rows that have both values."""

    n: Floats
    bias: Floats
    mae: Floats
    rmse: Floats
    r2: Floats  # 1 − SSE / SST, not r squared
    r: Floats
    relative_min: Floats
    relative: Floats  # this and the following without a suffix are means over rows
    relative_max: Floats
    signed_relative: Floats
    accuracy: Floats
    deviation: Floats
    rsd: Floats
    rsd_max: Floats
    baseline_rmse: Floats  # had every prediction been the mean of the measurements
    baseline_relative: Floats
    baseline_accuracy: Floats


def _percent(part: Floats, whole: Floats) -> Floats:
    with np.errstate(over="ignore"):
        percent = 100 * part / np.where(whole == 0, np.nan, np.abs(whole))
    return np.where(np.abs(percent) < 1e300, percent, np.nan)


def row_errors(measured: Floats, predicted: Floats) -> RowErrors:
    error = predicted - measured
    signed = _percent(error, measured)
    deviation = _percent(np.abs(error), (predicted + measured) / 2)
    return RowErrors(error, np.abs(signed), signed, 100 - np.abs(signed), deviation, deviation / np.sqrt(2))


def scores(measured: Floats, predicted: Floats) -> Scores:
    """One measured zero leaves the relative scores of its output undefined: no row is dropped for it."""
    table = np.full((len(Scores.__annotations__), measured.shape[1]), np.nan)
    table[0] = 0
    for output, (actual, estimate) in enumerate(zip(measured.T, predicted.T, strict=True)):
        both = ~np.isnan(actual + estimate)
        if both.any():
            table[:, output] = _one_output(actual[both], estimate[both])
    return Scores(*table)


def _root_mean_square(values: Floats) -> float:
    peak = np.abs(values).max()
    return float(peak * np.sqrt(np.mean((values / peak) ** 2))) if peak else 0.0


def _one_output(measured: Floats, predicted: Floats) -> list[float]:
    """In the order of the fields of `Scores`."""
    rows, spread = row_errors(measured, predicted), measured.mean() - measured
    rmse, baseline_rmse = _root_mean_square(rows.error), _root_mean_square(spread)
    shortfall = rmse / baseline_rmse if varies(measured) and baseline_rmse else np.nan
    baseline_relative = _percent(np.abs(spread), measured).mean()
    return [
        len(measured),
        rows.error.mean(),
        np.abs(rows.error).mean(),
        rmse,
        1 - shortfall * shortfall,
        pearson_matrix(predicted[:, None], measured[:, None])[0, 0],
        rows.relative.min(),
        rows.relative.mean(),
        rows.relative.max(),
        rows.signed_relative.mean(),
        rows.accuracy.mean(),
        rows.deviation.mean(),
        rows.rsd.mean(),
        rows.rsd.max(),
        baseline_rmse,
        baseline_relative,
        100 - baseline_relative,
    ]
