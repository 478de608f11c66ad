"""Prediction intervals from held-out residuals."""

from statistics import NormalDist

import numpy as np

from xl_tobnn.numerics.arrays import Floats

# Stored models hold a half-width at each of these levels, so they are part of the model format.
LEVELS = np.array([0.5, 0.8, 0.9, 0.95, 0.99, 0.999])
# With this many residuals beyond it, their own quantile counts as much as the t distribution's.
_TRUSTED_TAIL = 3


def summarise(residuals: Floats) -> Floats:
    """(rows, outputs) to the half-widths at each of the `LEVELS`, (levels, outputs).

    Few residuals say little of their shape, so t × RMSE serves; with more, the quantile of their sizes takes over.
    """
    from scipy.special import stdtrit

    count, levels = len(residuals), LEVELS[:, None]
    from_t = stdtrit(count, (1 + levels) / 2) * np.sqrt(np.mean(residuals**2, axis=0))
    observed = np.quantile(np.abs(residuals), LEVELS, axis=0, method="weibull")
    beyond = np.maximum((count + 1) * (1 - levels) - 1, 0)
    trust = beyond / (beyond + _TRUSTED_TAIL)
    return np.asarray(np.maximum.accumulate(trust * observed + (1 - trust) * from_t))


def half_width(summary: Floats, level: float) -> Floats:
    """(outputs,): prediction ± this covers about `level` of new rows. Linear in the normal quantile."""
    wanted = _normal_quantile(level)
    widths = [np.interp(wanted, _KNOTS, [0, *output]) for output in summary.T.tolist()]
    return np.asarray(np.multiply(widths, max(1, wanted / _KNOTS[-1])))


def _normal_quantile(level: float) -> float:
    return -NormalDist().inv_cdf((1 - level) / 2)


_KNOTS = np.array([0, *map(_normal_quantile, LEVELS)])
