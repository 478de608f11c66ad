"""Whether a model's held-out errors clearly beat those of linear regression and of the mean."""

import numpy as np

from xl_tobnn.numerics.arrays import Floats, Mask

FEWEST_ROWS = 10
# Between absolute and squared errors: with squares, one extreme row holds any t near 1.
_POWER = 1.5
# The bar for skill is lower, because on noise a model seldom beats the mean at all.
_SKILL_T, _CURVATURE_T = 1.15, 1.7


def judge(y: Floats, model: Floats, linear: Floats, mean: Floats) -> list[str]:
    """Per output "nonlinear", "linear", "none" or "too-few". All arrays are (rows, outputs)."""
    if len(y) < FEWEST_ROWS:
        return ["too-few"] * y.shape[1]
    scale = np.maximum(np.abs(y - mean).max(axis=0), np.finfo(float).tiny)
    errors, linear_errors, mean_errors = (np.abs(y - guess) / scale for guess in (model, linear, mean))
    skilled = _beats(errors, mean_errors, _SKILL_T)
    # A straight line that is exact leaves only rounding to beat.
    curved = _beats(errors, linear_errors, _CURVATURE_T) & (linear_errors.max(axis=0) > 1e-6)
    return [("nonlinear" if c else "linear") if s else "none" for s, c in zip(skilled, curved, strict=True)]


def _beats(errors: Floats, rival: Floats, bar: float) -> Mask:
    """A lower RMSE, and a paired t statistic above `bar`."""
    gain = rival**_POWER - errors**_POWER
    clear = gain.mean(axis=0) * np.sqrt(len(gain)) > bar * gain.std(axis=0, ddof=1)
    return np.asarray(clear & ((errors**2).sum(axis=0) < (rival**2).sum(axis=0)))
