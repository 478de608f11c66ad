"""Where the training rows lie, so that a new row can be called ordinary or not."""

from dataclasses import dataclass

import numpy as np

from xl_tobnn.numerics.arrays import Floats, Mask, varies

# The normal quantile for 0.995.
_RARE = 2.5758


@dataclass(frozen=True)
class Summary:
    """Per column."""

    low: Floats
    high: Floats
    mean: Floats
    sd: Floats

    @classmethod
    def of(cls, rows: Floats) -> "Summary":
        rows = np.asfortranarray(rows)
        sd = np.where(varies(rows), rows.std(axis=0, ddof=min(1, len(rows) - 1)), 0.0)
        return cls(rows.min(axis=0), rows.max(axis=0), rows.mean(axis=0), sd)

    @property
    def slack(self) -> Floats:
        """Allows for the digits that saving a workbook drops."""
        return np.asarray(1e-12 * np.maximum(np.abs(self.low), np.abs(self.high)))

    def outside(self, rows: Floats) -> Mask:
        """(rows, columns)."""
        return (rows < self.low - self.slack) | (rows > self.high + self.slack)


@dataclass(frozen=True)
class Region:
    """A row is an unusual combination when |(x − summary.mean)·whitening|² exceeds `limit`."""

    summary: Summary
    whitening: Floats  # (columns, directions)
    limit: float

    def distance(self, rows: Floats) -> Floats:
        """The squared Mahalanobis distance of each row from the training mean."""
        return np.asarray((((rows - self.summary.mean) @ self.whitening) ** 2).sum(axis=1))


def fit_region(x: Floats, measured: Mask) -> Region:
    """Combinations are judged among the `measured` columns of x (rows, columns) that vary.

    With n rows and p columns the correlation matrix is shrunk toward the identity by p/n², at least 1e-4, or
    by a half when n ≤ p + 4. The limit is the larger of the farthest training row's distance and the 99.5%
    point for a new normal row, p(n² − 1)/(n(n − p))·F(p, n − p), by Paulson's approximation.
    """
    summary = Summary.of(x)
    used = measured & (summary.sd > 0)
    n, p = len(x), int(used.sum())
    if p < 2:
        return Region(summary, np.zeros((x.shape[1], 0)), 1.0)
    z = (x[:, used] - summary.mean[used]) / summary.sd[used]
    shrinkage = 0.5 if n <= p + 4 else max(p / n**2, 1e-4)
    variances, directions = np.linalg.eigh(z.T @ z / (n - 1))
    rotation = directions / np.sqrt((1 - shrinkage) * variances.clip(0) + shrinkage)
    whitening = np.zeros((x.shape[1], p))
    whitening[used] = rotation / summary.sd[used, None]
    free = n - p if n > p + 4 else max(n, 5)
    new_row = p * (n * n - 1) / (n * free) * _f_point(p, free)
    return Region(
        summary, whitening, max(new_row, float(((z @ rotation) ** 2).sum(axis=1).max()) * (1 + 1e-9))
    )


def _f_point(first: int, second: int) -> float:
    """Written out because importing scipy's exact quantile takes longer than most trainings."""
    a, b = 2 / (9 * first), 2 / (9 * second)
    root = _RARE * np.sqrt((1 - b) ** 2 * a + (1 - a) ** 2 * b - _RARE**2 * a * b)
    return float((((1 - a) * (1 - b) + root) / ((1 - b) ** 2 - _RARE**2 * b)) ** 3)
