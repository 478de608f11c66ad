"""Whether a model's held-out errors clearly beat those of linear regression and of the mean."""

import numpy as np

from xl_tobnn.numerics.arrays import Floats, Mask

FEWEST_ROWS = 10


def judge(y: Floats, model: Floats, linear: Floats, mean: Floats) -> list[str]:
    """Per output "nonlinear", "linear", "none" or "too-few". All arrays are (rows, outputs)."""
    if len(y) < FEWEST_ROWS:
        return ["too-few"] * y.shape[1]
    skilled, curved = _beats(y - model, y - mean, 1.0), _beats(y - model, y - linear, 2.0)
    return [("nonlinear" if c else "linear") if s else "none" for s, c in zip(skilled, curved, strict=True)]


def _beats(errors: Floats, rival: Floats, bar: float) -> Mask:
    gain = rival**2 - errors**2
    return np.asarray(gain.mean(axis=0) * np.sqrt(len(gain)) > bar * gain.std(axis=0, ddof=1))
