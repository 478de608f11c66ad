"""Held-out predictions, set beside linear regression and the mean on the same rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from xl_tobnn import progress
from xl_tobnn.analysis.holdouts import Holdout
from xl_tobnn.analysis.model_parts import Validation, Verdict
from xl_tobnn.analysis.samples import Samples
from xl_tobnn.numerics.arrays import Floats, Mask, varies
from xl_tobnn.numerics.regression import least_squares
from xl_tobnn.text import Text

# From the rows to fit on and the rows to test on, to predictions for the latter.
Procedure = Callable[[Samples, Samples], Floats]


def held_out_predictions(samples: Samples, holdouts: list[Holdout], procedure: Procedure) -> Floats:
    """(rows, outputs), NaN in rows that no fold tests."""
    predicted = np.full_like(samples.y, np.nan)
    for fitting, test in progress.track(holdouts, Text("Cross-validation", "交叉验证")):
        predicted[test] = procedure(samples.take(fitting), samples.take(test))
    return predicted


def linear_baseline(known: Samples, test: Samples) -> Floats:
    weights, intercept = least_squares(known.features, known.y)
    return np.asarray(test.features @ weights + intercept)


def mean_baseline(known: Samples, test: Samples) -> Floats:
    """The mean of each row's own group: knowing only the brand is no skill."""
    predicted = np.tile(known.y.mean(axis=0), (len(test), 1))
    for group in np.intersect1d(known.groups, test.groups):
        predicted[test.groups == group] = known.y[known.groups == group].mean(axis=0)
    return predicted


def root_mean_square(errors: Floats) -> Floats:
    return np.asarray(np.sqrt((errors**2).mean(axis=0)))


@dataclass(frozen=True)
class HeldOut:
    scheme: str
    samples: Samples
    model: Floats
    linear: Floats
    mean: Floats

    @classmethod
    def beside_baselines(
        cls, scheme: str, samples: Samples, holdouts: list[Holdout], model: Floats
    ) -> "HeldOut":
        linear = held_out_predictions(samples, holdouts, linear_baseline)
        return cls(scheme, samples, model, linear, held_out_predictions(samples, holdouts, mean_baseline))

    def summary(self, rows: Mask | None = None) -> Validation | None:
        """None when fewer than two of the rows were held out."""
        from xl_tobnn.numerics.intervals import summarise
        from xl_tobnn.numerics.verdict import judge

        tested = ~np.isnan(self.mean[:, 0]) & (True if rows is None else rows)
        if tested.sum() < 2:
            return None
        y, model, linear, mean = (
            part[tested] for part in (self.samples.y, self.model, self.linear, self.mean)
        )
        varying = varies(self.samples.y)
        verdicts = np.full(len(varying), "none", dtype=object)
        if varying.any():
            verdicts[varying] = judge(*(part[:, varying] for part in (y, model, linear, mean)))
        return Validation(
            self.scheme,
            len(y),
            root_mean_square(model - y),
            root_mean_square(linear - y) * varying,
            root_mean_square(mean - y) * varying,
            np.abs(model - y).mean(axis=0),
            (model - y).mean(axis=0),
            cast(tuple[Verdict, ...], tuple(map(str, verdicts))),
            summarise(y - model),
        )
