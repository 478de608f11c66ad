"""Prediction intervals from held-out residuals."""

import numpy as np

from xl_tobnn.numerics.arrays import Floats


def summarise(residuals: Floats) -> Floats:
    """(rows, outputs) to (k, outputs): all that `half_width` needs, in bounded space."""
    return np.sqrt(np.mean(residuals**2, axis=0, keepdims=True))


def half_width(summary: Floats, count: int, level: float) -> Floats:
    """(outputs,): prediction ± this covers about `level` of new rows."""
    from scipy.special import stdtrit

    return np.asarray(summary[0] * stdtrit(count, (1 + level) / 2))
