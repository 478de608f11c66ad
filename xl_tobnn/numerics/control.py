"""Whether a model's latest errors are worse than its held-out ones.

Errors are in held-out RMSEs, oldest first. The last 3, 6, 12, … rows and all of them are each compared with the
held-out rows by two pooled t tests: on the errors, for a shift, and on their sizes (Levene's), for more scatter.
Both samples' sizes enter the tests, because an RMSE from 20 held-out rows is itself uncertain.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtr, stdtrit

from xl_tobnn.numerics.arrays import Floats, Ints

# Control limits. The tests cut errors off here, so that one mistyped value is not drift.
LIMIT = 3.0
FEWEST_ROWS = 3
# Thousands of rows make any change significant. These two raise the RMSE by about 12% and 25%.
_LEAST_SHIFT, _LEAST_SCATTER = 0.5, 1.25
_SMOOTHING = 0.2


@dataclass(frozen=True)
class Reference:
    """The held-out errors of each group: how many, and their mean and mean size in RMSEs."""

    rows: Floats
    bias: Floats
    mae: Floats


@dataclass(frozen=True)
class Change:
    kind: Literal["shift", "scatter"]
    start: int  # the likeliest first row


def find_change(errors: Floats, groups: Ints, reference: Reference, alpha: float) -> Change | None:
    """With no real change, this finds one with a chance of at most about `alpha` (Bonferroni)."""
    cut = errors.clip(-LIMIT, LIMIT)
    shifted = scattered = False
    for length in _windows(len(errors)):
        recent, shares = cut[-length:], np.bincount(groups[-length:], minlength=len(reference.rows)) / length
        rows, mae = 1 / (shares**2 / reference.rows).sum(), float(shares @ reference.mae)
        each = _alpha_per_test(alpha, len(errors))
        shift = abs(recent.mean()) - abs(shares @ reference.bias)
        shifted |= shift >= _LEAST_SHIFT and 2 * _tail(shift, recent, 1.0, rows) < each
        sizes = np.abs(recent)
        scattered |= (
            sizes.mean() >= _LEAST_SCATTER * mae and _tail(sizes.mean() - mae, sizes, 1 - mae**2, rows) < each
        )
    if not (shifted or scattered):
        return None
    # Either change sets off the other's test too, so it is named after the larger part of the added error.
    start = _start(cut)
    bias, excess = errors[start:].mean() ** 2, errors[start:].var() - 1
    if bias > excess and (shifted or bias > 1):
        return Change("shift", start)
    return Change("scatter", _start((np.abs(cut) - reference.mae[groups]), signed=True))


def detectable_shift(count: int, held_out: float, alpha: float) -> float:
    """In RMSEs, the shift of all `count` errors that is found at least about nine times in ten."""
    free = held_out + count - 1
    needed = stdtrit(free, 1 - _alpha_per_test(alpha, count) / 2) + stdtrit(free, 0.9)
    return float(max(needed * np.sqrt(1 / count + 1 / held_out), 1.5 * _LEAST_SHIFT))


def trend(errors: Floats) -> Floats:
    """The exponentially weighted moving average, from zero."""
    averages = [0.0]
    for error in errors.tolist():
        averages.append(averages[-1] + _SMOOTHING * (error - averages[-1]))
    return np.array(averages[1:])


def mean_moved(values: Floats, mean: float, sd: float, rows: int, alpha: float) -> bool:
    """Whether `values` lie clearly, and at least one SD, from the mean of `rows` earlier ones."""
    gap = abs(float(values.mean()) - mean)
    return bool(gap >= sd > 0 and 2 * _tail(gap, values, sd**2, rows) < alpha)


def _windows(count: int) -> list[int]:
    doubling = (FEWEST_ROWS << power for power in range(count.bit_length()))
    return [*(length for length in doubling if 1.4 * length < count), count] if count >= FEWEST_ROWS else []


def _alpha_per_test(alpha: float, count: int) -> float:
    return alpha / (2 * len(_windows(count)))


def _tail(gap: float, sample: Floats, variance: float, rows: float) -> float:
    """One-sided p of a gap between the means of `sample` and of `rows` others with this variance."""
    free = rows + len(sample) - 1
    pooled = (rows * max(variance, 0.0) + len(sample) * sample.var()) / free
    return float(stdtr(free, -gap / np.sqrt(max(pooled, 1e-300) * (1 / rows + 1 / len(sample)))))


def _start(values: Floats, signed: bool = False) -> int:
    """Where the run to the end begins whose mean is the most standard errors from zero."""
    scores = np.cumsum(values[::-1]) / np.sqrt(np.arange(1, len(values) + 1))
    scores = (scores if signed else np.abs(scores))[FEWEST_ROWS - 1 :]
    return len(values) - FEWEST_ROWS - int(scores.argmax())
