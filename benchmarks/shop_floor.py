"""Target seeking and what-if beside general-purpose peers, on simulated data: python benchmarks/shop_floor.py."""

import timing  # isort: skip

import numpy as np
from scipy.optimize import NonlinearConstraint, differential_evolution
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.inspection import partial_dependence

import xl_tobnn as tob

ROWS, INPUTS = 150, 7


class Wrapped(RegressorMixin, BaseEstimator):
    """Our model's own arithmetic, so that only the work around it is compared."""

    def __init__(self, model):
        self.model = model

    def fit(self):
        self.fitted_ = True
        return self

    def predict(self, x):
        return self.model.predict_values(x)[:, 0]


def evolved(model, level):
    """The least change, in SDs, that scipy's global optimiser finds for y1 ≥ level inside the same region."""
    region = model.fits[0].region
    summary = region.summary

    def rows(points):
        return np.atleast_2d(points.T)

    def responses(points):
        return np.array([model.predict_values(rows(points))[:, 0], region.distance(rows(points))])

    return differential_evolution(
        lambda points: np.linalg.norm((rows(points) - summary.mean) / summary.sd, axis=1),
        np.column_stack([summary.low, summary.high]),
        constraints=NonlinearConstraint(responses, [level, 0], [np.inf, region.limit]),
        vectorized=True,
        updating="deferred",
        polish=False,
        seed=0,
    ).fun


def races():
    rng = np.random.default_rng(0)
    x = rng.normal(50, 5, (ROWS, INPUTS))
    y = np.sin((x - 50) @ rng.normal(size=INPUTS) / 15) + rng.normal(0, 0.05, ROWS)
    model = tob.train(x=x, y=y)
    level = float(np.quantile(y, 0.85))

    def seek():
        return tob.optimize(model, f"y1>={level}", candidates=1)

    # Ours aims a little inside the limit, so the peer is given the level that ours reaches.
    reached = seek().predicted[0, 0]
    print(
        f"Least change found: ours {seek().change[0]:.4f} SD, the peer's {evolved(model, reached):.4f} SD.\n"
    )
    theirs = timing.seconds(lambda: evolved(model, reached))
    yield timing.Race(
        "Least change to a goal", "scipy differential_evolution", timing.seconds(seek), theirs, 2
    )

    wrapped, ends = Wrapped(model).fit(), np.array([x.min(axis=0), x.max(axis=0)])

    def dependence():
        grids = {at: np.linspace(*ends[:, at], 11) for at in range(INPUTS)}
        held = x.mean(axis=0, keepdims=True)
        return [partial_dependence(wrapped, held, [at], custom_values={at: grids[at]}) for at in grids]

    ours = timing.seconds(lambda: tob.call("TOB_PROFILE", model))
    yield timing.Race(
        "What-if, 7 inputs", "scikit-learn partial_dependence", ours, timing.seconds(dependence), 2
    )


if __name__ == "__main__":
    timing.show(list(races()))
