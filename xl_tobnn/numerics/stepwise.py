"""Stepwise selection of inputs by partial F tests, with the rule of SPSS."""

from dataclasses import dataclass

import numpy as np

from xl_tobnn.numerics.arrays import Floats, Mask
from xl_tobnn.numerics.dependence import LEAST_TOLERANCE, bulk_shares, rounding_variances, within_rounding
from xl_tobnn.numerics.regression import unit_columns
from xl_tobnn.numerics.significance import f_test

# Below this SSE / SST the fit is exact, and what is left is the arithmetic's own error.
EXACT_FIT = 1e-12


@dataclass(frozen=True)
class Step:
    column: int
    entered: bool
    f: float
    p: float
    r2: float  # of the model after this step


@dataclass(frozen=True)
class Selection:
    """`kept` is in column order. `p_to_enter` is (inputs,), NaN for an input that is in or cannot enter."""

    kept: list[int]
    steps: list[Step]
    p_to_enter: Floats


def most_steps(inputs: int) -> int:
    return 2 * inputs


def select(x: Floats, y_column: Floats, enter: float = 0.05, remove: float = 0.10) -> Selection:
    """Removes the weakest input if its p > `remove`; otherwise enters the strongest if its p < `enter`.

    F = (change in SSE) / (SSE of the larger model / its residual df). x is (rows, inputs), y is (rows,).
    An input cannot enter if it would leave any tolerance, 1 − R² on the other inputs, below 0.0001,
    or if it differs from a combination of the inputs in the model by rounding alone.
    """
    rows, inputs = x.shape
    unit, _, length = unit_columns(np.column_stack([x, y_column]))
    rounding = rounding_variances(x, length[:-1])
    swept = unit.T @ unit
    # Only a far row can dominate a column. Cross products keep too few digits for a smaller share.
    # If k rows hold 90% of a column's squares, its fourth powers sum to at least 0.9²/k.
    far = np.einsum("ij,ij,ij,ij->j", *[unit[:, :-1]] * 4) > 0.81 / max(1, rows // 20)
    bulk = np.ones(inputs)
    if far.any():
        bulk[far] = bulk_shares(x[:, far]).clip(1e-8)
    inside = np.zeros(inputs, dtype=bool)
    steps: list[Step] = []
    while len(steps) < most_steps(inputs):
        df = rows - 1 - int(inside.sum())
        f = _f_to_remove(swept, inside, df)
        column = int(np.argmin(f))
        p = float(f_test(f[column], 1, df))
        if not p > remove:
            f = _f_to_enter(swept, inside, df - 1, rounding, bulk)
            # Among equals the first column wins, whatever the last bits say.
            column = int(np.argmax(f >= f.max() * (1 - 1e-9)))
            p = float(f_test(f[column], 1, df - 1)) if f[column] >= 0 else np.nan
            if not p < enter:
                break
        _sweep(swept, column, back=bool(inside[column]))
        inside[column] = not inside[column]
        steps.append(
            Step(column, bool(inside[column]), float(f[column]), p, 1 - max(float(swept[-1, -1]), 0))
        )
    df = rows - 2 - int(inside.sum())
    f = _f_to_enter(swept, inside, df, rounding, bulk)
    return Selection(np.flatnonzero(inside).tolist(), steps, f_test(np.where(f < 0, np.nan, f), 1, df))


def _sweep(matrix: Floats, k: int, *, back: bool) -> None:
    """The symmetric sweep operator, in place.

    Once the inputs S are swept, block (S, S) is −(X′X)⁻¹, block (S, rest) holds the coefficients of the
    rest on S, and block (rest, rest) holds the cross products of their residuals.
    """
    pivot, line = matrix[k, k], matrix[k].copy()
    matrix -= np.outer(line, line / pivot)
    matrix[k] = matrix[:, k] = line / (-pivot if back else pivot)
    matrix[k, k] = -1 / pivot


def _f_to_remove(swept: Floats, inside: Mask, df: int) -> Floats:
    """Infinite for an input that is outside."""
    loss = swept[-1, :-1] ** 2 / np.where(inside, -swept.diagonal()[:-1], 1.0)
    return np.where(inside, loss * df / max(swept[-1, -1], EXACT_FIT), np.inf)


def _f_to_enter(swept: Floats, inside: Mask, df: int, rounding: Floats, bulk: Floats) -> Floats:
    """−1 for an input that is inside or cannot enter."""
    diagonal, left = swept.diagonal()[:-1], swept[-1, -1]
    squared_weights = swept[:-1, :-1][inside] ** 2
    redundant = within_rounding(
        diagonal, rounding + rounding[inside] @ squared_weights, df + 1, LEAST_TOLERANCE, bulk
    )
    allowed = ~inside & ~redundant & (df > 0) & (left > EXACT_FIT)
    tolerance = np.where(allowed, diagonal, 1.0)
    vif_afterwards = squared_weights / tolerance - diagonal[inside, None]
    allowed &= (vif_afterwards * LEAST_TOLERANCE * bulk[inside, None] <= 1).all(axis=0)
    gain = swept[-1, :-1] ** 2 / tolerance
    return np.asarray(np.where(allowed, gain * df / np.maximum(left - gain, EXACT_FIT), -1.0))
