"""Tests and intervals. Each is NaN where too few rows leave it undefined."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from xl_tobnn.numerics.arrays import Floats


def f_test(f: ArrayLike, df_effect: ArrayLike, df_error: ArrayLike) -> Floats:
    """P(F > f). With one degree of freedom for the effect, this is the two-tailed test of t = √f."""
    from scipy.special import fdtrc

    return np.asarray(fdtrc(df_effect, np.where(np.asarray(df_error) > 0, df_error, np.nan), f))


def correlation_p(r: ArrayLike, df: ArrayLike) -> Floats:
    """Two-tailed p of t = r·√(df / (1 − r²)), where df = n − 2 − controls."""
    r = np.asarray(r, dtype=np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        return f_test(r * r * df / ((1 - r) * (1 + r)), 1, df)


def least_rank_p(n: ArrayLike) -> Floats:
    """2 / n!: chance alone puts n rows in perfect order, up or down, this often."""
    from scipy.special import gammaln

    return np.asarray(2 * np.exp(-gammaln(np.add(n, 1))))


def correlation_interval(
    r: ArrayLike, df: ArrayLike, level: float, *, ranked: bool = False
) -> tuple[Floats, Floats]:
    """tanh(atanh r ± z·se), se² = 1 / (df − 1) (Fisher), times 1 + r²/2 for ranks (Bonett and Wright)."""
    r, df = np.asarray(r), np.asarray(df)
    variance = (1 + ranked * r**2 / 2) / np.where(df > 1, df - 1, np.nan)
    reach = -NormalDist().inv_cdf((1 - level) / 2) * np.sqrt(variance)
    with np.errstate(divide="ignore"):
        centre = np.arctanh(r)
    return np.tanh(centre - reach), np.tanh(centre + reach)
